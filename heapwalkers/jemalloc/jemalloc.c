// The walker for jemalloc 5.0 to 5.3 in 64-bit processes. It needs no symbols, so it also finds a copy that is
// linked in, under whatever prefix.
//
// jemalloc keeps its records apart from the program's memory, in base blocks, which we know by their headers. Each
// extent has a record there, and so do extents that are no more; the live ones are those that the tree from
// addresses to records points at. Its leaves lie in the base blocks too, so one pass over those finds all extents
// (extents.c). A slab's record has a bitmap of its free blocks, but a block in a thread's cache is marked as used
// there, so the caches are read last (caches.c).
#include "heapwalkers/jemalloc/jemalloc.h"

enum { BITMAP_OFFSET = 64, FREE_COUNT_BITS = 10 };

/** Gives a row of `heaps` to each arena that has an extent. */
static void add_arenas(struct jemalloc *jemalloc, unsigned ret[NO_ARENA])
{
	struct heap *heap = jemalloc->heap;
	bool is_used[NO_ARENA] = {0};
	vector_each(extent, &jemalloc->extents)
		is_used[extent->arena] = true;
	for (unsigned number = 0; number < NO_ARENA; number++)
		if (is_used[number])
			ret[number] = heap_add_arena(
				heap, (struct arena){.name = pool_format(&heap->pool, "arena %u", number),
			                             .can_trim = true});
}

static void add_spaces(struct jemalloc *jemalloc)
{
	struct heap *heap = jemalloc->heap;
	unsigned rows[NO_ARENA] = {0};
	add_arenas(jemalloc, rows);
	vector_each(extent, &jemalloc->extents) {
		unsigned row = rows[extent->arena];
		if (extent->state == EXTENT_RETAINED) {
			add_idle_space(heap, row, extent->start, extent->end);
			continue;
		}
		add_held_space(heap, row, extent->start, extent->end);
		if (!extent->class_size) {
			heap_add_free(heap, extent->start, extent->end - extent->start, 1);
			ranges_append(&heap->trimmable, extent->start, extent->end);
		}
	}
	vector_each(arena, &heap->arenas)
		arena->is_returned = !arena->system_bytes;
	unsigned metadata = heap_add_arena(heap, (struct arena){.name = "metadata"});
	vector_each(block, &jemalloc->base_blocks)
		add_held_space(heap, metadata, block->start, block->end);
}

// A large extent may have a page to spare, within which its block is shifted. Until 5.3.1 the class gives the
// block's size. Since then the class is rounded up, and only a shifted block shows that there are spare pages.
static uint64_t hidden_padding(const struct jemalloc *jemalloc)
{
	vector_each(extent, &jemalloc->extents)
		if (extent->address != extent->start && extent->end - extent->start <= extent->class_size)
			return jemalloc->page_size;
	return 0;
}

static void add_slabs(struct jemalloc *jemalloc)
{
	uint64_t padding = hidden_padding(jemalloc);
	vector_each(extent, &jemalloc->extents) {
		uint64_t bytes = extent->end - extent->start, size = extent->class_size;
		size_t number = extent - jemalloc->extents.items;
		if (size && extent->is_slab)
			slabs_add(&jemalloc->slabs, extent->start, size, bytes / size, number);
		else if (size)
			slabs_add(&jemalloc->slabs, extent->address, min_u64(size, bytes - padding), 1, number);
	}
	slabs_seal(&jemalloc->slabs);
}

static void read_bitmap(struct jemalloc *jemalloc, const struct slab *slab)
{
	const struct jemalloc_extent *extent = &jemalloc->extents.items[slab->record];
	uint64_t count = extent->is_slab ? slab_count(slab) : 0, found = 0;
	for (uint64_t first = 0; first < count; first += 64) {
		uint64_t bits = snapshot_word(jemalloc->heap->snapshot, extent->record + BITMAP_OFFSET + first / 8);
		for (bits = low_bits(bits, count - first); bits; bits &= bits - 1, found++)
			slabs_mark_free_in(&jemalloc->slabs, slab, first + __builtin_ctzll(bits));
	}
	if (is_held(&jemalloc->slabs.held, extent->record, extent->record + BITMAP_OFFSET + 1))
		slabs_mark_in_transit(&jemalloc->slabs, slab);
	if (count)
		slabs_check_count(&jemalloc->slabs, slab, extent->record, low_bits(found, FREE_COUNT_BITS),
		                  extent->free_count);
}

// A copy that serves malloc() itself gets the general warning of an unknown allocator.
static bool has_prefixed_copy(struct program *program)
{
	struct module *module = program->executable;
	return module && (module_find_symbol(module, "je_mallctl") || module_find_symbol(module, "_rjem_mallctl"));
}

static bool walk(struct heap *heap)
{
	struct jemalloc jemalloc = {.heap = heap, .slabs = {.heap = heap}};
	bool found = heap->snapshot->word_size == 8 && jemalloc_find_base_blocks(&jemalloc);
	if (found) {
		add_library_code(heap, "libjemalloc");
		jemalloc_find_extents(&jemalloc);
		add_spaces(&jemalloc);
		add_slabs(&jemalloc);
		vector_each(slab, &jemalloc.slabs.list)
			read_bitmap(&jemalloc, slab);
		jemalloc_withdraw_cached(&jemalloc);
		slabs_finish(&jemalloc.slabs);
		heap->state =
			pool_copy(&heap->pool, &jemalloc.base_blocks.items[0].build, sizeof(struct jemalloc_build));
	} else if (has_prefixed_copy(heap->program)) {
		warn_of_unknown_build(heap, "a 64-bit jemalloc 5.1 to 5.3");
	}
	vector_free(&jemalloc.base_blocks);
	vector_free(&jemalloc.extents);
	vector_free(&jemalloc.other_pointers);
	return found;
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	const struct jemalloc_build *build = heap->state;
	return smallest_request_by_quarters(size, build->quantum);
}

const struct heap_walker jemalloc_walker = {
	.name = "jemalloc",
	.is_malloc = true,
	.walk = walk,
	.smallest_request = smallest_request,
};
