#include "values/layout.h"

#include "base/text.h"
#include "values/catalogue.h"

enum { MAX_STEPS = 1 << 14, MAX_UNION_ELEMENTS = 32, MAX_HINTED_ELEMENTS = 1 << 24 };

static struct step *add_step(struct layout *layout, enum step_kind kind, struct type *type)
{
	return vector_push(&layout->steps, (struct step){.kind = kind, .type = type, .link = LINK_PLAIN});
}

static void add_value(struct values *values, struct layout *layout, struct type *type, uint64_t offset)
{
	const struct layout *inner = layout_of(values, type);
	for (size_t i = 0; inner != layout && i < inner->steps.count && layout->steps.count < MAX_STEPS; i++)
		vector_push(&layout->steps, inner->steps.items[i])->offset += offset;
}

/** The bytes from the offset to the next member, or to the record's end. */
static uint64_t room_of(struct values *values, struct type *record, uint64_t offset)
{
	uint64_t end = record->size;
	members_each(member, values->types, record)
		if (member->offset > offset && !member->is_virtual_base)
			end = min_u64(end, member->offset);
	return end - min_u64(end, offset);
}

/** What a template keeps in a member of raw bytes, as in `alignas(T) char storage[sizeof(T)]`; else NULL. */
static struct type *find_raw_value(struct values *values, struct type *record, const struct type *member)
{
	const struct type *bytes = member;
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH && bytes->kind == TYPE_ARRAY; depth++)
		bytes = bytes->target;
	bool is_raw = (bytes != member && bytes->size == 1) || starts_with(bytes->name, "std::aligned_storage<");
	if (!is_raw || record->language != LANGUAGE_CXX || !ends_with(record->name, ">") || type_is_library(record))
		return NULL;
	struct type *type = type_argument(values->types, record, 0);
	return type && type->size && type != record && member->size % type->size == 0 ? type : NULL;
}

static void add_member_value(struct values *values, struct layout *layout, const struct member *member)
{
	struct type *type = member->type,
		    *raw = layout->is_closed ? NULL : find_raw_value(values, layout->type, type);
	size_t first = layout->steps.count;
	if (type->kind == TYPE_OPAQUE) // a library's class, any word of which may be a pointer
		type = type_array_of(values->types, values->types->word_type,
		                     room_of(values, layout->type, member->offset) / values->graph->word_size);
	else if (raw)
		type = type->size == raw->size ? raw : type_array_of(values->types, raw, type->size / raw->size);
	add_value(values, layout, type, member->offset);
	for (size_t i = first; raw && i < layout->steps.count; i++)
		layout->steps.items[i].is_in_union = true;
}

static void add_member(struct values *values, struct layout *layout, const struct member *member)
{
	size_t first = layout->steps.count;
	if (member->is_virtual_base) {
		add_step(layout, STEP_VIRTUAL_BASE, member->type)->count = member->offset;
		return;
	}
	const struct layout *inner = layout_of(values, member->type);
	layout->has_vtable |= !member->offset && (inner->has_vtable || starts_with(member->name, "_vptr"));
	if (!member->bit_size && !starts_with(member->name, "_vptr"))
		add_member_value(values, layout, member);
	for (size_t i = first; i < layout->steps.count; i++) {
		struct step *step = &layout->steps.items[i];
		if (member->is_borrowed)
			step->link = LINK_BORROWED;
		// The C library's numbers hold no pointers, but those that it never sets hold stale ones.
		if (step->kind == STEP_WORD && type_is_system(layout->type)) {
			step->link = LINK_STALE;
			step->may_dangle = true;
		}
		step->record = step->record ? step->record : layout->type;
	}
}

static void find_tail(struct values *values, struct layout *layout, const struct member *last)
{
	const struct layout *inner = layout_of(values, last->type);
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

static void add_struct(struct values *values, struct layout *layout)
{
	const struct member *last = NULL;
	members_each(member, values->types, layout->type) {
		add_member(values, layout, member);
		last = !member->is_virtual_base && (!last || member->offset >= last->offset) ? member : last;
	}
	if (last && layout->type->language != LANGUAGE_RUST && !type_is_library(layout->type) &&
	    !layout->is_closed && layout->type->origin.entry)
		find_tail(values, layout, last);
}

struct arm_pointer {
	uint64_t offset;
	struct arm arm;
};

typedef VECTOR(struct arm_pointer) arm_pointer_vector;

// By members, not by steps: nothing tells whether a container in a union is in use.
static void collect_pointers(struct values *values, struct type *type, struct arm_pointer at, unsigned depth,
                             arm_pointer_vector *ret)
{
	if (depth > MAX_TYPE_DEPTH || ret->count >= MAX_STEPS || !layout_of(values, type)->steps.count)
		return;
	if (type->kind == TYPE_POINTER || type->kind == TYPE_INTEGER) {
		at.arm.type = type->kind == TYPE_POINTER ? type->target : NULL;
		vector_push(ret, at);
	}
	for (uint64_t i = 0; type->kind == TYPE_ARRAY && i < min_u64(type->count, MAX_UNION_ELEMENTS); i++)
		collect_pointers(values, type->target,
		                 (struct arm_pointer){.offset = at.offset + i * type->target->size, .arm = at.arm},
		                 depth + 1, ret);
	members_each(member, values->types, type)
		if (type_is_record(type) && !member->is_virtual_base && !starts_with(member->name, "_vptr"))
			collect_pointers(values, member->type,
			                 (struct arm_pointer){.offset = at.offset + member->offset, .arm = at.arm},
			                 depth + 1, ret);
}

static void add_choice(struct values *values, struct layout *layout, const arm_pointer_vector *pointers,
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
	struct step step = {.kind = STEP_WORD,
	                    .offset = offset,
	                    .type = values->types->void_type,
	                    .link = LINK_PLAIN,
	                    .is_in_union = true};
	if (arms.count == 1) {
		step.kind = STEP_POINTER;
		step.type = arms.items[0].type;
	} else if (arms.count) {
		step.kind = STEP_CHOICE;
		step.arm_count = arms.count;
		step.arms = pool_copy(&values->pool, arms.items, arms.count * sizeof *arms.items);
	}
	vector_push(&layout->steps, step);
	vector_free(&arms);
}

static void add_union(struct values *values, struct layout *layout)
{
	const struct member *only = union_only_arm(values->types, layout->type);
	members_each(member, values->types, layout->type)
		if (!layout->type->size && !layout->tail_element && member->type->kind == TYPE_ARRAY &&
		    member->type->target->size)
			layout->tail_element = member->type->target; // a choice of flexible arrays
	if (only) {
		add_value(values, layout, only->type, only->offset);
		return;
	}
	arm_pointer_vector pointers = {0};
	members_each(member, values->types, layout->type)
		collect_pointers(values, member->type,
		                 (struct arm_pointer){.offset = member->offset, .arm.name = member->name}, 0,
		                 &pointers);
	AUTO_MAP done = {0};
	vector_each(pointer, &pointers)
		if (map_claim(&done, pointer->offset))
			add_choice(values, layout, &pointers, pointer->offset);
	vector_free(&pointers);
}

/** Drops the steps of the members that the clause is about. */
static void drop_subject(struct layout *layout, const struct clause *clause)
{
	if (clause->reaches_beyond && clause->at)
		return;
	uint64_t start = clause->subject->number, size = clause->subject_size ? clause->subject_size : UINT32_MAX;
	size_t kept = 0;
	vector_each(step, &layout->steps)
		if (step->offset - start >= size)
			layout->steps.items[kept++] = *step;
	layout->steps.count = kept;
	if (layout->tail_element && layout->tail_offset == start) { // the clause tells how far it runs on
		layout->tail_element = NULL;
		layout->most_extra = UINT32_MAX;
	}
}

// What holds for every value becomes plain steps, so that a list's nodes are read as fast as any struct.
static void add_clause(struct values *values, struct layout *layout, const struct clause *clause)
{
	size_t first = layout->steps.count;
	bool is_fixed = clause->form == CLAUSE_VALUE && !clause->condition && clause_is_on_member(clause);
	if (is_fixed)
		add_value(values, layout, clause->type, clause->subject->number);
	else
		add_step(layout, STEP_CLAUSE, layout->type)->clause = clause;
	for (struct step *step = layout->steps.items + first; step < layout->steps.items + layout->steps.count;
	     step++) {
		step->link = is_fixed ? link_imposed(step->link, clause->link) : step->link;
		step->may_dangle |= is_fixed && clause->may_dangle;
		step->record = step->record ? step->record : layout->type;
	}
}

// They go first, so that a listener hears the hint before the declaration.
static void add_hinted(struct values *values, struct layout *layout, const struct rule *rule)
{
	const struct type *field = rule->field.type;
	uint64_t words = field->kind == TYPE_ARRAY ? field->size / values->graph->word_size : 1;
	struct step hinted = {.kind = STEP_HINTED,
	                      .offset = rule->field.offset,
	                      .count = max_u64(min_u64(words, MAX_HINTED_ELEMENTS), 1),
	                      .type = rule->type,
	                      .record = layout->type,
	                      .link = LINK_PLAIN,
	                      .rule = rule};
	vector_each(step, &layout->steps)
		if (step->offset == hinted.offset)
			hinted.link = step->link;
	vector_push(&layout->steps, hinted);
	memmove(layout->steps.items + 1, layout->steps.items, (layout->steps.count - 1) * sizeof hinted);
	layout->steps.items[0] = hinted;
}

static void add_record(struct values *values, struct layout *layout)
{
	const struct container *container = layout->container;
	(layout->type->kind == TYPE_UNION ? add_union : add_struct)(values, layout);
	if (container) {
		layout->steps.count = container->reads_rest ? layout->steps.count : 0;
		vector_each(clause, &container->clauses)
			if (clause_is_on_member(clause))
				drop_subject(layout, clause);
		vector_each(clause, &container->clauses)
			add_clause(values, layout, clause);
	}
	for (size_t i = values->rules.count; i--;)
		if (values->rules.items[i].record == layout->type)
			add_hinted(values, layout, &values->rules.items[i]);
}

// Rust names a pointer's type after what it is.
static enum link_kind link_of_pointer(const struct type *type)
{
	if (type->language != LANGUAGE_RUST)
		return LINK_PLAIN;
	return *type->name == '&'                              ? LINK_BORROWED
	       : starts_with(type->name, "alloc::boxed::Box<") ? LINK_OWNING
	                                                       : LINK_PLAIN;
}

static void add_steps(struct values *values, struct layout *layout)
{
	struct type *type = layout->type;
	if (type->kind == TYPE_POINTER && type->target->kind != TYPE_FUNCTION)
		add_step(layout, STEP_POINTER, type->target)->link = link_of_pointer(type);
	else if (type->kind == TYPE_INTEGER && !type->is_signed && type->size == values->graph->word_size)
		add_step(layout, STEP_WORD, values->types->void_type);
	else if (type->kind == TYPE_ARRAY && type->size && layout_of(values, type->target)->steps.count)
		add_step(layout, STEP_REPEAT, type->target)->count = type->count;
	else if (type_is_record(type))
		add_record(values, layout);
}

static void take_description(struct values *values, struct layout *layout, const struct container *container)
{
	layout->container = container;
	layout->name = container->name;
	layout->is_closed = container->is_closed;
	layout->is_storage = container->is_storage;
	layout->most_extra = container->most_extra;
	layout->stand_in = container->stand_in ? container->stand_in : layout->type;
	if (container->stand_in)
		map_put_pointer(&values->originals, container->stand_in->id, layout->type);
}

const char *values_compilers_name(const struct values *values, const struct type *type)
{
	const struct type *original = map_get_pointer(&values->originals, type->id);
	return original ? original->name : ends_with(type->name, ".Frame") ? type->name : NULL;
}

static void finish(struct values *values, struct layout *layout)
{
	bool is_plain = true;
	vector_each(step, &layout->steps) {
		step->id = values->step_count++;
		layout->is_recursive |= step->kind == STEP_POINTER && step->type == layout->type;
		is_plain &= step->kind < STEP_REPEAT ||
		            (step->kind == STEP_REPEAT && layout_of(values, step->type)->is_plain);
	}
	layout->is_plain = is_plain;
}

// It is listed before it is filled in, so that damaged DWARF in which a type contains itself ends too.
const struct layout *layout_build(struct values *values, struct type *type)
{
	const struct container *container = catalogue_find(values->catalogue, type);
	while (values->layouts.count <= type->id)
		vector_push(&values->layouts, NULL);
	struct layout *layout = values->layouts.items[type->id] = POOL_NEW(&values->pool, struct layout);
	*layout = (struct layout){.type = type,
	                          .alignment = type_alignof(values->types, type),
	                          .least_size = type->size,
	                          .stand_in = type};
	if (container)
		take_description(values, layout, container);
	if (++values->depth <= 2 * MAX_TYPE_DEPTH)
		add_steps(values, layout);
	else
		types_warn_of_depth(values->types);
	values->depth--;
	finish(values, layout);
	return layout;
}

struct values *values_create(const struct graph *graph, const struct hints *hints)
{
	struct program *program = graph->heaps->program;
	struct values *values = NEW(struct values);
	*values = (struct values){
		.graph = graph, .types = &program->types, .catalogue = catalogue_create(&program->types, hints)};
	rules_find(values->types, hints, &values->rules);
	for (size_t i = 0; hints && i < hints->empty_files.count; i++)
		journal_warn(program->journal, "there is no hint in %s; a line that begins with # is a comment",
		             hints->empty_files.items[i]);
	return values;
}

void values_report(const struct values *values)
{
	catalogue_report(values->catalogue);
}

void values_destroy(struct values *values)
{
	if (!values)
		return;
	vector_each(layout, &values->layouts)
		if (*layout)
			vector_free(&(*layout)->steps);
	vector_free(&values->layouts);
	vector_free(&values->rules);
	catalogue_destroy(values->catalogue);
	map_free(&values->erased);
	map_free(&values->originals);
	pool_free(&values->pool);
	free(values);
}
