// A typed object's class follows from its label and its heap. An untyped one that a typed holder points at is named
// after that holder's field, which a hint can then give a type. Any other goes by its size and layout.
#include "analysis/classes.h"

#include "analysis/block_groups.h"
#include "base/text.h"

enum { PLACES_IN_TASK = 1 << 16 };

/** For a label, in place of one more than the id of the heap that all its objects are in. */
enum { UNUSED_LABEL = 0, IN_SEVERAL_HEAPS = UINT16_MAX };

/** In a mark, in place of the evidence, until the block groups have their names: the class is such a group. */
enum { IN_GROUP = EVIDENCE_COUNT };
_Static_assert((int)IN_GROUP < (int)MARKS_IN_CLASS, "a mark has no room for it");

struct naming {
	struct classes *classes;
	const char **label_names;
	struct map by_name, by_key; // classes by interned name and heap, and by whatever makes a name
	uint32_t *retainers;        // by place, each one more than its index; 0 until it is asked for
	uint32_t *marks;            // by label and heap, if they have a type; else 0
	struct pointer_finder finder;
	struct block_groups groups;
};

static uint16_t join_heaps(uint16_t one, uint16_t other)
{
	return one == UNUSED_LABEL || other == UNUSED_LABEL || one == other ? one | other : IN_SEVERAL_HEAPS;
}

static uint16_t *find_heaps_of_labels(const struct typing *typing)
{
	const struct blocks *objects = typing->graph->objects;
	uint16_t *heaps = NEW_ARRAY(uint16_t, typing->labels.count);
#pragma omp parallel if (objects->count >= FEWEST_FOR_THREADS)
	{
		AUTO_FREE uint16_t *own = NEW_ARRAY(uint16_t, typing->labels.count);
#pragma omp for
		for (size_t object = 0; object < objects->count; object++) {
			uint16_t *known = &own[typing_label_id(typing, object)],
				 heap = block_heap(objects, object) + 1;
			if (*known != heap)
				*known = join_heaps(*known, heap);
		}
#pragma omp critical
		for (size_t i = 0; i < typing->labels.count; i++)
			heaps[i] = join_heaps(heaps[i], own[i]);
	}
	return heaps;
}

// Two types of one name get their files, but only where both have objects.
static const char **name_labels(struct classes *classes, const uint16_t *heaps_of_labels)
{
	const struct typing *typing = classes->typing;
	const char **names = (const char **)NEW_ARRAY(char *, typing->labels.count);
	struct map first_types = {0}, clashes = {0};
	for (size_t i = 0; i < typing->labels.count; i++) {
		const struct label *label = &typing->labels.items[i];
		names[i] = label->name ? pool_intern(&classes->pool, label->name) : NULL;
		if (!names[i] || heaps_of_labels[i] == UNUSED_LABEL || !label->type ||
		    !type_is_record(label->type) || !type_file(label->type))
			continue;
		const struct type *first = map_get_pointer(&first_types, (uintptr_t)names[i]);
		if (!first)
			map_put_pointer(&first_types, (uintptr_t)names[i], label->type);
		else if (!equal(type_file(first), type_file(label->type)))
			map_claim(&clashes, (uintptr_t)names[i]);
	}
	for (size_t i = 0; i < typing->labels.count; i++) {
		const struct type *type = typing->labels.items[i].type;
		if (map_get(&clashes, (uintptr_t)names[i]) && type && type_file(type))
			names[i] = pool_format(&classes->pool, "%s@%s", names[i], type_file(type));
	}
	map_free(&first_types);
	map_free(&clashes);
	return names;
}

static uint32_t class_named(struct naming *naming, struct class class)
{
	uint64_t key = hash_pair((uintptr_t) class.name, class.heap->id);
	if (!map_get(&naming->by_name, key)) {
		map_put(&naming->by_name, key, naming->classes->list.count);
		vector_push(&naming->classes->list, class);
	}
	return map_get(&naming->by_name, key);
}

/** What an untyped object's name is made of. */
struct holder {
	const char *root, *type, *field;
	uint64_t size; // in place of those, for unreachable memory
	const struct heap *heap;
};

static struct class untyped_class(struct pool *pool, const struct holder *holder)
{
	if (holder->size)
		return (struct class){.name = block_name_by_size(pool, holder->size), .heap = holder->heap};
	bool has_both = holder->root && (holder->type || holder->field);
	const char *path = pool_format(pool, "%s%s%s%s", holder->root ? holder->root : "", has_both ? " > " : "",
	                               holder->type ? holder->type : "", holder->field ? holder->field : "");
	return (struct class){.name = pool_format(pool, "? via %s", path),
	                      .heap = holder->heap,
	                      .held_by = holder->field ? path : NULL};
}

static uint32_t retainer_at(struct naming *naming, uint32_t place)
{
	const uint32_t *dominators = naming->classes->ownership->dominators;
	uint32_t top = place;
	while (!naming->retainers[top] && dominators[top])
		top = dominators[top];
	if (!naming->retainers[top])
		naming->retainers[top] = retainer_of_top(naming->classes->retainers, top) + 1;
	for (; place != top; place = dominators[place])
		naming->retainers[place] = naming->retainers[top];
	return naming->retainers[top] - 1;
}

static uint32_t group_at(const struct classes *classes, uint32_t place)
{
	return packed_get(&classes->of_place, place) % MARKS_IN_CLASS == IN_GROUP ? class_id_at(classes, place)
	                                                                          : NO_GROUP;
}

static inline void set_mark(struct classes *classes, uint32_t place, uint32_t mark)
{
	packed_expect(&classes->of_place, mark);
	packed_set(&classes->of_place, place, mark);
}

static bool is_typed_holder(const struct classes *classes, uint32_t place)
{
	const struct root *root = graph_root(classes->ownership->graph, classes->ownership->nodes[place]);
	if (root)
		return root->type || root->type_name || root->kind == ROOT_RUNTIME;
	const struct class *class = group_at(classes, place) == NO_GROUP ? class_at(classes, place) : NULL;
	return class && class->label && class->label->evidence != EVIDENCE_NONE;
}

static void find_field(struct naming *naming, uint32_t place, uint32_t above, struct holder *holder)
{
	struct classes *classes = naming->classes;
	const struct pointer *pointer = pointer_finder_get(&naming->finder, place);
	const struct retainer *retainer = &classes->retainers->list.items[retainer_at(naming, above)];
	holder->field = typing_field_declaration(classes->typing, classes->ownership->nodes[above], pointer);
	holder->type = holder->field ? NULL : class_at(classes, above)->name;
	// The names in a shared row tell little, and no hint could use them.
	if (retainer->state == STATE_REACHABLE && retainer->root.kind != ROOT_SHARED)
		holder->root = retainer->root.name;
}

// The head of a list is named after the field that holds it, and the other nodes go with it.
static bool continues_list(const struct classes *classes, uint32_t place, uint32_t above)
{
	const struct ownership *ownership = classes->ownership;
	return group_at(classes, above) == NO_GROUP && ownership_is_object(ownership, above) &&
	       !class_at(classes, above)->label &&
	       ownership_size(ownership, place) == ownership_size(ownership, above) &&
	       graph_has_pointers(ownership->graph, ownership->nodes[place]) &&
	       class_at(classes, above)->heap == heaps_heap_of(ownership->graph->heaps, ownership->nodes[place]);
}

static uint32_t mark_of_untyped(struct naming *naming, uint32_t place)
{
	const struct classes *classes = naming->classes;
	const struct ownership *ownership = classes->ownership;
	uint32_t above = ownership_holder(ownership, place);
	struct holder holder = {.heap = heaps_heap_of(ownership->graph->heaps, ownership->nodes[place])};
	if (above && is_typed_holder(classes, above))
		find_field(naming, place, above, &holder);
	else if (!above || place >= ownership->garbage_start)
		holder.size = max_u64(ownership_size(ownership, place), 1);
	else if (continues_list(classes, place, above))
		return class_mark(class_id_at(classes, above), EVIDENCE_NONE);
	else
		return IN_GROUP + MARKS_IN_CLASS * block_groups_add(&naming->groups, ownership->nodes[above],
		                                                    group_at(classes, above),
		                                                    pointer_finder_get(&naming->finder, place));
	uint64_t key = hash_bytes(&holder, sizeof holder);
	if (!map_get(&naming->by_key, key))
		map_put(&naming->by_key, key, class_named(naming, untyped_class(&naming->classes->pool, &holder)));
	return class_mark(map_get(&naming->by_key, key), EVIDENCE_NONE);
}

static void name_groups(struct naming *naming)
{
	struct classes *classes = naming->classes;
	block_groups_name(&naming->groups, &classes->pool);
	u32_vector of_group = {0};
	vector_each(group, &naming->groups.list)
		vector_push(&of_group,
		            class_named(naming, (struct class){.name = group->name, .heap = group->heap}));
	for (uint32_t place = 1; of_group.count && place < classes->ownership->count; place++)
		if (group_at(classes, place) != NO_GROUP)
			set_mark(classes, place,
			         class_mark(of_group.items[group_at(classes, place)], EVIDENCE_NONE));
	vector_free(&of_group);
}

// A short loop, so that the processor can wait for many objects at once.
static void gather_part(struct packed of_place, struct packed label_of, const uint32_t *nodes, struct range places)
{
	for (size_t place = places.start; place < places.end; place++)
		if (nodes[place] < label_of.count)
			packed_set(&of_place, place, packed_get(&label_of, nodes[place]));
}

/** Leaves in `of_place` each object's label. Those lie all over, so all threads help. */
static void gather_labels(struct classes *classes)
{
	const struct ownership *ownership = classes->ownership;
	classes->of_place = packed_new_in_full(ownership->count, classes->typing->labels.count);
#pragma omp parallel for schedule(dynamic) if (ownership->count >= FEWEST_FOR_THREADS)
	for (size_t start = 1; start < ownership->count; start += PLACES_IN_TASK)
		gather_part(classes->of_place, classes->typing->label_of, ownership->nodes,
		            (struct range){start, min_u64(start + PLACES_IN_TASK, ownership->count)});
}

static uint32_t find_mark(struct naming *naming, uint32_t place, uint32_t label)
{
	const struct typing *typing = naming->classes->typing;
	if (!naming->label_names[label])
		return mark_of_untyped(naming, place);
	uint32_t object = naming->classes->ownership->nodes[place];
	const struct heaps *heaps = typing->graph->heaps;
	uint32_t *known = &naming->marks[(size_t)label * heaps->list.count + block_heap(&heaps->objects, object)];
	struct class class = {.name = naming->label_names[label],
	                      .heap = heaps_heap_of(heaps, object),
	                      .label = &typing->labels.items[label]};
	return *known = *known ?: class_mark(class_named(naming, class), label_evidence(class.label));
}

/** Turns the labels in `of_place` into marks. */
static void mark_places(struct naming *naming, const uint16_t *heaps_of_labels)
{
	struct classes *classes = naming->classes;
	const uint32_t *nodes = classes->ownership->nodes, count = classes->ownership->count,
		       object_count = classes->typing->graph->object_count;
	AUTO_FREE uint32_t *sure_marks =
		NEW_ARRAY(uint32_t, classes->typing->labels.count); // of all with the label
	struct packed of_place = classes->of_place;                 // a copy, which stays in registers
	for (uint32_t place = 1; place < count; place++) {
		uint32_t label = packed_get(&of_place, place);
		if (sure_marks[label]) {
			packed_set(&of_place, place, sure_marks[label]);
		} else if (nodes[place] < object_count) {
			uint32_t mark = find_mark(naming, place, label);
			set_mark(classes, place, mark);
			of_place = classes->of_place;
			if (naming->label_names[label] && heaps_of_labels[label] != IN_SEVERAL_HEAPS)
				sure_marks[label] = mark;
		}
	}
}

void classes_find(struct classes *classes, struct typing *typing, const struct retainers *retainers)
{
	const struct ownership *ownership = retainers->ownership;
	*classes = (struct classes){.ownership = ownership, .retainers = retainers, .typing = typing};
	classes->describer = describer_create(typing);
	vector_push(&classes->list, (struct class){0});
	AUTO_FREE uint16_t *heaps_of_labels = find_heaps_of_labels(typing);
	struct naming naming = {
		.classes = classes,
		.label_names = name_labels(classes, heaps_of_labels),
		.retainers = NEW_ARRAY(uint32_t, ownership->count),
		.marks = NEW_ARRAY(uint32_t, typing->labels.count * typing->graph->heaps->list.count),
		.finder = {.ownership = ownership},
		.groups = {.graph = typing->graph}};
	gather_labels(classes);
	mark_places(&naming, heaps_of_labels);
	name_groups(&naming);
	block_groups_free(&naming.groups);
	free((void *)naming.label_names);
	free(naming.retainers);
	free(naming.marks);
	map_free(&naming.by_name);
	map_free(&naming.by_key);
}

void classes_free(struct classes *classes)
{
	vector_free(&classes->list);
	packed_free(&classes->of_place);
	describer_destroy(classes->describer);
	pool_free(&classes->pool);
}
