// A chunk is cut wherever anything points, stale words too, as they tell where dead values began. Typed values
// then correct that: no cut goes through one, and one ends it.
#include "pools/find.h"

#include "pools/shape.h"
#include "pools/values.h"

enum {
	SHORTEST_UNUSED = 256, // zeros at the end of a chunk, which are taken never to have been handed out
	LONGEST_PADDING = 15,
};

static void add_cut(struct late_pools *late, uint64_t address)
{
	if (!late->cuts.count || *vector_last(&late->cuts) < address)
		vector_push(&late->cuts, address);
}

static void cut_chunk(const struct chunks *chunks, const struct chunk *chunk, struct late_pools *late)
{
	uint64_t start = chunk_start(chunks, chunk), end = start + chunk_span(chunks, chunk);
	const struct chunk_value *values = chunks->values.items;
	size_t value = ranges_index(&chunks->values, start);
	for (uint64_t at = start; at < end;) {
		uint64_t next_value = value < chunks->values.count ? min_u64(values[value].start, end) : end;
		uint64_t next = start + chunk_next_place(chunks, chunk, at - start);
		next = next < align_down(next_value, chunks->graph->word_size) ? next : next_value;
		if (next == end)
			return;
		add_cut(late, next);
		at = next + 1;
		if (next != next_value)
			continue;
		const struct chunk_value *found = &values[value++];
		at = max_u64(found->end, at);
		uint64_t following = min_u64(start + chunk_next_place(chunks, chunk, at - start),
		                             value < chunks->values.count ? values[value].start : end);
		uint64_t rounded = align_up(at, chunks->graph->word_size);
		if (!found->may_go_on && following - at > LONGEST_PADDING && rounded < following)
			add_cut(late, rounded);
	}
}

static uint64_t end_of_nonzero(const struct snapshot *snapshot, struct range range)
{
	uint64_t end = range.start;
	for (struct extent stored; snapshot_next_stored(snapshot, &range, &stored);) {
		size_t length = stored.end - stored.start;
		while (length && !stored.bytes[length - 1])
			length--;
		end = length ? stored.start + length : end;
	}
	return align_up(end, snapshot->word_size);
}

/**
 * The zeros at the end of the range, behind all values. The arena's own pointer to its free part is the last cut,
 * and keeps a word there: that pointer may be the one by which the arena is held.
 */
static struct range find_unused(const struct chunks *chunks, const struct late_pools *late, struct range range)
{
	uint64_t start = end_of_nonzero(chunks->graph->heaps->snapshot, range);
	size_t cut = late_first_cut(late, range.end - min_u64(SHORTEST_UNUSED, range.end - range.start));
	start = cut ? max_u64(start, align_up(late->cuts.items[cut - 1] + 1, chunks->graph->word_size)) : start;
	for (size_t i = ranges_index(&chunks->values, start);
	     i < chunks->values.count && chunks->values.items[i].start < range.end; i++)
		start = align_up(chunks->values.items[i].end, chunks->graph->word_size);
	return start + SHORTEST_UNUSED <= range.end ? (struct range){start, range.end} : (struct range){0};
}

static struct late_chunk lay_out(const struct chunks *chunks, const struct chunk *chunk,
                                 const struct late_pools *late)
{
	const struct heaps *heaps = chunks->graph->heaps;
	uint64_t start = chunk_start(chunks, chunk);
	struct late_chunk laid = {.start = start, .end = start + chunk_span(chunks, chunk)};
	if (chunk->record.end)
		laid.record = (struct range){start + chunk->record.start, start + chunk->record.end};
	struct range values = chunk->record.start ? (struct range){start, laid.record.start}
	                                          : (struct range){start + chunk->record.end, laid.end};
	laid.unused = find_unused(chunks, late, values);
	if (heaps_is_mapping(heaps, chunk->object) && laid.unused.end == laid.end) { // the rest is only reserved
		laid.end = min_u64(laid.end, align_up(laid.unused.start + 1, heaps->snapshot->page_size));
		laid.unused.end = laid.end;
	}
	return laid;
}

static uint64_t merit_as_head(const struct chunk *chunk)
{
	return (uint64_t)chunk->table_length << 2 | (uint64_t)!chunk->has_predecessor << 1 | chunk->is_held;
}

/** The chunk that the arena's holder leads to. */
static const struct chunk *find_head(const struct chunk_group *group)
{
	const struct chunk *head = group->chunks[0];
	for (size_t i = 1; i < group->count; i++)
		head = merit_as_head(group->chunks[i]) > merit_as_head(head) ? group->chunks[i] : head;
	return head;
}

// Chunks in a table have no record that could stand for the arena, so it takes the last word of the emptiest.
static uint64_t make_header(struct late_chunk *chunks, size_t count, uint64_t word)
{
	struct late_chunk *best = chunks;
	for (struct late_chunk *chunk = chunks; chunk < chunks + count; chunk++)
		if (chunk->unused.end - chunk->unused.start > best->unused.end - best->unused.start)
			best = chunk;
	if (!best->record.end) {
		best->record = (struct range){align_down(best->end, word) - word, align_down(best->end, word)};
		best->unused.end = best->unused.end ? best->record.start : 0;
	}
	return best->record.start;
}

static void add_arena(const struct chunks *chunks, const struct chunk_group *group, struct late_pools *late)
{
	const struct chunk *head = find_head(group), *described = group_described_chunk(group);
	struct late_arena arena = {.name = described ? described->arena_type : NULL,
	                           .anchor = described ? described->arena_word : head->anchor,
	                           .first_chunk = late->chunks.count,
	                           .chunk_count = group->count,
	                           .is_mapped = heaps_is_mapping(chunks->graph->heaps, head->object)};
	for (size_t i = 0; i < group->count; i++)
		vector_push(&late->chunks, lay_out(chunks, group->chunks[i], late));
	arena.header = head->record.end ? chunk_start(chunks, head) + head->record.start
	                                : make_header(late->chunks.items + arena.first_chunk, group->count,
	                                              chunks->graph->word_size);
	vector_push(&late->arenas, arena);
}

static void set_examined(const struct chunk_group *group, bool is_examined)
{
	for (size_t i = 0; i < group->count; i++)
		group->chunks[i]->is_examined = is_examined;
}

/** Keeps the groups that pass the test, or none if together they are too small to matter. */
static void keep_groups(const struct chunks *chunks, struct chunk_groups *groups,
                        bool (*passes)(const struct chunks *, const struct chunk_group *))
{
	size_t kept = 0;
	uint64_t bytes = 0;
	vector_each(group, &groups->list) {
		bool has_passed = passes(chunks, group);
		set_examined(group, false);
		for (size_t i = 0; has_passed && i < group->count; i++)
			bytes += block_size(chunks->graph->objects, group->chunks[i]->object);
		if (has_passed)
			groups->list.items[kept++] = *group;
	}
	groups->list.count = is_notable_share(chunks->graph->objects, bytes) ? kept : 0;
	vector_each(group, &groups->list)
		set_examined(group, true);
}

static bool examines_any(const struct chunks *chunks)
{
	vector_each(chunk, &chunks->list)
		if (chunk->is_examined)
			return true;
	return false;
}

struct late_pools *pools_find(struct typing *typing, const struct hints *hints)
{
	AUTO(chunks_free) struct chunks chunks = {.graph = typing->graph, .typing = typing};
	AUTO(chunk_groups_free) struct chunk_groups groups = {0};
	if (!chunks_list(&chunks))
		return NULL;
	chunk_groups_find(&chunks, &groups);
	vector_each(chunk, &chunks.list)
		chunk->is_examined = chunk->is_known;
	keep_groups(&chunks, &groups, group_is_promising);
	if (!examines_any(&chunks))
		return NULL;
	chunks_mark_places(&chunks);
	chunks_find_values(&chunks, hints);
	keep_groups(&chunks, &groups, group_is_arena);
	if (!examines_any(&chunks))
		return NULL;
	struct late_pools *late = NEW(struct late_pools);
	vector_each(chunk, &chunks.list)
		if (chunk->is_examined)
			cut_chunk(&chunks, chunk, late);
	vector_each(group, &groups.list)
		add_arena(&chunks, group, late);
	return late;
}
