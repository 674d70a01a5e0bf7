// A typed object's class follows from its label and its heap. An untyped one is named after its holder's class or
// field, so places are named in order, each after its holder.
#include "analysis/classes.h"

#include "base/bitmap.h"
#include "base/text.h"

#include <inttypes.h>

enum { LOOK_AHEAD = 32 };

struct naming {
	struct classes *classes;
	const char **label_names;
	struct map by_name, by_key; // classes by interned name and heap, and by whatever makes a name
	uint32_t *holdings;         // by place, each one more than its index; 0 until it is asked for
	struct pointer_finder finder;
};

// Two types of one name get their files, but only where both have objects.
static const char **name_labels(struct classes *classes)
{
	const struct typing *typing = classes->typing;
	const char **names = (const char **)NEW_ARRAY(char *, typing->labels.count);
	AUTO_FREE uint64_t *is_used = bitmap_new(typing->labels.count);
	for (uint32_t object = 0; object < typing->graph->object_count; object++)
		bitmap_set(is_used, typing->label_of[object]);
	struct map first_types = {0}, clashes = {0};
	for (size_t i = 0; i < typing->labels.count; i++) {
		const struct label *label = &typing->labels.items[i];
		names[i] = label->name ? pool_intern(&classes->pool, label->name) : NULL;
		if (!names[i] || !bitmap_get(is_used, i) || !label->type || !type_is_record(label->type) ||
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
	uint64_t size; // if nothing holds it
	const struct heap *heap;
};

static struct class untyped_class(struct pool *pool, const struct holder *holder)
{
	struct class class = {.heap = holder->heap};
	if (holder->size) {
		class.name = pool_format(pool, "? %" PRIu64 " bytes", holder->size);
	} else if (starts_with(holder->type, "?")) {
		class.name =
			ends_with(holder->type, " > ?") ? holder->type : pool_format(pool, "%s > ?", holder->type);
	} else {
		bool has_both = holder->root && (holder->type || holder->field);
		const char *path =
			pool_format(pool, "%s%s%s%s", holder->root ? holder->root : "", has_both ? " > " : "",
		                    holder->type ? holder->type : "", holder->field ? holder->field : "");
		class.name = pool_format(pool, "? via %s", path);
		class.held_by = holder->field && !holder->type ? path : NULL;
	}
	return class;
}

static uint32_t holding_at(struct naming *naming, uint32_t place)
{
	const uint32_t *dominators = naming->classes->ownership->dominators;
	uint32_t top = place;
	while (!naming->holdings[top] && dominators[top])
		top = dominators[top];
	if (!naming->holdings[top])
		naming->holdings[top] = holding_of_top(naming->classes->holdings, top) + 1;
	for (; place != top; place = dominators[place])
		naming->holdings[place] = naming->holdings[top];
	return naming->holdings[top] - 1;
}

static struct holder find_holder(struct naming *naming, uint32_t place)
{
	struct classes *classes = naming->classes;
	const struct ownership *ownership = classes->ownership;
	uint32_t above = ownership_holder(ownership, place), node = ownership->nodes[above];
	struct holder holder = {.heap = heaps_heap_of(ownership->graph->heaps, ownership->nodes[place])};
	const struct class *class = class_at(classes, above);
	if (!above || (class->name && !class->label && !starts_with(class->name, "? via"))) {
		holder.size = max_u64(ownership_size(ownership, place), 1);
		return holder;
	}
	if (class->name && !class->label) {
		holder.type = class->name;
		return holder;
	}
	const struct pointer *pointer = pointer_finder_get(&naming->finder, place);
	const struct holding *holding = &classes->holdings->list.items[holding_at(naming, above)];
	holder.field = typing_field_declaration(classes->typing, node, pointer);
	holder.type = holder.field ? NULL : class->name;
	// The names in a shared row tell little, and no hint could use them.
	if (holding->state == STATE_REACHABLE && holding->root.kind != ROOT_SHARED)
		holder.root = holding->root.name;
	return holder;
}

static uint32_t class_of_untyped(struct naming *naming, uint32_t place)
{
	struct holder holder = find_holder(naming, place);
	uint64_t key = hash_bytes(&holder, sizeof holder);
	if (!map_get(&naming->by_key, key))
		map_put(&naming->by_key, key, class_named(naming, untyped_class(&naming->classes->pool, &holder)));
	return map_get(&naming->by_key, key);
}

/** Leaves in `of_place` a number for each object's label and heap. Those lie all over, so all threads help. */
static void gather_labels(struct classes *classes)
{
	const struct ownership *ownership = classes->ownership;
	const struct heaps *heaps = ownership->graph->heaps;
	const uint32_t *label_of = classes->typing->label_of, *nodes = ownership->nodes;
#pragma omp parallel for if (ownership->count >= FEWEST_FOR_THREADS)
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (ownership->count - place > LOOK_AHEAD && ownership_is_object(ownership, place + LOOK_AHEAD)) {
			__builtin_prefetch(&label_of[nodes[place + LOOK_AHEAD]]);
			__builtin_prefetch(&heaps->objects.heaps[nodes[place + LOOK_AHEAD]]);
		}
		if (!ownership_is_object(ownership, place))
			continue;
		uint32_t label = label_of[nodes[place]];
		classes->of_place[place] = label * heaps->list.count + heaps->objects.heaps[nodes[place]];
		classes->evidence[place] = label_evidence(&classes->typing->labels.items[label]);
	}
}

void classes_find(struct classes *classes, struct typing *typing, const struct holdings *holdings)
{
	const struct ownership *ownership = holdings->ownership;
	const struct heaps *heaps = typing->graph->heaps;
	*classes = (struct classes){ownership, holdings, typing, .of_place = NEW_ARRAY(uint32_t, ownership->count),
	                            NEW_ARRAY(uint8_t, ownership->count)};
	classes->describer = describer_create(typing);
	vector_push(&classes->list, (struct class){0});
	struct naming naming = {classes, name_labels(classes), .holdings = NEW_ARRAY(uint32_t, ownership->count),
	                        .finder = {ownership}};
	AUTO_FREE uint32_t *of_label = NEW_ARRAY(uint32_t, typing->labels.count * heaps->list.count);
	gather_labels(classes);
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!ownership_is_object(ownership, place))
			continue;
		uint32_t *known = &of_label[classes->of_place[place]];
		uint32_t label = *known ? 0 : classes->of_place[place] / heaps->list.count; // dividing is slow
		if (naming.label_names[label])
			*known = class_named(&naming, (struct class){naming.label_names[label],
			                                             heaps_heap_of(heaps, ownership->nodes[place]),
			                                             &typing->labels.items[label]});
		classes->of_place[place] = *known ? *known : class_of_untyped(&naming, place);
	}
	free((void *)naming.label_names);
	free(naming.holdings);
	map_free(&naming.by_name);
	map_free(&naming.by_key);
}

void classes_free(struct classes *classes)
{
	vector_free(&classes->list);
	free(classes->of_place);
	free(classes->evidence);
	describer_destroy(classes->describer);
	pool_free(&classes->pool);
}
