#include "typing/candidates/outline.h"

#include "base/text.h"
#include "debuginfo/die.h"

enum { MAX_SLOTS = 192, MAX_VISITS = 1024, SHORT_TAIL = 2, HUGE_ARRAY = 1 << 16, LARGEST_LINK_WORDS = 4 };

struct builder {
	struct values *values;
	struct type_table *types;
	struct slot slots[MAX_SLOTS];
	unsigned count, visits;
};

/** How many members point at the struct's own type. */
static unsigned count_links(struct type_table *types, struct type *type)
{
	unsigned count = 0;
	members_each(member, types, type)
		count += member->type->kind == TYPE_POINTER && member->type->target == type;
	return count;
}

static void flatten(struct builder *builder, const struct member *at, bool is_optional, unsigned depth);

static void apply_description(struct builder *builder, const struct member *at, unsigned first)
{
	const struct layout *layout = layout_of(builder->values, at->type);
	for (struct slot *slot = builder->slots + first;
	     layout->container && slot < builder->slots + builder->count; slot++) {
		slot->is_internal |= layout->is_closed;
		vector_each(step, &layout->steps)
			if (slot->target && step->kind == STEP_POINTER && at->offset + step->offset == slot->offset)
				slot->target = step->type;
	}
}

/** The DWARF often has no members for a library's class, and then none for the vtable pointer that it brings. */
static bool inherits_vtable(const struct type *type)
{
	Dwarf_Die die = die_at(type->origin.entry, type->origin.unit);
	return type->language == LANGUAGE_CXX && type->origin.entry && dwarf_hasattr(&die, DW_AT_containing_type);
}

static void flatten_record(struct builder *builder, const struct member *at, bool is_optional, unsigned depth)
{
	struct type_table *types = builder->types;
	struct type *type = at->type;
	unsigned first = builder->count;
	is_optional |= type->kind == TYPE_UNION || type_composition(types, type)->has_variants;
	members_each(member, types, type) {
		struct member inner = *member;
		if (member->is_base && !member->offset && member->type->kind == TYPE_OPAQUE &&
		    inherits_vtable(type))
			inner = (struct member){.name = "_vptr", .type = type_pointer_to(types, types->void_type)};
		inner.offset += at->offset;
		if (!member->is_virtual_base)
			flatten(builder, &inner, is_optional, depth + 1);
	}
	apply_description(builder, at, first);
	if (builder->count - first != 2 || type->kind != TYPE_STRUCT || count_links(types, type) != 2)
		return;
	for (unsigned i = 0; i < 2; i++) {
		builder->slots[first + i].way_back = (int8_t)!i;
		builder->slots[first + i].link_inset = i * types->word_size;
	}
}

static void flatten(struct builder *builder, const struct member *at, bool is_optional, unsigned depth)
{
	struct type *type = at->type;
	if (builder->count == MAX_SLOTS || ++builder->visits > MAX_VISITS || depth > MAX_TYPE_DEPTH / 2 ||
	    at->offset > UINT32_MAX)
		return;
	bool is_text = type->kind == TYPE_ARRAY && type->target->kind == TYPE_CHAR;
	bool is_scalar = type->kind >= TYPE_BOOL && type->kind <= TYPE_POINTER && type->size <= sizeof(uint64_t);
	if (type_is_record(type)) {
		flatten_record(builder, at, is_optional, depth);
	} else if (type->kind == TYPE_ARRAY && !is_text) {
		// The later elements of a long array are often unused, and never set.
		for (uint64_t i = 0; i < min_u64(type->count, ELEMENTS_WEIGHED); i++)
			flatten(builder,
			        &(struct member){.name = at->name,
			                         .type = type->target,
			                         .offset = at->offset + i * type->target->size},
			        is_optional || type->count > 2, depth + 1);
	} else if (type->size && (is_text || is_scalar)) {
		builder->slots[builder->count++] =
			(struct slot){.type = type,
		                      .target = type->kind == TYPE_POINTER ? type->target : NULL,
		                      .name = at->name,
		                      .offset = at->offset,
		                      .bit_offset = at->bit_offset,
		                      .bit_size = at->bit_size,
		                      .is_vtable = starts_with(at->name, "_vptr"),
		                      .is_optional = is_optional,
		                      .way_back = -1};
	}
}

/** The member at the end of a struct. Of a union, the arm that is an array of next to no length, if any is. */
static const struct member *last_member(struct type_table *types, struct type *type)
{
	const struct member *last = NULL;
	members_each(member, types, type) {
		bool is_open = member->type->kind == TYPE_ARRAY && member->type->count <= SHORT_TAIL;
		if (type->kind == TYPE_UNION
		            ? is_open && !last
		            : !member->is_virtual_base && (!last || member->offset >= last->offset))
			last = member;
	}
	return last;
}

static void find_tail(struct type_table *types, struct type *type, struct outline *outline)
{
	if (type->language == LANGUAGE_RUST || !type->origin.entry)
		return;
	uint64_t offset = 0;
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH && type_is_record(type) && !type_is_library(type);
	     depth++) {
		const struct member *last = last_member(types, type);
		if (!last)
			return;
		offset += last->offset;
		type = last->type;
		if (offset && (type->kind == TYPE_UNION || type->kind == TYPE_ARRAY))
			outline->least_size = min_u64(outline->least_size, offset);
	}
	if (type->kind == TYPE_ARRAY && type->target->size && (offset || !type->count)) {
		outline->tail_element = type->target;
		outline->tail_offset = offset;
		outline->is_tail_open = type->count <= 1 || type->size >= HUGE_ARRAY;
	}
}

static void summarise(struct type_table *types, struct outline *outline)
{
	uint64_t widest = 1, other_words = 0;
	bool is_packed = false;
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count; slot++) {
		bool is_scalar = slot->type->kind != TYPE_ARRAY && !slot->bit_size;
		uint64_t size = is_scalar ? min_u64(slot->type->size & -slot->type->size, types->word_size) : 1;
		uint64_t word = slot->offset / types->word_size, bit = word < 64 ? UINT64_C(1) << word : 0;
		widest = max_u64(widest, size);
		outline->has_buffer |= slot_is_buffer(slot);
		is_packed |= slot->offset % size != 0;
		outline->has_vtable |= slot->is_vtable && !slot->offset && !slot->is_optional;
		if (slot->is_optional || !is_scalar)
			other_words |= bit;
		else if (slot->type->kind == TYPE_POINTER)
			outline->pointer_words |= slot->type->target->kind == TYPE_VOID ? 0 : bit;
		else if (slot->type->kind == TYPE_FLOAT || slot->type->size == types->word_size / 2)
			outline->number_words |= bit;
	}
	outline->pointer_words &= ~other_words;
	outline->number_words &= ~other_words;
	outline->alignment = is_packed ? 1 : widest;
}

const struct outline *outline_build(struct values *values, struct type *type, struct pool *pool)
{
	struct type_table *types = values->types;
	struct outline *outline = POOL_NEW(pool, struct outline);
	outline->least_size = type->size;
	const struct layout *layout = layout_of(values, type);
	outline->most_extra = layout->most_extra;
	outline->is_storage = layout->is_storage;
	if (!layout->most_extra) // else a container's description tells what follows
		find_tail(types, type, outline);

	struct builder builder;
	builder.values = values;
	builder.types = types;
	builder.count = builder.visits = 0;
	flatten(&builder, &(struct member){.name = "", .type = type}, false, 0);
	outline->slots = pool_allocate(pool, builder.count * sizeof *outline->slots);
	for (const struct slot *slot = builder.slots; slot < builder.slots + builder.count; slot++) {
		if (outline->is_tail_open && slot->offset >= outline->tail_offset && !slot->is_optional)
			continue;
		unsigned at = outline->slot_count++;
		for (; at && outline->slots[at - 1].offset > slot->offset; at--)
			outline->slots[at] = outline->slots[at - 1];
		outline->slots[at] = *slot;
	}
	summarise(types, outline);

	unsigned links = type->kind == TYPE_STRUCT ? count_links(types, type) : 0;
	outline->is_recursive = links;
	outline->is_link = links && outline->slot_count == links && links <= LARGEST_LINK_WORDS;
	return outline;
}

unsigned outline_common_slots(const struct outline *one, const struct outline *other)
{
	unsigned count = 0;
	for (; count < one->slot_count && count < other->slot_count; count++) {
		const struct slot *left = &one->slots[count], *right = &other->slots[count];
		if (left->offset != right->offset || left->type->size != right->type->size ||
		    !equal(left->name, right->name))
			break;
	}
	return count;
}
