// The calls that a plug-in makes, in terms of our own walker interface. What it reports is gathered first and
// checked afterwards, so that it may report in any order, and a mistake of its own becomes a row of `problems`.
#include "heap/heaps.h"
#include "heap/pools.h"
#include "heapwalkers/plugin/plugin.h"

#include "base/text.h"

enum range_kind { RANGE_BLOCK, RANGE_FREE, RANGE_CHUNK, RANGE_POOL_RECORD };

struct reported {
	uint64_t start, end;
	const char *type;
	enum range_kind kind;
};

struct heapinspect_heap {
	struct heap *heap;
	VECTOR(struct reported) reported;
	size_t rejected;
	uint64_t first_rejected;
};

static bool read_bytes(struct heapinspect_heap *state, uint64_t address, void *ret, size_t size)
{
	return program_read(state->heap->program, address, ret, size);
}

static uint64_t read_word(struct heapinspect_heap *state, uint64_t address)
{
	return program_word(state->heap->program, address);
}

static bool read_string(struct heapinspect_heap *state, uint64_t address, char *ret, size_t size)
{
	return size && program_read_string(state->heap->program, address, ret, size);
}

static uint64_t find_symbol(struct heapinspect_heap *state, const char *name)
{
	return program_find_symbol(state->heap->program, name);
}

static int64_t size_of(struct heapinspect_heap *state, const char *name)
{
	const struct type *type = types_find(&state->heap->program->types, name);
	return type && type->kind != TYPE_OPAQUE ? (int64_t)type->size : -1;
}

static int64_t offset_of(struct heapinspect_heap *state, const char *name, const char *member_name)
{
	struct type_table *types = &state->heap->program->types;
	struct type *type = types_find(types, name);
	struct member member;
	return type && type_find_member(types, type, member_name, &member) ? (int64_t)member.offset : -1;
}

static void begin_arena(struct heapinspect_heap *state, const char *name)
{
	heap_add_arena(state->heap, (struct arena){.name = name ? name : "main"});
}

static void reject(struct heapinspect_heap *state, uint64_t address)
{
	if (!state->rejected++)
		state->first_rejected = address;
}

static void add_space(struct heapinspect_heap *state, uint64_t start, uint64_t size)
{
	struct heap *heap = state->heap;
	if (start + size < start || !snapshot_is_mapped(heap->snapshot, start, start + size)) {
		reject(state, start);
		return;
	}
	if (!heap->arenas.count)
		begin_arena(state, NULL);
	heap_add_space(heap, heap->arenas.count - 1, start, start + size);
}

static void add_block(struct heapinspect_heap *state, uint64_t start, uint64_t size, const char *type)
{
	const char *name = type && type[0] ? pool_intern(&state->heap->pool, type) : NULL;
	vector_push(&state->reported, (struct reported){.start = start, .end = start + size, .type = name});
}

static void add_free(struct heapinspect_heap *state, uint64_t start, uint64_t size)
{
	vector_push(&state->reported, (struct reported){.start = start, .end = start + size, .kind = RANGE_FREE});
}

// A pool whose record is wrong still has its row, so that its spaces do not go to the pool before it.
static void begin_pool(struct heapinspect_heap *state, const char *name, uint64_t address, uint64_t size,
                       uint64_t parent)
{
	struct heap *heap = state->heap;
	struct range record = {address, address + size};
	name = heap->journal->hides_values ? NULL : name;
	if (record.end <= address || address % heap->snapshot->word_size ||
	    !snapshot_is_mapped(heap->snapshot, address, record.end)) {
		reject(state, address);
		begin_arena(state, name);
		return;
	}
	heap_add_pool(heap, (struct memory_pool){
				    .kind = heap->walker->name, .name = name, .header = record, .parent = parent});
	vector_push(&state->reported,
	            (struct reported){.start = address, .end = record.end, .kind = RANGE_POOL_RECORD});
}

static void add_chunk(struct heapinspect_heap *state, uint64_t start, uint64_t size)
{
	if (size)
		vector_push(&state->reported,
		            (struct reported){.start = start, .end = start + size, .kind = RANGE_CHUNK});
}

static void set_owner(struct heapinspect_heap *state, uint64_t block, uint64_t owner)
{
	heap_set_owner(state->heap, block, owner);
}

static void exclude(struct heapinspect_heap *state, uint64_t start, uint64_t size)
{
	heap_exclude(state->heap, start, start + size);
}

static void warn(struct heapinspect_heap *state, const char *message)
{
	journal_warn(state->heap->journal, "%s: %s", state->heap->walker->name, message);
}

static void report_problem(struct heapinspect_heap *state, uint64_t address, const char *detail)
{
	journal_problem(state->heap->journal, PROBLEM_DAMAGED_RECORD, address, "%s: %s", state->heap->walker->name,
	                detail);
}

static void accept_reported(struct heapinspect_heap *state)
{
	struct heap *heap = state->heap;
	range_vector spaces = {0};
	ranges_make_disjoint(&heap->spaces);
	vector_each(space, &heap->spaces)
		ranges_append(&spaces, space->start, space->end);
	ranges_sort(&state->reported);
	uint64_t previous_end = 0;
	vector_each(item, &state->reported) {
		const struct range *space = ranges_find(&spaces, item->start);
		bool is_in_space = (space && item->end <= space->end) || item->kind == RANGE_POOL_RECORD;
		if (!is_in_space || item->end <= item->start || item->start < previous_end ||
		    (item->kind == RANGE_BLOCK && item->start % heap->snapshot->word_size)) {
			reject(state, item->start);
			item->type = NULL;
			continue;
		}
		previous_end = item->end;
		if (item->kind == RANGE_FREE)
			heap_add_free(heap, item->start, item->end - item->start, 1);
		else if (item->kind == RANGE_CHUNK)
			heap_add_chunk(heap, item->start, item->end);
		else if (item->kind == RANGE_BLOCK)
			heap_add_block(heap, item->start, item->end - item->start, 0);
	}
	vector_free(&spaces);
}

static bool walk(struct heap *heap)
{
	const struct heapinspect_host host = {
		.size = sizeof host,
		.word_size = heap->snapshot->word_size,
		.read = read_bytes,
		.read_word = read_word,
		.read_string = read_string,
		.find_symbol = find_symbol,
		.size_of = size_of,
		.offset_of = offset_of,
		.begin_arena = begin_arena,
		.add_space = add_space,
		.add_block = add_block,
		.add_free = add_free,
		.exclude = exclude,
		.warn = warn,
		.report_problem = report_problem,
		.begin_pool = begin_pool,
		.add_chunk = add_chunk,
		.set_owner = set_owner,
	};
	struct heapinspect_heap *state = heap->state = NEW(struct heapinspect_heap);
	state->heap = heap;
	if (!((const struct plugin *)heap->walker)->definition->walk(&host, state)) {
		journal_warn(heap->journal,
		             "the walker %s did not find its heap; check that the program uses it, and "
		             "has the symbols that the walker needs",
		             heap->walker->name);
		return false;
	}
	accept_reported(state);
	if (state->rejected)
		journal_problem(
			heap->journal, PROBLEM_MISPLACED_BLOCK, state->first_rejected,
			"%s: %zu range%s left out: a space must be mapped, and a block must lie in a space, "
			"start on a word and overlap no other",
			heap->walker->name, state->rejected, plural(state->rejected));
	return true;
}

// A name that DWARF knows is more than a label: the block's fields then type what they point at.
static uint32_t note_type(struct heap *heap, struct notes *notes, const char *name)
{
	uint32_t number = notes_type(notes, name);
	struct type *type = types_find(&heap->program->types, name);
	if (type && type->kind == TYPE_STRUCT)
		notes_add_type_part(notes, number, 0, type);
	return number;
}

static void annotate(struct heap *heap, struct notes *notes)
{
	struct heapinspect_heap *state = heap->state;
	struct map numbers = {0}; // by name
	vector_each(item, &state->reported) {
		uint32_t object = item->type ? heaps_object_at(notes->heaps, item->start) : NO_OBJECT;
		if (object == NO_OBJECT || heaps_heap_of(notes->heaps, object) != heap)
			continue;
		if (!map_get(&numbers, (uintptr_t)item->type))
			map_put(&numbers, (uintptr_t)item->type, note_type(heap, notes, item->type));
		notes_set_type(notes, object, map_get(&numbers, (uintptr_t)item->type));
	}
	map_free(&numbers);
	vector_free(&state->reported);
}

static void destroy(struct heap *heap)
{
	struct heapinspect_heap *state = heap->state;
	vector_free(&state->reported);
	free(state);
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	return heap->pools && heap->pools->chunks.count ? chunk_smallest_request(heap, size) : size;
}

struct heap_walker plugin_adapt(const struct heapinspect_walker *definition)
{
	return (struct heap_walker){
		.name = definition->name,
		.is_malloc = definition->flags & HEAPINSPECT_SERVES_MALLOC,
		.walk = walk,
		.annotate = annotate,
		.destroy = destroy,
		.smallest_request = smallest_request,
	};
}
