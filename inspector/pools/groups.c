// An arena must be able to free its chunks, so it keeps them in one of few ways:
//   - a chain, with a link in a record at the start or the end of each chunk;
//   - a table, in which pointers to their starts follow one another;
//   - a list or a table of small records, each of which points at the start of one.
// Chunks that are joined in any of these ways are merged into one group, by union and find.
#include "pools/groups.h"

#include "pools/described.h"

enum {
	LONGEST_RECORD = 6, // words
	LONGEST_TABLE_ENTRY = 4,
	LARGEST_SEPARATE_RECORD = 128, // bytes
	SMALLEST_IN_TABLE = 1000,
	MOST_GROWTH = 4, // from one chunk to the next
};

#define IN_TRAILER UINT64_MAX

struct edge {
	struct chunk *from, *to;
	uint64_t offset, depth; // of the link in `from`, and of where it points in `to`
	uint64_t field;         // the same for links that are the same member of their records; or IN_TRAILER
};

typedef VECTOR(struct edge) edge_vector;

static uint32_t find_group(struct chunks *chunks, const struct chunk *chunk)
{
	struct chunk *list = chunks->list.items;
	uint32_t at = chunk - list;
	while (list[at].group != at)
		at = list[at].group = list[list[at].group].group;
	return at;
}

static void join(struct chunks *chunks, const struct chunk *a, const struct chunk *b)
{
	uint32_t first = find_group(chunks, a), second = find_group(chunks, b);
	chunks->list.items[max_u64(first, second)].group = min_u64(first, second);
}

static struct chunk *unknown_chunk(const struct chunks *chunks, uint32_t node)
{
	struct chunk *chunk = chunk_of(chunks, node);
	return chunk && !chunk->is_known ? chunk : NULL;
}

/** The offset from which on a record at the chunk's end may lie, wherever the end of the request was. */
static uint64_t trailer_offset(const struct chunks *chunks, const struct chunk *chunk)
{
	uint64_t least = heaps_smallest_request(chunks->graph->heaps, chunk->object);
	uint64_t offset = least - min_u64(least, (uint64_t)LONGEST_RECORD * chunks->graph->word_size);
	return max_u64(offset, chunk_span(chunks, chunk) / 2);
}

static void find_links(const struct chunks *chunks, struct chunk *chunk, edge_vector *ret)
{
	const struct graph *graph = chunks->graph;
	const struct pointer *first = graph->pointers.items + graph->first[chunk->object];
	const struct pointer *end = graph->pointers.items + graph->first[chunk->object + 1];
	size_t count = ret->count;
	for (const struct pointer *pointer = first; pointer < end && pointer->slot < LONGEST_RECORD; pointer++) {
		struct chunk *next = unknown_chunk(chunks, pointer->target);
		uint64_t offset = pointer_offset(graph, pointer);
		uint64_t depth = next ? pointer_depth(graph, chunk->object, pointer) : 0;
		if (next && depth <= offset && depth % graph->word_size == 0)
			vector_push(ret, (struct edge){.from = chunk,
			                               .to = next,
			                               .offset = offset,
			                               .depth = depth,
			                               .field = offset});
	}
	if (ret->count > count)
		return;
	uint64_t trailer = first < end ? trailer_offset(chunks, chunk) : 0;
	for (const struct pointer *pointer = end; pointer-- > first && pointer_offset(graph, pointer) >= trailer;) {
		struct chunk *next = unknown_chunk(chunks, pointer->target);
		uint64_t depth = next ? pointer_depth(graph, chunk->object, pointer) : 0;
		if (next && depth >= trailer_offset(chunks, next) && depth % graph->word_size == 0) {
			vector_push(ret, (struct edge){.from = chunk,
			                               .to = next,
			                               .offset = pointer_offset(graph, pointer),
			                               .depth = depth,
			                               .field = IN_TRAILER});
			return;
		}
	}
}

static void widen_record(struct chunk *chunk, uint64_t offset, uint64_t word)
{
	struct range record = chunk->record.end ? chunk->record : (struct range){offset, offset};
	record = (struct range){min_u64(record.start, offset), max_u64(record.end, offset + word)};
	if (record.end <= LONGEST_RECORD * word)
		record.start = 0;
	if (record.end - record.start <= LONGEST_RECORD * word)
		chunk->record = record;
}

static bool are_alike(const struct chunks *chunks, const struct edge *edge)
{
	uint64_t from = chunk_span(chunks, edge->from), to = chunk_span(chunks, edge->to);
	return max_u64(from, to) / MOST_GROWTH < min_u64(from, to);
}

/** Whether the chain goes on from where the link leads, or ends there. */
static bool continues(const struct chunks *chunks, const struct edge *edge, const struct map *departures)
{
	return edge->field == IN_TRAILER || map_get(departures, hash_pair(edge->to->object, edge->field)) ||
	       !graph_pointer_at(chunks->graph, edge->to->object, edge->offset) ||
	       !chunk_of(chunks, graph_pointer_at(chunks->graph, edge->to->object, edge->offset)->target);
}

// In a chain only one link of a field leads to each chunk, unlike the pointers back to the arena. And a struct that
// begins with the chain's head looks like its first chunk, but for its size.
static void find_edges(struct chunks *chunks, edge_vector *edges)
{
	vector_each(chunk, &chunks->list)
		if (!chunk->is_known)
			find_links(chunks, chunk, edges);
	AUTO_MAP arrivals = {0};
	AUTO_MAP departures = {0};
	vector_each(edge, edges) {
		uint64_t key = hash_pair(edge->to->object, edge->field);
		map_put(&arrivals, key, map_get(&arrivals, key) + 1);
		map_claim(&departures, hash_pair(edge->from->object, edge->field));
	}
	size_t kept = 0;
	vector_each(edge, edges) {
		bool is_first = !map_get(&arrivals, hash_pair(edge->from->object, edge->field));
		if (map_get(&arrivals, hash_pair(edge->to->object, edge->field)) > 1 ||
		    (is_first && !are_alike(chunks, edge)) || !continues(chunks, edge, &departures))
			continue;
		edge->from->is_linked = edge->to->is_linked = true;
		edges->items[kept++] = *edge;
	}
	edges->count = kept;
}

// The first value of a chunk may point at the first of another. So a link counts for nothing in a table, and in a
// chain it is part of the record only if most chunks have it.
static void join_chains(struct chunks *chunks, edge_vector *edges)
{
	size_t kept = 0;
	vector_each(edge, edges) {
		if (!edge->from->is_linked || !edge->to->is_linked)
			continue;
		join(chunks, edge->from, edge->to);
		edges->items[kept++] = *edge;
	}
	edges->count = kept;
	AUTO_FREE uint32_t *most = NEW_ARRAY(uint32_t, chunks->list.count); // by group: the links of any one field
	AUTO_MAP counts = {0};                                              // by group and field
	vector_each(edge, edges) {
		uint32_t group = find_group(chunks, edge->from);
		uint64_t key = hash_pair(group, edge->field);
		map_put(&counts, key, map_get(&counts, key) + 1);
		most[group] = max_u64(most[group], map_get(&counts, key));
	}
	uint64_t word = chunks->graph->word_size;
	vector_each(edge, edges) {
		uint32_t group = find_group(chunks, edge->from);
		if (map_get(&counts, hash_pair(group, edge->field)) <= most[group] / 2)
			continue;
		edge->to->has_predecessor = true;
		widen_record(edge->from, edge->offset, word);
		widen_record(edge->to, edge->depth, word);
		// Only the arena's own pointer tells where the record at the end of its first chunk begins.
		if (edge->field == IN_TRAILER && edge->from->last_entry % word == 0)
			widen_record(edge->from, edge->from->last_entry, word);
	}
}

static struct chunk *chunk_at_start(const struct chunks *chunks, const struct pointer *pointer)
{
	struct chunk *chunk = pointer->is_start ? unknown_chunk(chunks, pointer->target) : NULL;
	return chunk && chunk_span(chunks, chunk) >= SMALLEST_IN_TABLE ? chunk : NULL;
}

/** The small objects that point at the start of a chunk. */
struct records {
	uint64_t *is_record; // a bitmap of the objects
	struct map chunks;   // by object
};

static struct chunk *chunk_behind(const struct records *records, const struct pointer *pointer)
{
	return bitmap_get(records->is_record, pointer->target) ? map_get_pointer(&records->chunks, pointer->target)
	                                                       : NULL;
}

static void survey_pointers(struct chunks *chunks, struct records *records, struct arena_types *types)
{
	const struct graph *graph = chunks->graph;
	for (uint32_t node = 0; node < graph->node_count; node++) {
		pointers_each(pointer, graph, node) {
			struct chunk *chunk = unknown_chunk(chunks, pointer->target);
			if (!chunk || pointer->is_precise)
				continue;
			chunk->inner_pointers += !pointer->is_start;
			chunk->is_held |= pointer->is_start && !chunk_of(chunks, node);
			if (chunk->is_linked && !pointer->is_start && !chunk_of(chunks, node))
				chunk->last_entry = max_u64(chunk->last_entry, pointer_depth(graph, node, pointer));
			bool is_guessed = chunk_of(chunks, node) &&
			                  typing_label(chunks->typing, node)->evidence < EVIDENCE_DECLARED;
			const char *type =
				chunk->arena_type || is_guessed ? NULL : arena_type_around(types, node, pointer);
			if (type) {
				chunk->arena_type = type;
				chunk->arena_word = graph_start(graph, node) + pointer_offset(graph, pointer);
			}
			if (node < graph->object_count && graph->objects->sizes[node] <= LARGEST_SEPARATE_RECORD &&
			    chunk_at_start(chunks, pointer) && !chunk->is_linked &&
			    bitmap_claim(records->is_record, node))
				map_put_pointer(&records->chunks, node, chunk);
		}
	}
}

/** Pointers that follow one another, and lead to chunks. */
struct chunk_table {
	VECTOR(struct chunk *) chunks;
	uint64_t address;
	uint32_t last_slot;
	size_t linked_count;
	bool is_indirect;
};

// A table of the heads of chains is one of arenas.
static void end_table(struct chunks *chunks, struct chunk_table *table)
{
	size_t count = table->chunks.count;
	struct chunk *head = count ? table->chunks.items[0] : NULL;
	if (2 * table->linked_count < count && (count > 1 || !table->is_indirect)) {
		vector_each(chunk, &table->chunks) {
			join(chunks, head, *chunk);
			(*chunk)->is_linked = false;
		}
		if (count > head->table_length) {
			head->anchor = table->address;
			head->table_length = count;
			head->is_indirect = table->is_indirect;
		}
	}
	table->chunks.count = table->linked_count = 0;
}

static void find_tables(struct chunks *chunks, const struct records *records)
{
	const struct graph *graph = chunks->graph;
	struct chunk_table table = {0};
	for (uint32_t node = 0; node < graph->node_count; node++) {
		const struct root *root = graph_root(graph, node);
		if (root && (root->rank == RANK_RAW || !root->address))
			continue;
		pointers_each(pointer, graph, node) {
			struct chunk *direct = chunk_at_start(chunks, pointer),
				     *chunk = direct ? direct : chunk_behind(records, pointer);
			if (!chunk || pointer->is_precise || pointer->link == LINK_STALE)
				continue;
			if (pointer->slot - table.last_slot > LONGEST_TABLE_ENTRY || table.is_indirect != !direct)
				end_table(chunks, &table);
			if (!table.chunks.count)
				table.address = graph_start(graph, node) + pointer_offset(graph, pointer);
			vector_push(&table.chunks, chunk);
			table.last_slot = pointer->slot;
			table.linked_count += chunk->is_linked;
			table.is_indirect = !direct;
		}
		if (table.chunks.count)
			end_table(chunks, &table);
	}
	vector_free(&table.chunks);
}

static void find_record_lists(struct chunks *chunks, const struct records *records)
{
	const struct graph *graph = chunks->graph;
	bitmap_each(record, records->is_record, graph->object_count) {
		pointers_each(pointer, graph, record) {
			struct chunk *next = chunk_behind(records, pointer);
			if (!next ||
			    block_span(graph->objects, pointer->target) != block_span(graph->objects, record))
				continue;
			join(chunks, map_get_pointer(&records->chunks, record), next);
			next->has_predecessor = next->is_indirect = true;
		}
	}
}

static void collect(struct chunks *chunks, struct chunk_groups *ret)
{
	AUTO_FREE size_t *places = NEW_ARRAY(size_t, chunks->list.count); // by group: first its count
	vector_each(chunk, &chunks->list) {
		chunk->group = find_group(chunks, chunk);
		places[chunk->group] += !chunk->is_known;
	}
	ret->members = (struct chunk **)NEW_ARRAY(struct chunk *, chunks->list.count);
	for (size_t i = 0, next = 0; i < chunks->list.count; i++) {
		size_t count = places[i];
		if (count)
			vector_push(&ret->list,
			            (struct chunk_group){.chunks = ret->members + next, .count = count});
		places[i] = next;
		next += count;
	}
	vector_each(chunk, &chunks->list)
		if (!chunk->is_known)
			ret->members[places[chunk->group]++] = chunk;
}

void chunk_groups_find(struct chunks *chunks, struct chunk_groups *ret)
{
	const struct graph *graph = chunks->graph;
	edge_vector edges = {0};
	find_edges(chunks, &edges);
	struct records records = {.is_record = bitmap_new(graph->object_count)};
	struct arena_types types = {.typing = chunks->typing};
	survey_pointers(chunks, &records, &types);
	find_tables(chunks, &records);
	join_chains(chunks, &edges);
	find_record_lists(chunks, &records);
	collect(chunks, ret);
	vector_free(&edges);
	map_free(&types.by_field);
	map_free(&records.chunks);
	free(records.is_record);
}

void chunk_groups_free(struct chunk_groups *groups)
{
	vector_free(&groups->list);
	free((void *)groups->members);
}
