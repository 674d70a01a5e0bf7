// Size alone would put a node with the string of the same size that it holds, and would scatter a field's buffers
// over a hundred names. So a group is judged as a whole, and beside the other groups behind the same field. One
// block says little: a tree's leaf has no pointers, and is a node all the same.
#include "analysis/block_groups.h"

#include "base/text.h"

#include <inttypes.h>

enum {
	MOST_MEMBERS = 32,   // a holder with more pointers is taken for an array, whose offsets mean nothing
	USUAL_PERCENT = 75,  // of a field's blocks have its usual size, if it has one
	FEWEST_VARYING = 4,  // sizes behind a field; fewer may well be as many structs
	LARGEST_SLACK = 16,  // an allocator may add a remainder that is too small to be a block
	OTHER_KIND_PART = 4, // of all blocks of a size
	LINKED_PART = 8,     // a group has pointers if one member in so many has
};

#define ANY_OFFSET UINT64_MAX

// Two structs may well have a pointer at the same offset. In a chain the next has one there too, or else NULL.
static bool is_in_chain(const struct graph *graph, uint32_t object, uint64_t offset)
{
	const struct pointer *next = graph_pointer_at(graph, object, offset);
	uint32_t last = next ? next->target : object;
	return graph_pointer_at(graph, last, offset) ||
	       (graph_has_pointers(graph, last) && !graph_word(graph, last, offset));
}

uint32_t block_groups_add(struct block_groups *groups, uint32_t holder, uint32_t holder_group,
                          const struct pointer *pointer)
{
	const struct graph *graph = groups->graph;
	uint32_t object = pointer->target;
	bool is_array = graph_pointer_count(graph, holder) > MOST_MEMBERS;
	uint64_t offset = is_array ? ANY_OFFSET : pointer_offset(graph, pointer);
	uint64_t size = block_size(graph->objects, object);
	uint64_t holder_kind = graph_root(graph, holder) ? ~(uint64_t)holder : block_size(graph->objects, holder);
	uint64_t field = hash_pair(holder_kind, offset << 8 | block_heap(graph->objects, object));
	// Along a chain the field stays the same, though its nodes may differ in size.
	if (!is_array && holder_group != NO_GROUP && groups->list.items[holder_group].offset == offset &&
	    block_heap(graph->objects, holder) == block_heap(graph->objects, object) &&
	    (size == holder_kind || is_in_chain(graph, object, offset)))
		field = groups->list.items[holder_group].field;
	uint64_t number = map_get(&groups->numbers, field + size);
	if (!number) {
		vector_push(&groups->list,
		            (struct block_group){.field = field,
		                                 .offset = offset,
		                                 .size = size,
		                                 .heap = heaps_heap_of(graph->heaps, object),
		                                 .is_like_holders = holder_kind == size && !is_array});
		map_put(&groups->numbers, field + size, number = groups->list.count);
	}
	struct block_group *group = &groups->list.items[number - 1];
	group->count++;
	group->with_pointers += graph_has_pointers(graph, object);
	if (group->is_like_holders && !group->goes_on) {
		const struct pointer *next = graph_pointer_at(graph, object, offset);
		group->goes_on = next && next->target != holder && block_size(graph->objects, next->target) == size;
	}
	return number - 1;
}

/** All groups behind one field. */
struct field_total {
	uint64_t count, bytes, with_pointers, sizes;
	const struct block_group *commonest;
};

const char *block_name_by_size(struct pool *pool, uint64_t size)
{
	return pool_format(pool, "? %" PRIu64 " bytes", size);
}

static const char *name_group(const struct block_group *group, const struct field_total *field,
                              const struct map *counts_by_size, struct pool *pool)
{
	const struct block_group *usual = field->commonest;
	bool has_usual_size = UINT64_C(100) * usual->count >= USUAL_PERCENT * field->count;
	// Few blocks of a size that outweighs all the rest are something else, behind a field that only looks the
	// same.
	bool stands_out = 2 * group->size * group->count > field->bytes && group != usual;
	if (!has_usual_size && field->sizes >= FEWEST_VARYING && !stands_out)
		return pool_intern(pool, LINKED_PART * field->with_pointers >= field->count
		                                 ? "? varying size"
		                                 : "? varying size, no pointers");
	if (has_usual_size && group->size - usual->size <= LARGEST_SLACK)
		group = usual;
	const char *name = block_name_by_size(pool, group->size);
	if (group->goes_on)
		return name;
	if ((uint64_t)LINKED_PART * group->with_pointers < group->count)
		return pool_format(pool, "%s, no pointers", name);
	// A few that end a chain are chance. As many as their holders are something that each of those has.
	bool is_other_kind = group->is_like_holders && group->count > LINKED_PART &&
	                     (uint64_t)OTHER_KIND_PART * group->count >= map_get(counts_by_size, group->size);
	return is_other_kind ? pool_format(pool, "%s, via [+%" PRIu64 "]", name, group->offset) : name;
}

void block_groups_name(struct block_groups *groups, struct pool *pool)
{
	AUTO_FREE struct field_total *totals = NEW_ARRAY(struct field_total, groups->list.count);
	AUTO_MAP by_field = {0};
	AUTO_MAP counts_by_size = {0};
	vector_each(group, &groups->list) {
		if (!map_get(&by_field, group->field))
			map_put_pointer(&by_field, group->field, &totals[by_field.count]);
		struct field_total *total = map_get_pointer(&by_field, group->field);
		total->count += group->count;
		total->with_pointers += group->with_pointers;
		total->bytes += group->count * group->size;
		total->sizes++;
		map_put(&counts_by_size, group->size, map_get(&counts_by_size, group->size) + group->count);
		if (!total->commonest || group->count > total->commonest->count)
			total->commonest = group;
	}
	vector_each(group, &groups->list)
		group->name = name_group(group, map_get_pointer(&by_field, group->field), &counts_by_size, pool);
}

void block_groups_free(struct block_groups *groups)
{
	vector_free(&groups->list);
	map_free(&groups->numbers);
}
