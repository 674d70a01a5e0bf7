// The names and types of variables, which only DWARF has. Most of its types lead to a descriptor.
#include "heapwalkers/go/types.h"

#include "debuginfo/die.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/location.h"

enum { AT_GO_KIND = 0x2900, AT_GO_ELEMENT = 0x2902, AT_GO_DESCRIPTOR = 0x2904, AT_GO_CLOSURE_OFFSET = 0x2907 };
enum { MOST_TYPEDEFS = 8, MOST_SCOPES = 1000, MOST_MEMBERS = 10000 };

// The attribute has the form of an address, but is an offset among the descriptors.
static struct go_type *described_type(struct go_types *types, Dwarf_Die *die, enum go_kind kind)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr place = 0;
	if (!dwarf_attr(die, AT_GO_DESCRIPTOR, &attribute) || dwarf_formaddr(&attribute, &place) != 0 || !place)
		return NULL;
	struct go_type *type = go_type_at(types, types->binary->types.start + place);
	return type && (!kind || type->kind == kind) ? type : NULL;
}

static uint64_t size_of(Dwarf_Die *die, enum go_kind kind)
{
	return die_number(die, DW_AT_byte_size, kind == GO_INTERFACE ? 2 * WORD : WORD);
}

static struct go_type *type_of(struct go_types *types, Dwarf_Die *holder, unsigned attribute)
{
	Dwarf_Die die, next;
	if (!die_follow(holder, attribute, &die))
		return NULL;
	for (int i = 0; i < MOST_TYPEDEFS && dwarf_tag(&die) == DW_TAG_typedef &&
	                !die_number(&die, AT_GO_KIND, 0) && die_follow(&die, DW_AT_type, &next);
	     i++)
		die = next;
	struct go_type *type = map_get_pointer(&types->by_entry, (uintptr_t)die.addr);
	if (type)
		return type;
	enum go_kind kind = die_number(&die, AT_GO_KIND, 0);
	type = described_type(types, &die, kind);
	if (!kind && dwarf_tag(&die) == DW_TAG_pointer_type)
		kind = GO_POINTER;
	const char *name = die_string(&die, DW_AT_name);
	if (!type && kind && kind <= GO_UNSAFE_POINTER && name) {
		type = POOL_NEW(types->binary->pool, struct go_type);
		uint64_t size = size_of(&die, kind);
		*type = (struct go_type){
			.name = pool_intern(types->binary->pool, name),
			.kind = kind,
			.size = size,
			.pointer_bytes = kind >= GO_ARRAY ? size : 0,
			.origin = {.module = types->binary->module, .entry = die.addr, .unit = die.cu}};
	}
	if (type)
		map_put_pointer(&types->by_entry, (uintptr_t)die.addr, type);
	return type;
}

struct go_type *go_variable_type(struct go_types *types, struct origin variable)
{
	Dwarf_Die die = die_at(variable.entry, variable.unit);
	return variable.entry ? type_of(types, &die, DW_AT_type) : NULL;
}

void go_complete_from_dwarf(struct go_types *types, struct go_type *type)
{
	Dwarf_Die die = die_at(type->origin.entry, type->origin.unit);
	if (type->kind == GO_POINTER || type->kind == GO_ARRAY)
		type->element = type_of(types, &die, DW_AT_type);
	if (type->kind == GO_SLICE || type->kind == GO_CHAN)
		type->element = type_of(types, &die, AT_GO_ELEMENT);
	if (type->kind != GO_STRUCT)
		return;
	VECTOR(struct go_field) fields = {0};
	die_children_each(member, &die) {
		const char *name = die_string(&member, DW_AT_name);
		struct go_field field = {.name = pool_intern(types->binary->pool, name ? name : ""),
		                         .offset = die_number(&member, DW_AT_data_member_location, 0),
		                         .type = type_of(types, &member, DW_AT_type)};
		if (field.type && fields.count < MOST_MEMBERS)
			vector_push(&fields, field);
	}
	type->field_count = fields.count;
	type->fields = fields.count ? pool_adopt(types->binary->pool, &fields) : NULL;
}

static void add_local(struct go_types *types, const struct location_context *context, Dwarf_Die *die,
                      go_local_vector *ret)
{
	const char *name = die_string(die, DW_AT_name);
	struct go_type *type = type_of(types, die, DW_AT_type);
	piece_vector pieces = {0};
	if (name && type && *name != '~') // an unnamed result
		location_evaluate(context, die, DW_AT_location, &pieces);
	vector_each(piece, &pieces) {
		int64_t start = (int64_t)(piece->value - context->cfa);
		if (piece->in_memory) // "&name" is the pointer to a variable that has moved to the heap
			vector_push(ret, (struct go_local){.name = name + (*name == '&'),
			                                   .type = type,
			                                   .start = start,
			                                   .end = start +
			                                          (int64_t)(piece->size ? piece->size : type->size),
			                                   .offset = piece->offset});
	}
	vector_free(&pieces);
}

void go_find_locals(struct go_types *types, uint64_t pc, go_local_vector *ret)
{
	const uint64_t any_frame = UINT64_C(1) << 40;
	VECTOR(Dwarf_Die) scopes = {0};
	Dwarf_Die function;
	const struct module *module = program_function_at(types->binary->program, pc, &function);
	struct registers none = {0};
	struct location_context context = {.program = types->binary->program,
	                                   .module = module,
	                                   .registers = &none,
	                                   .pc = pc,
	                                   .cfa = any_frame,
	                                   .frame_base = any_frame};
	if (module)
		vector_push(&scopes, function);
	for (size_t i = 0; i < scopes.count && i < MOST_SCOPES; i++) {
		Dwarf_Die scope = scopes.items[i];
		die_children_each(child, &scope) {
			int tag = dwarf_tag(&child);
			if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
				add_local(types, &context, &child, ret);
			else if (dwarf_haspc(&child, pc - module->bias) > 0)
				vector_push(&scopes, child);
		}
	}
	vector_free(&scopes);
}

void go_find_captured(struct go_types *types, uint64_t entry, go_field_vector *ret)
{
	Dwarf_Die function;
	if (!program_function_at(types->binary->program, entry, &function))
		return;
	die_children_each(child, &function) {
		const char *name = dwarf_tag(&child) == DW_TAG_variable ? die_string(&child, DW_AT_name) : NULL;
		struct go_field field = {.offset = die_number(&child, AT_GO_CLOSURE_OFFSET, 0),
		                         .type = name ? type_of(types, &child, DW_AT_type) : NULL};
		if (!field.type || !field.type->size || (!field.offset && types->binary->minor >= 23) ||
		    ret->count >= MOST_MEMBERS)
			continue;
		field.name = pool_intern(types->binary->pool, name + (*name == '&'));
		vector_push(ret, field);
	}
}
