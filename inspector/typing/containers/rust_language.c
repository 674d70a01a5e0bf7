// What Rust itself lays out in special ways: enums, and the wide pointers to slices and trait objects.
#include "debuginfo/variables.h"
#include "typing/containers/container.h"
#include "typing/describe.h"

static bool prepare_enum(struct typing *typing, struct layout *layout)
{
	return type_composition(typing->types, layout->type)->has_variants;
}

// With a niche, one arm has no tag of its own: it is the one in use when the value is no other's tag.
static bool find_arm(const struct visit *visit, const struct layout *layout, uint64_t offset, struct member *ret)
{
	const struct composition *composition = &layout->type->composition;
	uint64_t tag = composition->discriminant.type
	                       ? member_value(visit->graph, visit->node, offset, &composition->discriminant)
	                       : 0;
	const struct member *found = NULL;
	vector_each(arm, &composition->members)
		if (arm->has_tag ? arm->tag == tag : !found)
			found = arm;
	if (found)
		*ret = *found;
	return found;
}

const struct container rust_enum_container = {.prepare = prepare_enum, .find_value = find_arm};

enum { WIDE_DATA, WIDE_EXTRA };

static bool prepare_wide(struct typing *typing, struct layout *layout, const char *data, const char *extra)
{
	const struct composition *composition = type_composition(typing->types, layout->type);
	const struct member *members = composition->members.items;
	if (composition->members.count != 2 || !equal(members[0].name, data) || !equal(members[1].name, extra) ||
	    members[0].type->kind != TYPE_POINTER)
		return false;
	layout->element = members[0].type->target;
	return FIND_FIELDS(typing, layout, data, extra);
}

static bool prepare_slice(struct typing *typing, struct layout *layout)
{
	return prepare_wide(typing, layout, "data_ptr", "length");
}

// A reference may be to a part of a larger buffer, so only a box says what the whole is. An Rc<[T]> points at a
// header.
static void follow_slice(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t size = container_word(visit, layout, offset, WIDE_EXTRA) * layout->element->size;
	if (starts_with(layout->type->name, "alloc::boxed::Box<"))
		container_claim_array(visit, offset + layout->fields[WIDE_DATA], layout->element, size, size);
	else
		visit_follow(visit, offset + layout->fields[WIDE_DATA], layout->element);
}

static void describe_slice(const struct visit *visit, const struct layout *layout, uint64_t offset,
                           struct text *ret)
{
	uint64_t length = container_word(visit, layout, offset, WIDE_EXTRA);
	if (equal(layout->type->name, "&str") || starts_with(layout->type->name, "alloc::boxed::Box<str"))
		describe_string(visit, container_word(visit, layout, offset, WIDE_DATA), length, ret);
	else
		describe_length(length, ret);
}

const struct container rust_slice_container = {
	.prepare = prepare_slice, .follow = follow_slice, .describe = describe_slice};

static bool prepare_trait_object(struct typing *typing, struct layout *layout)
{
	return prepare_wide(typing, layout, "pointer", "vtable");
}

static struct type *find_implementer(const struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t vtable = container_word(visit, layout, offset, WIDE_EXTRA);
	struct type *type = map_get_pointer(&visit->typing->types_by_code, vtable);
	if (!type) {
		type = program_trait_implementer(visit->graph->heaps->program, vtable);
		type = type ? type : visit->typing->types->void_type;
		map_put_pointer(&visit->typing->types_by_code, vtable, type);
	}
	return type;
}

// Behind an Rc or an Arc, the value follows two counts.
static void follow_trait_object(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	struct typing *typing = visit->typing;
	struct type *type = find_implementer(visit, layout, offset);
	bool is_atomic = starts_with(layout->element->name, "alloc::sync::ArcInner<");
	if (type->size && (is_atomic || starts_with(layout->element->name, "alloc::rc::Rc"))) {
		uint64_t word = visit->graph->word_size,
			 start = align_up(2 * word, type_alignment(typing->types, type));
		AUTO_FREE char *name = string_format("%.*s<%s>", (int)strcspn(layout->element->name, "<"),
		                                     layout->element->name, type->name);
		bool is_new;
		struct type *counted =
			container_make_type(typing, name, align_up(start + type->size, word), type, &is_new);
		if (is_new)
			container_add_member(counted, "(value)", type, start, false);
		type = counted;
	}
	visit_follow(visit, offset + layout->fields[WIDE_DATA], type);
}

static void describe_trait_object(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                  struct text *ret)
{
	const struct type *type = find_implementer(visit, layout, offset);
	text_format(ret, "-> %s", type->kind == TYPE_VOID ? "?" : type->name);
}

const struct container rust_trait_object_container = {
	.prepare = prepare_trait_object, .follow = follow_trait_object, .describe = describe_trait_object};
