// The walker for release builds of mimalloc 2.0.5 to 2.4 and 3.1 to 3.4, in 64-bit processes. It needs no symbols,
// and takes the layout from memory: it tries each that it knows, and keeps the one under which the pages add up.
//
// A page holds blocks of one size, and has three lists of free ones: those to hand out, those that its own thread
// freed, and those that others did (pages.c). The versions differ in how pages are found: through aligned segments
// in 2 (segments.c), and through a table in 3 (page_map.c). Both take their memory from large arenas. What is in an
// arena but in no page is free, and counts as far as it is resident. The program may know an aligned block by an
// address inside it (aligned.c).
#include "heapwalkers/mimalloc/mimalloc.h"

enum { LARGEST_SURE_BIN = 64 << 10, LARGEST_ROUNDING = 4 << 20 };

static void add_spaces(struct mimalloc *mimalloc)
{
	struct heap *heap = mimalloc->heap;
	unsigned pages = heap_add_arena(heap, (struct arena){.name = "pages"});
	unsigned metadata = heap_add_arena(heap, (struct arena){.name = "metadata"});
	range_vector taken = {0};
	struct range gap;
	ranges_merge(&mimalloc->held);
	ranges_merge(&mimalloc->metadata);
	ranges_merge(&mimalloc->arenas);
	vector_each(range, &mimalloc->held)
		add_held_space(heap, pages, range->start, range->end);
	vector_each(range, &mimalloc->metadata)
		for (struct range rest = *range; ranges_next_gap(&mimalloc->held, &rest, &gap);)
			add_held_space(heap, metadata, gap.start, gap.end);
	vector_each(space, &heap->spaces)
		vector_push(&taken, (struct range){space->start, space->end});
	ranges_merge(&taken);
	vector_each(arena, &mimalloc->arenas)
		for (struct range rest = *arena; ranges_next_gap(&taken, &rest, &gap);)
			add_idle_space(heap, pages, gap.start, gap.end);
	vector_free(&taken);
}

// A library that serves malloc() itself gets the general warning of an unknown allocator.
static bool is_loaded_beside_malloc(struct program *program)
{
	struct module *module = program_module_named(program, "libmimalloc");
	return module && !module_find_symbol(module, "malloc");
}

static bool walk(struct heap *heap)
{
	struct mimalloc mimalloc = {.heap = heap};
	enum mimalloc_finding finding = MIMALLOC_ABSENT;
	if (heap->snapshot->word_size == 8)
		finding = mimalloc_read_version_3(&mimalloc);
	if (heap->snapshot->word_size == 8 && finding == MIMALLOC_ABSENT)
		finding = mimalloc_read_version_2(&mimalloc);
	if (finding == MIMALLOC_READ) {
		add_library_code(heap, "libmimalloc");
		add_spaces(&mimalloc);
		mimalloc_walk_pages(&mimalloc);
	} else if (finding == MIMALLOC_UNKNOWN || is_loaded_beside_malloc(heap->program)) {
		warn_of_unknown_build(heap, "a 64-bit release build of mimalloc 2.0.5 to 2.4 or 3.1 to 3.4");
	}
	vector_free(&mimalloc.pages);
	vector_free(&mimalloc.held);
	vector_free(&mimalloc.arenas);
	vector_free(&mimalloc.metadata);
	vector_free(&mimalloc.delayed_lists);
	return finding == MIMALLOC_READ;
}

// Small sizes go in steps of 16, and then there are four to each doubling. Large ones are rounded in ways that
// depend on the version, but never by more than this allows.
static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	if (size > LARGEST_SURE_BIN)
		return size - min_u64(size / 4, 2 * (uint64_t)LARGEST_ROUNDING) + 1;
	bool is_class = smallest_request_by_quarters(size + 1, 16) > size; // else the rest of an aligned block
	return is_class ? smallest_request_by_quarters(size, 16) : 1;
}

const struct heap_walker mimalloc_walker = {
	.name = "mimalloc",
	.is_malloc = true,
	.walk = walk,
	.smallest_request = smallest_request,
};
