// The walker for LuaJIT's own allocator on 64-bit machines, a cut-down dlmalloc. The walker for Lua then takes over
// the blocks that are Lua's objects, which leaves the compiler's buffers here.
//
// Each Lua state has an arena, which is a list of mapped segments. A segment is tiled with chunks, each with its
// size and two flags in its second word. The first chunk of the first segment is the arena's own record, so we find
// that at the start of a page. A large block is a mapping of its own, which no list knows: we find it by its head
// and the fence behind it.
#include "heap/heaps.h"
#include "heapwalkers/common/reading.h"
#include "heapwalkers/common/search.h"

enum { CHUNK_HEAD = 8, CHUNK_DATA = 16, SMALLEST_CHUNK = 32 };
enum { PREVIOUS_IN_USE = 1, IN_USE = 2, FLAGS = 3, FENCE = 8 | FLAGS };
enum { DIRECT_MARK = 1, DIRECT_FOOT = 32 };
enum { ARENA_TOP = 32, ARENA_SEGMENT = 840, SMALLEST_ARENA = 872, LARGEST_ARENA = 880 };
enum { SEGMENT_BASE = 0, SEGMENT_SIZE = 8, SEGMENT_NEXT = 16 };

static void walk_segment(struct heap *heap, struct reader *reader, struct range segment, uint64_t top)
{
	for (uint64_t chunk = segment.start; segment.end - chunk >= SMALLEST_CHUNK;) {
		uint64_t head = read_u64(reader, chunk + CHUNK_HEAD), size = head & ~(uint64_t)FLAGS;
		if (head == FENCE)
			return;
		bool is_too_small = size < CHUNK_DATA && chunk != top; // which can be used up to its last word
		if (is_too_small || size % 8 || size > segment.end - chunk - CHUNK_HEAD) {
			journal_problem(heap->journal, PROBLEM_DAMAGED_HEADER, chunk + CHUNK_HEAD,
			                "a chunk of LuaJIT's allocator has an impossible size");
			heap->journal->was_bad_moment = true;
			return;
		}
		if (head & IN_USE)
			heap_add_block(heap, chunk + CHUNK_DATA, size - CHUNK_HEAD, 0);
		else
			heap_add_free(heap, chunk + CHUNK_HEAD, size, 1);
		if (chunk == top)
			return;
		chunk += size;
	}
}

/** Appends the segments of the arena whose record would be on that page. False if it is not there. */
static bool list_segments(struct reader *reader, uint64_t page, range_vector *ret)
{
	struct loop_guard guard = {0};
	bool holds_itself = false;
	uint64_t record = page + CHUNK_DATA + ARENA_SEGMENT;
	for (; record && !loop_guard_trips(&guard, record); record = read_u64(reader, record + SEGMENT_NEXT)) {
		uint64_t base = read_u64(reader, record + SEGMENT_BASE),
			 size = read_u64(reader, record + SEGMENT_SIZE);
		if ((base | size) % SMALLEST_PAGE || !is_mapped_array(reader->snapshot, base, size, 1))
			break;
		holds_itself |= range_holds(*vector_push(ret, (struct range){base, base + size}), page);
	}
	ranges_make_disjoint(ret);
	return holds_itself;
}

static void walk_arena(struct heap *heap, struct reader *reader, uint64_t page, struct map *walked)
{
	range_vector segments = {0};
	if (list_segments(reader, page, &segments)) {
		if (!heap->arenas.count)
			heap_add_arena(heap, (struct arena){.name = "segments"});
		vector_each(segment, &segments) {
			if (!map_claim(walked, segment->start))
				continue;
			heap_add_space(heap, 0, segment->start, segment->end);
			walk_segment(heap, reader, *segment, read_u64(reader, page + CHUNK_DATA + ARENA_TOP));
		}
	}
	vector_free(&segments);
}

static bool is_direct(struct reader *reader, uint64_t page, uint64_t head)
{
	uint64_t size = head & ~(uint64_t)FLAGS;
	return (head & FLAGS) == IN_USE && (size + DIRECT_FOOT) % SMALLEST_PAGE == 0 &&
	       read_u64(reader, page) == DIRECT_MARK && read_u64(reader, page + size + CHUNK_HEAD) == FENCE &&
	       is_mapped_array(reader->snapshot, page, size + DIRECT_FOOT, 1);
}

static bool walk(struct heap *heap)
{
	if (heap->snapshot->word_size != 8)
		return false;
	struct reader reader = {.snapshot = heap->snapshot};
	range_vector unclaimed = {0}, direct = {0};
	AUTO_MAP walked = {0};
	find_unclaimed_memory(heap, &unclaimed);
	vector_each(rest, &unclaimed) {
		for (uint64_t page; next_aligned_address(heap->snapshot, rest, SMALLEST_PAGE, &page);) {
			uint64_t head = read_u64(&reader, page + CHUNK_HEAD), size = head & ~(uint64_t)FLAGS;
			if (head & IN_USE && size >= SMALLEST_ARENA && size <= LARGEST_ARENA)
				walk_arena(heap, &reader, page, &walked);
			else if (is_direct(&reader, page, head))
				vector_push(&direct, (struct range){page, page + size + DIRECT_FOOT});
		}
	}
	if (heap->arenas.count && direct.count) {
		unsigned arena = heap_add_arena(heap, (struct arena){.name = "large blocks"});
		vector_each(range, &direct) {
			heap_add_space(heap, arena, range->start, range->end);
			heap_add_block(heap, range->start + CHUNK_DATA,
			               range->end - range->start - CHUNK_DATA - DIRECT_FOOT, 0);
		}
	}
	vector_free(&unclaimed);
	vector_free(&direct);
	return heap->arenas.count;
}

// The compiler keeps biased pointers to its buffers, which lie outside them. Without a root they would seem leaked.
static void annotate(struct heap *heap, struct notes *notes)
{
	uint32_t type = notes_type(notes, "LuaJIT buffer");
	uint32_t root = notes_add_root(
		notes, (struct root){.name = "LuaJIT allocator", .kind = ROOT_RUNTIME, .rank = RANK_RAW});
	for (uint32_t object = 0; object < heap->all->objects.count; object++) {
		if (block_heap(&heap->all->objects, object) != heap->id)
			continue;
		notes_set_type(notes, object, type);
		notes_set_precise(notes, object);
		notes_add_root_reference(notes, root, NULL, object);
	}
}

const struct heap_walker luajit_walker = {.name = "luajit", .walk = walk, .annotate = annotate};
