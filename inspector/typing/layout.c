#include "typing/layout.h"

#include "typing/containers/container.h"
#include "typing/hinted.h"

enum { MAX_STEPS = 1 << 14, MAX_UNION_ELEMENTS = 32, LONGEST_TAG_DISTANCE = 64 };

void layout_add_pointer(struct layout *layout, struct type *target, uint64_t offset, bool is_borrowed)
{
	vector_push(&layout->steps,
	            (struct step){STEP_POINTER, offset, .type = target, .is_borrowed = is_borrowed});
}

void layout_add_value(struct typing *typing, struct layout *layout, struct type *type, uint64_t offset)
{
	const struct layout *inner = layout_of(typing, type);
	for (size_t i = 0; inner != layout && i < inner->steps.count && layout->steps.count < MAX_STEPS; i++) {
		struct step *step = vector_push(&layout->steps, inner->steps.items[i]);
		step->offset += offset;
		step->checked = step->failed = 0;
		step->usual_label = step->usual_size = step->usual_count = 0;
	}
}

static struct tag tag_of(const struct member *member, uint64_t from)
{
	return (struct tag){member->type, (int64_t)(member->offset - from), member->bit_offset, member->bit_size};
}

static struct tag nearest_tag(struct typing *typing, struct type *record, uint64_t offset)
{
	struct tag tag = {0};
	members_each(member, typing->types, record) {
		struct tag candidate = tag_of(member, offset);
		if (member_is_tag(member) &&
		    llabs(candidate.offset) <= (tag.type ? llabs(tag.offset) - 1 : LONGEST_TAG_DISTANCE))
			tag = candidate;
	}
	return tag;
}

static void add_member(struct typing *typing, struct layout *layout, const struct member *member)
{
	size_t first = layout->steps.count;
	if (member->is_virtual_base) {
		vector_push(&layout->steps, (struct step){STEP_VIRTUAL_BASE, 0, member->offset, member->type});
		return;
	}
	const struct layout *inner = layout_of(typing, member->type);
	layout->alignment = max_u64(layout->alignment, inner->alignment);
	layout->has_vtable |= !member->offset && (inner->has_vtable || starts_with(member->name, "_vptr"));
	if (!layout->tag.type && member_is_tag(member))
		layout->tag = tag_of(member, 0);
	else if (!layout->tag.type && !member->offset)
		layout->tag = inner->tag;
	if (!member->bit_size && !starts_with(member->name, "_vptr"))
		layout_add_value(typing, layout, member->type, member->offset);
	for (size_t i = first; i < layout->steps.count; i++) {
		struct step *step = &layout->steps.items[i];
		// The C library's numbers hold no pointers, but those that it never sets hold stale ones.
		step->is_borrowed |=
			member->is_borrowed || (step->kind == STEP_WORD && type_is_system(layout->type));
		layout->is_recursive |= step->kind == STEP_POINTER && step->type == layout->type;
		bool is_hidden =
			step->kind == STEP_CHOICE || (step->kind == STEP_POINTER && step->type->kind == TYPE_VOID);
		if (is_hidden && !step->tag.type && (!step->record || step->kind == STEP_CHOICE))
			step->tag = nearest_tag(typing, layout->type, step->offset);
		step->record = step->record ? step->record : layout->type;
	}
}

static void find_tail(struct typing *typing, struct layout *layout, const struct member *last)
{
	const struct layout *inner = layout_of(typing, last->type);
	bool is_array = last->type->kind == TYPE_ARRAY;
	if (is_array && last->type->count <= 1 && last->type->target->size) {
		layout->tail_element = last->type->target;
		layout->tail_offset = last->offset;
	} else if (inner->tail_element) {
		layout->tail_element = inner->tail_element;
		layout->tail_offset = last->offset + inner->tail_offset;
	}
	if (last->offset && layout->type->language == LANGUAGE_C)
		layout->least_size =
			last->offset + (is_array || last->type->kind == TYPE_UNION ? 0 : inner->least_size);
}

static void add_struct(struct typing *typing, struct layout *layout)
{
	hinted_add_steps(typing, layout);
	layout->may_be_longer =
		!layout->type->origin.entry; // a hash table's node may keep its hash after the value
	const char *file = layout->type->language == LANGUAGE_C ? type_file(layout->type) : NULL;
	layout->file = file ? (uint16_t)hash_bytes(file, strlen(file)) | 1 : 0;
	const struct member *last = NULL;
	members_each(member, typing->types, layout->type) {
		add_member(typing, layout, member);
		last = !member->is_virtual_base && (!last || member->offset >= last->offset) ? member : last;
	}
	if (last && layout->type->language != LANGUAGE_RUST && !type_is_library(layout->type) &&
	    layout->type->origin.entry)
		find_tail(typing, layout, last);
}

struct arm_pointer {
	uint64_t offset;
	struct arm arm;
};

typedef VECTOR(struct arm_pointer) arm_pointer_vector;

// By members, not by steps: nothing tells whether a container in a union is in use.
static void collect_pointers(struct typing *typing, struct type *type, struct arm_pointer at, unsigned depth,
                             arm_pointer_vector *ret)
{
	if (depth > MAX_TYPE_DEPTH || ret->count >= MAX_STEPS || !layout_of(typing, type)->steps.count)
		return;
	if (type->kind == TYPE_POINTER || type->kind == TYPE_INTEGER) {
		at.arm.type = type->kind == TYPE_POINTER ? type->target : NULL;
		vector_push(ret, at);
	}
	for (uint64_t i = 0; type->kind == TYPE_ARRAY && i < min_u64(type->count, MAX_UNION_ELEMENTS); i++)
		collect_pointers(typing, type->target,
		                 (struct arm_pointer){at.offset + i * type->target->size, at.arm}, depth + 1, ret);
	members_each(member, typing->types, type)
		if (type_is_record(type) && !member->is_virtual_base && !starts_with(member->name, "_vptr"))
			collect_pointers(typing, member->type,
			                 (struct arm_pointer){at.offset + member->offset, at.arm}, depth + 1, ret);
}

static void add_choice(struct typing *typing, struct layout *layout, const arm_pointer_vector *pointers,
                       uint64_t offset)
{
	VECTOR(struct arm) arms = {0};
	vector_each(pointer, pointers) {
		bool is_new = pointer->offset == offset && pointer->arm.type;
		vector_each(arm, &arms)
			is_new &= arm->type != pointer->arm.type;
		if (is_new)
			vector_push(&arms, pointer->arm);
	}
	struct step step = {STEP_WORD, offset, .type = typing->types->void_type, .is_in_union = true};
	if (arms.count == 1) {
		step.kind = STEP_POINTER;
		step.type = arms.items[0].type;
	} else if (arms.count) {
		step.kind = STEP_CHOICE;
		step.arm_count = arms.count;
		step.arms = pool_copy(&typing->pool, arms.items, arms.count * sizeof *arms.items);
	}
	vector_push(&layout->steps, step);
	vector_free(&arms);
}

static void add_union(struct typing *typing, struct layout *layout)
{
	hinted_add_steps(typing, layout);
	const struct member *only = union_only_arm(typing->types, layout->type);
	members_each(member, typing->types, layout->type) {
		const struct layout *arm = layout_of(typing, member->type);
		layout->alignment = max_u64(layout->alignment, arm->alignment);
		layout->tag = layout->tag.type ? layout->tag : member_is_tag(member) ? tag_of(member, 0) : arm->tag;
		if (!layout->type->size && !layout->tail_element && member->type->kind == TYPE_ARRAY &&
		    member->type->target->size)
			layout->tail_element = member->type->target; // a choice of flexible arrays
	}
	if (only) {
		layout_add_value(typing, layout, only->type, only->offset);
		return;
	}
	arm_pointer_vector pointers = {0};
	members_each(member, typing->types, layout->type)
		collect_pointers(typing, member->type, (struct arm_pointer){member->offset, {NULL, member->name}},
		                 0, &pointers);
	AUTO_MAP done = {0};
	vector_each(pointer, &pointers) {
		if (!map_claim(&done, pointer->offset))
			continue;
		add_choice(typing, layout, &pointers, pointer->offset);
		vector_last(&layout->steps)->tag = layout->tag;
		vector_last(&layout->steps)->tag.offset -= (int64_t)pointer->offset;
	}
	vector_free(&pointers);
}

static void add_steps(struct typing *typing, struct layout *layout)
{
	struct type *type = layout->type;
	if (type->kind == TYPE_POINTER && type->target->kind != TYPE_FUNCTION) {
		layout_add_pointer(layout, type->target, 0, false);
	} else if (type->kind == TYPE_INTEGER && !type->is_signed && type->size == typing->graph->word_size) {
		vector_push(&layout->steps, (struct step){STEP_WORD, .type = typing->types->void_type});
	} else if (type->kind == TYPE_ARRAY) {
		const struct layout *element = layout_of(typing, type->target);
		layout->alignment = element->alignment;
		if (element->steps.count && type->target->size && type->count)
			vector_push(&layout->steps, (struct step){STEP_REPEAT, 0, type->count, type->target});
	} else if (type_is_record(type) && !container_prepare(typing, layout)) {
		(type->kind == TYPE_UNION ? add_union : add_struct)(typing, layout);
	}
}

// It is listed before it is filled in, so that damaged DWARF in which a type contains itself ends too.
struct layout *layout_build(struct typing *typing, struct type *type)
{
	while (typing->layouts.count <= type->id)
		vector_push(&typing->layouts, NULL);
	struct layout *layout = typing->layouts.items[type->id] = POOL_NEW(&typing->pool, struct layout);
	bool is_scalar = !type_is_record(type) && type->kind != TYPE_ARRAY;
	uint64_t widest = typing->graph->word_size == 4 ? 4 : 16;
	*layout = (struct layout){type, .least_size = type->size,
	                          .alignment =
	                                  is_scalar && type->size ? min_u64(type->size & -type->size, widest) : 1};
	if (++typing->layout_depth <= 2 * MAX_TYPE_DEPTH)
		add_steps(typing, layout);
	else
		types_warn_of_depth(typing->types);
	typing->layout_depth--;
	return layout;
}
