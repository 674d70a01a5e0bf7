#include "heap/blocks.h"

#include "base/numbers.h"

/** One row of the arrays. */
struct packed_block {
	uint64_t start;
	uint32_t size;
	uint8_t heap, payload_offset;
};

static struct packed_block get(const struct blocks *blocks, size_t index)
{
	return (struct packed_block){.start = blocks->starts[index],
	                             .size = blocks->sizes[index],
	                             .heap = blocks->heaps[index],
	                             .payload_offset =
	                                     blocks->payload_offsets ? blocks->payload_offsets[index] : 0};
}

static inline void put(struct blocks *blocks, size_t index, struct packed_block block)
{
	blocks->starts[index] = block.start;
	blocks->sizes[index] = block.size;
	blocks->heaps[index] = block.heap;
	if (block.payload_offset && !blocks->payload_offsets)
		blocks->payload_offsets = NEW_ARRAY(uint8_t, blocks->capacity);
	if (blocks->payload_offsets)
		blocks->payload_offsets[index] = block.payload_offset;
}

static void reserve(struct blocks *blocks, size_t wanted)
{
	if (wanted <= blocks->capacity)
		return;
	blocks->capacity = max_u64(wanted, 2 * blocks->capacity + 64);
	blocks->starts = reallocate(blocks->starts, blocks->capacity, sizeof *blocks->starts);
	blocks->sizes = reallocate(blocks->sizes, blocks->capacity, sizeof *blocks->sizes);
	blocks->heaps = reallocate(blocks->heaps, blocks->capacity, 1);
	if (blocks->payload_offsets)
		blocks->payload_offsets = reallocate(blocks->payload_offsets, blocks->capacity, 1);
}

static void add_unusual(struct blocks *blocks, const struct block *block)
{
	vector_push(&blocks->unusual, *block);
	map_put(&blocks->unusual_by_start, block->start, blocks->unusual.count);
}

void blocks_add(struct blocks *blocks, const struct block *block)
{
	bool is_unusual = block->size >= UNUSUAL_SIZE || block->size != block->end - block->start;
	if (is_unusual)
		add_unusual(blocks, block);
	if (blocks->count && block->start < blocks->starts[blocks->count - 1])
		blocks->is_unsorted = true;
	reserve(blocks, blocks->count + 1);
	put(blocks, blocks->count++,
	    (struct packed_block){.start = block->start,
	                          .size = is_unusual ? UNUSUAL_SIZE : block->size,
	                          .heap = block->heap,
	                          .payload_offset = block->payload_offset});
}

uint64_t blocks_add_adjacent(struct blocks *blocks, uint8_t heap, uint64_t start, const uint16_t *distances,
                             size_t count, unsigned gap)
{
	if (!count)
		return start;
	blocks->is_unsorted |= blocks->count && start < blocks->starts[blocks->count - 1];
	reserve(blocks, blocks->count + count);
	uint64_t *starts = blocks->starts + blocks->count;
	uint32_t *sizes = blocks->sizes + blocks->count;
	for (size_t i = 0; i < count; start += distances[i++]) {
		starts[i] = start;
		sizes[i] = distances[i] - gap;
	}
	memset(blocks->heaps + blocks->count, heap, count);
	if (blocks->payload_offsets)
		memset(blocks->payload_offsets + blocks->count, 0, count);
	blocks->count += count;
	return start;
}

void blocks_expect(struct blocks *blocks, size_t count)
{
	if (!count)
		return;
	reserve(blocks, blocks->count + count);
	prepare_pages(blocks->starts + blocks->count, count * sizeof *blocks->starts);
	prepare_pages(blocks->sizes + blocks->count, count * sizeof *blocks->sizes);
}

static int compare_starts(const void *left, const void *right)
{
	const struct packed_block *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->size, b->size);
}

void blocks_sort(struct blocks *blocks)
{
	if (!blocks->is_unsorted)
		return;
	AUTO_FREE struct packed_block *rows = NEW_ARRAY(struct packed_block, blocks->count);
	for (size_t i = 0; i < blocks->count; i++)
		rows[i] = get(blocks, i);
	qsort(rows, blocks->count, sizeof *rows, compare_starts);
	for (size_t i = 0; i < blocks->count; i++)
		put(blocks, i, rows[i]);
	blocks->is_unsorted = false;
}

static size_t count_up_to(const struct blocks *blocks, uint64_t address)
{
	size_t low = 0, high = blocks->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (blocks->starts[middle] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t blocks_search(const struct blocks *blocks, uint64_t address)
{
	size_t before = count_up_to(blocks, address);
	return before && address < block_end(blocks, before - 1) ? before - 1 : NO_OBJECT;
}

static void move_rows(struct blocks *blocks, size_t to, size_t from, size_t count)
{
	if (to == from || !count)
		return;
	memmove(blocks->starts + to, blocks->starts + from, count * sizeof *blocks->starts);
	memmove(blocks->sizes + to, blocks->sizes + from, count * sizeof *blocks->sizes);
	memmove(blocks->heaps + to, blocks->heaps + from, count);
	if (blocks->payload_offsets)
		memmove(blocks->payload_offsets + to, blocks->payload_offsets + from, count);
}

void blocks_remove(struct blocks *blocks, const range_vector *ranges)
{
	size_t kept = 0, next = 0;
	vector_each(range, ranges) {
		size_t first = next;
		while (next < blocks->count && block_end(blocks, next) <= range->start)
			next++;
		move_rows(blocks, kept, first, next - first);
		kept += next - first;
		while (next < blocks->count && blocks->starts[next] < range->end)
			next++;
	}
	move_rows(blocks, kept, next, blocks->count - next);
	blocks->count = kept + blocks->count - next;
}

// From the back, so that the larger list is merged in place.
void blocks_merge(struct blocks *blocks, struct blocks *other)
{
	if (other->count > blocks->count) {
		struct blocks smaller = *blocks;
		*blocks = *other;
		*other = smaller;
	}
	vector_each(block, &other->unusual)
		add_unusual(blocks, block);
	reserve(blocks, blocks->count + other->count);
	size_t unmoved = blocks->count;
	blocks->count += other->count;
	for (size_t left = other->count; left; left--) {
		size_t stop = unmoved;
		while (unmoved && blocks->starts[unmoved - 1] > other->starts[left - 1])
			unmoved--;
		move_rows(blocks, unmoved + left, unmoved, stop - unmoved);
		put(blocks, unmoved + left - 1, get(other, left - 1));
	}
	blocks_free(other);
}

size_t blocks_drop_overlaps(struct blocks *blocks, unsigned alignment)
{
	size_t kept = 0;
	uint64_t end = 0;
	for (size_t i = 0; i < blocks->count; i++) {
		if (blocks->starts[i] < end || blocks->starts[i] & (alignment - 1))
			continue;
		end = block_end(blocks, i);
		move_rows(blocks, kept++, i, 1);
	}
	size_t dropped = blocks->count - kept;
	blocks->count = kept;
	return dropped;
}

void blocks_free(struct blocks *blocks)
{
	free(blocks->starts);
	free(blocks->sizes);
	free(blocks->heaps);
	free(blocks->payload_offsets);
	free(blocks->header_sizes);
	vector_free(&blocks->unusual);
	map_free(&blocks->unusual_by_start);
	*blocks = (struct blocks){0};
}
