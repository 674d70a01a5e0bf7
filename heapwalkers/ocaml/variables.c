// The variables of modules, as roots.
//
// A variable is often in several fields: in its own module's block, in the block of the unit around that, and in
// any module that includes it. It must still be one root, or all that it holds would look shared. A nested module's
// own block and its functions are a root together, which owns only what no variable does.
#include "base/bitmap.h"
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"
#include "heapwalkers/ocaml/types/slots.h"

#include <inttypes.h>

enum { MAX_FIELDS = 1 << 20, MAX_NESTING = 16 };

struct module_block {
	uint64_t block;
	struct scope *scope;
	unsigned depth;
};

struct search {
	struct ocaml *ocaml;
	struct ocaml_unit *unit;
	struct map seen; // values, each with a name or with a unit
	VECTOR(struct module_block) nested;
	struct map users;                   // of the fields of modules
	const struct linked_unit *searched; // for them, last
};

static uint64_t field_count(struct ocaml *ocaml, uint64_t block)
{
	uint64_t header = ocaml_header(ocaml, block);
	return header_tag(header) == 0 ? min_u64(header_fields(header), MAX_FIELDS) : 0;
}

static bool holds_objects(struct ocaml *ocaml, uint64_t block)
{
	for (uint64_t i = 0, count = field_count(ocaml, block); i < count; i++)
		if (ocaml_object(ocaml, ocaml_field(ocaml, block, i)) != NO_OBJECT)
			return true;
	return false;
}

static void add_root(struct ocaml *ocaml, struct variable variable, uint64_t address)
{
	struct root root = {.name = variable.name,
	                    .kind = ROOT_GLOBAL,
	                    .rank = RANK_GLOBAL,
	                    .module = variable.unit->shown_name,
	                    .type_name = variable.type ? variable.type->name : NULL,
	                    .address = address};
	notes_add_root_reference(ocaml->notes, notes_add_root(ocaml->notes, root), NULL, variable.object);
	vector_push(&ocaml->variables, variable);
	bitmap_set(ocaml->is_variable, variable.object);
}

/** Marks the value as one of the unit's; false if it was. */
static bool claim(struct search *search, uint64_t value)
{
	return ocaml_is_new(&search->seen, hash_pair(value, (uintptr_t)search->unit));
}

static void mark_as_module(struct ocaml *ocaml, uint32_t object)
{
	bitmap_set(ocaml->is_module_code, object);
	map_put_pointer(&ocaml->special_blocks, object, "module");
}

static void add_member(struct search *search, struct scoped_item member, struct module_block holder, size_t index)
{
	struct ocaml *ocaml = search->ocaml;
	uint64_t address = holder.block + index * WORD, value = ocaml_word(ocaml, address);
	uint32_t object = ocaml_object(ocaml, value);
	const char *name = item_name(member.item);
	bool is_module = datum_tag(member.item) == ITEM_MODULE && field_count(ocaml, value);
	if (object == NO_OBJECT && !is_module)
		return;
	claim(search, value);
	if (!ocaml_is_new(&search->seen, hash_pair(value, hash_bytes(name, is_module ? 0 : strlen(name)))))
		return;
	if (is_module && holder.depth < MAX_NESTING)
		vector_push(
			&search->nested,
			(struct module_block){.block = value,
		                              .scope = scope_of_item(&ocaml->catalog, member.scope, member.item),
		                              .depth = holder.depth + 1});
	if (object == NO_OBJECT)
		return;
	unsigned tag = header_tag(ocaml_header(ocaml, value));
	if (tag == TAG_CLOSURE || tag == TAG_INFIX) {
		bitmap_set(ocaml->is_module_code, object);
		// It is left to its module, or to the first of the functions that share its closure.
		if (ocaml_object(ocaml, holder.block) != NO_OBJECT || bitmap_get(ocaml->is_variable, object))
			return;
	}
	const char *qualified = pool_format(&ocaml->heap->pool, "%s.%s", member.scope->name, name);
	if (is_module)
		mark_as_module(ocaml, object);
	add_root(ocaml,
	         (struct variable){.object = object,
	                           .type = ocaml_type_of_value(&ocaml->catalog, member),
	                           .unit = search->unit,
	                           .name = qualified},
	         address);
}

static void add_nested_modules(struct search *search)
{
	item_vector members = {0};
	while (search->nested.count) {
		struct module_block module = vector_pop(&search->nested);
		members.count = 0;
		slots_exported(&search->ocaml->catalog, module.scope, &members);
		if (members.count != field_count(search->ocaml, module.block))
			continue;
		for (size_t i = 0; i < members.count; i++)
			add_member(search, members.items[i], module, i);
	}
	vector_free(&members);
}

// A nested module goes at once, so that it has its functions before their second fields come.
static void add_unit_members(struct search *search, const item_vector *members, size_t first, uint64_t block)
{
	for (size_t i = first; i < members->count; i++) {
		add_member(search, members->items[i], (struct module_block){.block = block}, i);
		add_nested_modules(search);
	}
}

static bool has_unclaimed(struct search *search, uint64_t block)
{
	for (uint64_t i = 0, count = field_count(search->ocaml, block); i < count; i++) {
		uint64_t value = ocaml_field(search->ocaml, block, i);
		if (ocaml_object(search->ocaml, value) != NO_OBJECT &&
		    !map_get(&search->seen, hash_pair(value, (uintptr_t)search->unit)))
			return true;
	}
	return false;
}

static void add_named(struct search *search, uint64_t block)
{
	struct catalog *catalog = &search->ocaml->catalog;
	uint64_t size = field_count(search->ocaml, block);
	item_vector members = {0};
	slots_exported(catalog, scope_of_unit(catalog, search->unit), &members);
	size_t exported = members.count;
	if (exported <= size)
		add_unit_members(search, &members, 0, block);
	if (exported < size && has_unclaimed(search, block)) {
		slots_hidden(catalog, search->unit, size, &members);
		add_unit_members(search, &members, exported, block);
	}
	vector_free(&members);
}

/** Whether all that the value holds is in later fields of the block too, which is the mark of a nested module. */
static bool looks_like_module(struct ocaml *ocaml, uint64_t value, const struct map *last_places, uint64_t place)
{
	for (uint64_t i = 0, count = field_count(ocaml, value); i < count; i++) {
		uint64_t field = ocaml_field(ocaml, value, i);
		if (ocaml_object(ocaml, field) != NO_OBJECT && map_get(last_places, field) <= place)
			return false;
	}
	return holds_objects(ocaml, value);
}

static const char *name_field(struct search *search, const struct linked_unit *linked, uint64_t block,
                              uint64_t index)
{
	struct ocaml *ocaml = search->ocaml;
	if (search->searched != linked)
		ocaml_find_users(ocaml, linked, &search->users);
	search->searched = linked;
	const struct ocaml_function *user = map_get_pointer(&search->users, block + index * WORD);
	const char *module = catalog_shown_name(&ocaml->catalog, linked->symbol), *name = user ? user->name : "";
	name += starts_with(name, module) && name[strlen(module)] == '.' ? strlen(module) + 1 : 0;
	return pool_format(&ocaml->heap->pool, "%s.<field %" PRIu64 "%s%s>", module, index, user ? " used by " : "",
	                   name);
}

static void add_nameless(struct search *search, const struct linked_unit *linked, uint64_t block)
{
	struct ocaml *ocaml = search->ocaml;
	uint64_t count = field_count(ocaml, block);
	AUTO_MAP last_places = {0};
	for (uint64_t i = 1; i < count; i++)
		map_put(&last_places, ocaml_field(ocaml, block, i), i);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t value = ocaml_field(ocaml, block, i);
		uint32_t object = ocaml_object(ocaml, value);
		if (object == NO_OBJECT || !claim(search, value))
			continue;
		if (looks_like_module(ocaml, value, &last_places, i))
			bitmap_set(ocaml->is_module_code, object);
		add_root(ocaml,
		         (struct variable){.object = object,
		                           .type = NULL,
		                           .unit = search->unit,
		                           .name = name_field(search, linked, block, i),
		                           .is_nameless = true},
		         block + i * WORD);
	}
}

static void add_native_variables(struct ocaml *ocaml)
{
	struct search search = {.ocaml = ocaml};
	vector_each(linked, &ocaml->units) {
		search.unit = linked->unit;
		if (equal(linked->symbol, linked->unit->name) && holds_objects(ocaml, linked->block))
			add_named(&search, linked->block);
	}
	vector_each(linked, &ocaml->units) {
		search.unit = linked->unit;
		uint64_t block;
		for (uint64_t i = 0; i < MAX_FIELDS && (block = ocaml_field(ocaml, linked->root_blocks, i)); i++)
			add_nameless(&search, linked, block);
	}
	map_free(&search.seen);
	map_free(&search.users);
	vector_free(&search.nested);
}

// A bytecode function captures the variables that it uses, so they cannot be told apart: the module is the root.
static void add_bytecode_module(struct ocaml *ocaml, const struct linked_unit *linked)
{
	uint32_t object = ocaml_object(ocaml, linked->block);
	if (object == NO_OBJECT)
		return;
	struct catalog *catalog = &ocaml->catalog;
	item_vector members = {0};
	slots_exported(catalog, scope_of_unit(catalog, linked->unit), &members);
	struct ocaml_type *type = NULL;
	if (members.count && members.count == field_count(ocaml, linked->block)) {
		struct constructor fields = {
			.name = NULL,
			.count = members.count,
			.fields = pool_allocate(&catalog->pool, members.count * sizeof *fields.fields)};
		for (size_t i = 0; i < members.count; i++)
			fields.fields[i] =
				(struct ocaml_field){.label = item_name(members.items[i].item),
			                             .type = ocaml_type_of_value(catalog, members.items[i])};
		type = ocaml_type_intern(
			catalog, linked->unit,
			(struct ocaml_type){
				.kind = OCAML_BLOCKS,
				.name = pool_format(&catalog->pool, "module %s", linked->unit->shown_name),
				.module = linked->unit->shown_name,
				.is_complete = true,
				.constructor_count = 1,
				.constructors = pool_copy(&catalog->pool, &fields, sizeof fields)});
	}
	add_root(ocaml,
	         (struct variable){.object = object,
	                           .type = type,
	                           .unit = linked->unit,
	                           .name = linked->unit->shown_name,
	                           .is_nameless = !type},
	         0);
	vector_free(&members);
}

static void add_bytecode_modules(struct ocaml *ocaml)
{
	vector_each(linked, &ocaml->units)
		add_bytecode_module(ocaml, linked);
	uint32_t table = ocaml_object(ocaml, ocaml->global_data);
	if (table == NO_OBJECT)
		return;
	mark_as_module(ocaml, table);
	// It has the constants of the code as well, which belong to whoever uses them.
	struct root root = {.name = "caml_global_data",
	                    .kind = ROOT_RUNTIME,
	                    .rank = RANK_LOCAL,
	                    .address = ocaml_symbol(ocaml, "caml_global_data")};
	notes_add_root_reference(ocaml->notes, notes_add_root(ocaml->notes, root), NULL, table);
}

void ocaml_add_variables(struct ocaml *ocaml)
{
	if (ocaml->global_data)
		add_bytecode_modules(ocaml);
	else
		add_native_variables(ocaml);
}
