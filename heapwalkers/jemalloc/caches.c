// Thread caches. A cache is an array of bins, one for each size; each bin has a stack of free blocks, and the
// stacks follow each other in one allocation. We know the array by that. A thread keeps it among its thread-locals,
// and one that the program made with tcache.create is pointed at from a base block.
#include "heapwalkers/jemalloc/jemalloc.h"

#include "heap/areas.h"

enum { BIN_SIZE = 24, FEWEST_BINS = 4, MOST_BINS = 256, LARGEST_STACK = 1 << 16, LEAST_THREAD_DATA = 1024 };

/** Of the addresses that one leaf of the tree covers. As a rule it is 1 GiB. */
enum { LEAST_LEAF_SPAN = 1 << 27 };

/** A stack grows down from its end. */
struct stack {
	uint64_t start; // 0 if the bin does not say
	uint64_t top, end;
};

// Since 5.3 a bin has its top, and only the low 16 bits of its bounds.
static bool read_packed_bin(const uint8_t *bin, struct stack *ret)
{
	uint64_t top = load_number(bin, 8);
	uint16_t empty = top - load_number(bin + 18, 2), filled = load_number(bin + 20, 2) - top;
	*ret = (struct stack){.start = top - empty, .top = top, .end = top + filled};
	return top > LARGEST_STACK && (top | empty | filled) % 8 == 0 && ret->start < ret->end;
}

// Before, it had a low-water mark, a count and its end.
static bool read_counted_bin(const uint8_t *bin, struct stack *ret)
{
	int64_t low_water = sign_extend(load_number(bin, 4), 32), count = (int64_t)load_number(bin + 4, 4);
	uint64_t end = load_number(bin + 16, 8);
	*ret = (struct stack){.start = 0, .top = end - 8 * count, .end = end};
	return end > LARGEST_STACK && end % 8 == 0 && count < LARGEST_STACK / 8 && low_water >= -1 &&
	       low_water <= count + 1;
}

static bool follows(const struct stack *stack, const struct stack *previous)
{
	if (stack->start)
		return stack->start == previous->end;
	return stack->top >= previous->end && stack->end > previous->end &&
	       stack->end - previous->end < LARGEST_STACK;
}

static size_t read_bins(const struct snapshot *snapshot, uint64_t address,
                        bool (*read_bin)(const uint8_t *, struct stack *), struct stack *ret)
{
	size_t count = 0;
	for (uint8_t bin[BIN_SIZE]; count < MOST_BINS; count++)
		if (!snapshot_read(snapshot, address + count * BIN_SIZE, bin, sizeof bin) ||
		    !read_bin(bin, &ret[count]) || (count && !follows(&ret[count], &ret[count - 1])))
			break;
	return count;
}

// A thread that is emptying a bin frees the blocks first, and another may have taken them since. One that is
// filling a bin moves its top last.
static void withdraw_bin(struct jemalloc *jemalloc, uint64_t bin, const struct stack *stack, uint64_t start)
{
	struct heap *heap = jemalloc->heap;
	bool is_changing = is_held(&jemalloc->slabs.held, bin, bin + 1) ||
	                   is_held(&jemalloc->slabs.held, start + 1, stack->end + 1);
	for (uint64_t at = is_changing && stack->top == stack->end ? start : stack->top; at < stack->end; at += 8) {
		uint64_t block = snapshot_word(heap->snapshot, at);
		if (is_changing)
			heap_add_in_transit(heap, block, block + 1);
		else
			slabs_mark_free(&jemalloc->slabs, block);
	}
}

/** Returns the size of the array of bins at the address; 0 if there is none. */
static uint64_t try_cache(struct jemalloc *jemalloc, uint64_t address, bool may_have_ended)
{
	const struct snapshot *snapshot = jemalloc->heap->snapshot;
	struct stack stacks[MOST_BINS];
	size_t count = read_bins(snapshot, address, read_packed_bin, stacks);
	if (count < FEWEST_BINS) {
		count = read_bins(snapshot, address, read_counted_bin, stacks);
		// This form is loose, so we also ask that the stacks lie in one large block.
		const struct slab *slab = count ? ranges_find(&jemalloc->slabs.list, stacks[0].end - 1) : NULL;
		if (count < FEWEST_BINS || !slab || slab_count(slab) != 1 || stacks[count - 1].end > slab->end)
			return 0;
	}
	bool is_empty = true;
	for (size_t i = 0; i < count; i++) {
		uint64_t start = stacks[i].start
		                         ?: i ? stacks[i - 1].end
		                              : align_down(stacks[0].end - 1, SMALLEST_PAGE);
		withdraw_bin(jemalloc, address + i * BIN_SIZE, &stacks[i], start);
		is_empty &= stacks[i].top == stacks[i].end;
	}
	// A thread that ends empties its bins, and frees the stacks. The bins stay.
	if (!is_empty || !may_have_ended)
		slabs_mark_internal(&jemalloc->slabs, stacks[0].end - 1);
	return count * BIN_SIZE;
}

static void search_range(struct jemalloc *jemalloc, struct range range, bool may_have_ended)
{
	for (struct extent stored; snapshot_next_stored(jemalloc->heap->snapshot, &range, &stored);)
		for (uint64_t at = align_up(stored.start, 8); at < stored.end;)
			at += max_u64(try_cache(jemalloc, at, may_have_ended), 8);
}

// A thread also caches leaves of the tree, each after the first address that it covers. That is a key, and does
// not keep the block that happens to lie there.
static void exclude_leaf_keys(struct jemalloc *jemalloc, struct range range)
{
	const struct snapshot *snapshot = jemalloc->heap->snapshot;
	for (struct extent stored; snapshot_next_stored(snapshot, &range, &stored);) {
		for (uint64_t at = align_up(stored.start, 8); at < stored.end; at += 8) {
			uint64_t key = snapshot_word(snapshot, at);
			if (key && key % LEAST_LEAF_SPAN == 0 &&
			    ranges_find(&jemalloc->base_blocks, snapshot_word(snapshot, at + 8)))
				heap_exclude(jemalloc->heap, at, at + 8);
		}
	}
}

static void search_thread(struct jemalloc *jemalloc, const struct thread *thread)
{
	struct program *program = jemalloc->heap->program;
	bool may_have_ended = !thread->tid || thread_is_at_work(program->snapshot, thread);
	vector_each(module, &program->modules) {
		struct range block = program_tls_block(program, module, thread);
		if (block.end - block.start < LEAST_THREAD_DATA)
			continue;
		search_range(jemalloc, block, may_have_ended);
		exclude_leaf_keys(jemalloc, block);
	}
}

// In a forked child the parent's other threads are gone, but their caches are not.
static void search_thread_locals(struct jemalloc *jemalloc)
{
	const struct snapshot *snapshot = jemalloc->heap->snapshot;
	AUTO_MAP searched = {0};
	vector_each(thread, &snapshot->threads) {
		map_put(&searched, thread->thread_pointer, true);
		search_thread(jemalloc, thread);
	}
	range_vector extents = {0};
	vector_each(extent, &jemalloc->extents)
		ranges_append(&extents, extent->start, extent->end);
	u64_vector pointers = {0};
	find_thread_pointers(snapshot, &extents, &pointers);
	vector_each(pointer, &pointers)
		if (!map_get(&searched, *pointer))
			search_thread(jemalloc, &(struct thread){.thread_pointer = *pointer});
	vector_free(&pointers);
	vector_free(&extents);
}

// The bins come after one word since 5.3, and after two before. Then the large sizes had an array of their own.
static void search_explicit_caches(struct jemalloc *jemalloc)
{
	vector_each(pointer, &jemalloc->other_pointers) {
		const struct slab *slab = ranges_find(&jemalloc->slabs.list, *pointer);
		if (!slab || slab_count(slab) != 1 || try_cache(jemalloc, *pointer + 8, false))
			continue;
		if (try_cache(jemalloc, *pointer + 16, false))
			search_range(jemalloc, (struct range){*pointer, *pointer + (uint64_t)MOST_BINS * BIN_SIZE},
			             false);
	}
}

void jemalloc_withdraw_cached(struct jemalloc *jemalloc)
{
	search_thread_locals(jemalloc);
	search_explicit_caches(jemalloc);
}
