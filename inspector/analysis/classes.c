// A typed object's class follows from its label and its heap. An untyped one that a typed holder points at is named
// after that holder's field, which a hint can then give a type. Any other goes by its size and layout.
#include "analysis/classes.h"

#include "analysis/block_groups.h"
#include "base/text.h"

enum { LOOK_AHEAD = 32 };

/** In a mark, in place of the evidence, until the block groups have their names: the class is such a group. */
enum { IN_GROUP = EVIDENCE_COUNT };
_Static_assert((int)IN_GROUP < (int)MARKS_IN_CLASS, "a mark has no room for it");

struct naming {
	struct classes *classes;
	const char **label_names;
	struct map by_name, by_key; // classes by interned name and heap, and by whatever makes a name
	uint32_t *retainers;        // by place, each one more than its index; 0 until it is asked for
	struct pointer_finder finder;
	struct block_groups groups;
};

// Two types of one name get their files, but only where both have objects.
static const char **name_labels(struct classes *classes)
{
	const struct typing *typing = classes->typing;
	const char **names = (const char **)NEW_ARRAY(char *, typing->labels.count);
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, typing->labels.count);
	for (uint32_t object = 0; object < typing->graph->object_count; object++)
		is_used[typing_label_id(typing, object)] = true;
	struct map first_types = {0}, clashes = {0};
	for (size_t i = 0; i < typing->labels.count; i++) {
		const struct label *label = &typing->labels.items[i];
		names[i] = label->name ? pool_intern(&classes->pool, label->name) : NULL;
		if (!names[i] || !is_used[i] || !label->type || !type_is_record(label->type) ||
		    !type_file(label->type))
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
	return class && class->label && !starts_with(class->name, "?");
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

/** Leaves in `of_place` a number for each object's label and heap. Those lie all over, so all threads help. */
static void gather_labels(struct classes *classes)
{
	const struct ownership *ownership = classes->ownership;
	const struct heaps *heaps = ownership->graph->heaps;
	const struct blocks objects = heaps->objects;
	const struct packed label_of = classes->typing->label_of;
	const struct packed of_place = classes->of_place =
		packed_new(ownership->count, classes->typing->labels.count * heaps->list.count);
	const uint32_t *nodes = ownership->nodes, count = ownership->count, heap_count = heaps->list.count;
#pragma omp parallel for firstprivate(objects, label_of, of_place) if (count >= FEWEST_FOR_THREADS)
	for (uint32_t place = 1; place < count; place++) {
		if (count - place > LOOK_AHEAD && nodes[place + LOOK_AHEAD] < objects.count) {
			packed_prefetch(&label_of, nodes[place + LOOK_AHEAD]);
			packed_prefetch(&objects.zone_of, nodes[place + LOOK_AHEAD]);
		}
		if (nodes[place] < objects.count)
			packed_set(&of_place, place,
			           packed_get(&label_of, nodes[place]) * heap_count +
			                   block_heap(&objects, nodes[place]));
	}
}

/** `known` is where the mark of all objects with the same label and heap is kept, if they have a type. */
static uint32_t find_mark(struct naming *naming, uint32_t place, uint32_t *known)
{
	const struct typing *typing = naming->classes->typing;
	uint32_t object = naming->classes->ownership->nodes[place];
	uint32_t id = packed_get(&naming->classes->of_place, place) / typing->graph->heaps->list.count;
	if (!naming->label_names[id])
		return mark_of_untyped(naming, place);
	struct class class = {.name = naming->label_names[id],
	                      .heap = heaps_heap_of(typing->graph->heaps, object),
	                      .label = &typing->labels.items[id]};
	return *known = class_mark(class_named(naming, class), label_evidence(class.label));
}

void classes_find(struct classes *classes, struct typing *typing, const struct retainers *retainers)
{
	const struct ownership *ownership = retainers->ownership;
	*classes = (struct classes){.ownership = ownership, .retainers = retainers, .typing = typing};
	classes->describer = describer_create(typing);
	vector_push(&classes->list, (struct class){0});
	struct naming naming = {.classes = classes,
	                        .label_names = name_labels(classes),
	                        .retainers = NEW_ARRAY(uint32_t, ownership->count),
	                        .finder = {.ownership = ownership},
	                        .groups = {.graph = typing->graph}};
	AUTO_FREE uint32_t *marks = NEW_ARRAY(uint32_t, typing->labels.count * typing->graph->heaps->list.count);
	gather_labels(classes);
	const uint32_t *nodes = ownership->nodes, count = ownership->count,
		       object_count = typing->graph->object_count;
	for (uint32_t place = 1; place < count; place++) {
		if (nodes[place] >= object_count)
			continue;
		uint32_t *known = &marks[packed_get(&classes->of_place, place)];
		set_mark(classes, place, *known ? *known : find_mark(&naming, place, known));
	}
	name_groups(&naming);
	block_groups_free(&naming.groups);
	free((void *)naming.label_names);
	free(naming.retainers);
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
