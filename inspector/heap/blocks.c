#include "heap/blocks.h"

#include "base/numbers.h"

enum { SIZES_AT_ONCE = 16 };

/** One row of the arrays. */
struct row {
	uint64_t start;
	uint16_t size;
	uint8_t heap, payload_offset;
};

static struct row get(const struct blocks *blocks, size_t index)
{
	const struct block_zone *zone = block_zone(blocks, index);
	return (struct row){.start = block_start(blocks, index),
	                    .size = blocks->sizes[index],
	                    .heap = zone->heap,
	                    .payload_offset = zone->payload_offset};
}

static inline uint32_t zone_for(struct blocks *blocks, struct row row)
{
	uint64_t base = row.start & ~(uint64_t)UINT32_MAX, key = base | row.heap << 8 | row.payload_offset;
	uint64_t number = map_get(&blocks->zone_ids, key);
	if (number)
		return number - 1;
	packed_expect(&blocks->zone_of, blocks->zones.count);
	vector_push(&blocks->zones,
	            (struct block_zone){.base = base, .heap = row.heap, .payload_offset = row.payload_offset});
	map_put(&blocks->zone_ids, key, blocks->zones.count);
	return blocks->zones.count - 1;
}

static inline void put(struct blocks *blocks, size_t index, struct row row)
{
	uint32_t zone = zone_for(blocks, row);
	blocks->offsets[index] = (uint32_t)row.start;
	blocks->sizes[index] = row.size;
	packed_set(&blocks->zone_of, index, zone);
}

static void reserve(struct blocks *blocks, size_t wanted)
{
	if (wanted <= blocks->capacity)
		return;
	blocks->capacity = max_u64(wanted, 2 * blocks->capacity + 64);
	blocks->offsets = reallocate(blocks->offsets, blocks->capacity, sizeof *blocks->offsets);
	blocks->sizes = reallocate(blocks->sizes, blocks->capacity, sizeof *blocks->sizes);
	packed_resize(&blocks->zone_of, blocks->capacity);
}

static uint64_t unusual_key(uint64_t start, uint64_t heap)
{
	return start ^ heap << 56;
}

static void add_unusual(struct blocks *blocks, const struct block *block)
{
	vector_push(&blocks->unusual, *block);
	map_put(&blocks->unusual_ids, unusual_key(block->start, block->heap), blocks->unusual.count);
}

const struct block *blocks_unusual(const struct blocks *blocks, size_t index)
{
	uint64_t key = unusual_key(block_start(blocks, index), block_heap(blocks, index));
	return &blocks->unusual.items[map_get(&blocks->unusual_ids, key) - 1];
}

void blocks_add(struct blocks *blocks, const struct block *block)
{
	bool is_unusual = block->size >= UNUSUAL_SIZE || block->size != block->end - block->start;
	if (is_unusual)
		add_unusual(blocks, block);
	if (blocks->count && block->start < block_start(blocks, blocks->count - 1))
		blocks->is_unsorted = true;
	reserve(blocks, blocks->count + 1);
	put(blocks, blocks->count++,
	    (struct row){.start = block->start,
	                 .size = is_unusual ? UNUSUAL_SIZE : block->size,
	                 .heap = block->heap,
	                 .payload_offset = block->payload_offset});
}

uint64_t blocks_add_adjacent(struct blocks *blocks, uint8_t heap, uint64_t start, const uint16_t *distances,
                             size_t count, unsigned gap)
{
	blocks->is_unsorted |= count && blocks->count && start < block_start(blocks, blocks->count - 1);
	reserve(blocks, blocks->count + count);
	for (size_t i = 0; i < count;) {
		uint32_t zone = zone_for(blocks, (struct row){.start = start, .heap = heap});
		uint32_t *offsets = blocks->offsets + blocks->count;
		uint16_t *sizes = blocks->sizes + blocks->count;
		size_t first = i;
		for (uint64_t last = start | UINT32_MAX; i < count && start <= last; start += distances[i++]) {
			*offsets++ = (uint32_t)start;
			*sizes++ = distances[i] - gap;
		}
		packed_fill(&blocks->zone_of, blocks->count, i - first, zone);
		blocks->count += i - first;
	}
	return start;
}

void blocks_expect(struct blocks *blocks, size_t count)
{
	if (!count)
		return;
	reserve(blocks, blocks->count + count);
	prepare_pages(blocks->offsets + blocks->count, count * sizeof *blocks->offsets);
	prepare_pages(blocks->sizes + blocks->count, count * sizeof *blocks->sizes);
}

size_t blocks_next_of_size(const struct blocks *blocks, size_t from, uint64_t least, uint64_t most)
{
	uint16_t lowest = min_u64(least, UNUSUAL_SIZE), breadth = min_u64(most, UNUSUAL_SIZE) - lowest;
	for (; from + SIZES_AT_ONCE <= blocks->count; from += SIZES_AT_ONCE) {
		uint16_t found = 0;
		for (size_t i = 0; i < SIZES_AT_ONCE; i++)
			found |= (uint16_t)(blocks->sizes[from + i] - lowest) <= breadth;
		if (found)
			break;
	}
	while (from < blocks->count && (uint16_t)(blocks->sizes[from] - lowest) > breadth)
		from++;
	return from;
}

static int compare_starts(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->size, b->size);
}

uint32_t blocks_search(const struct blocks *blocks, uint64_t address)
{
	size_t before = first_where(index, 0, blocks->count, block_start(blocks, index) > address);
	return before && address < block_end(blocks, before - 1) ? before - 1 : NO_OBJECT;
}

static void move_rows(struct blocks *blocks, size_t to, size_t from, size_t count)
{
	if (to == from || !count)
		return;
	memmove(blocks->offsets + to, blocks->offsets + from, count * sizeof *blocks->offsets);
	memmove(blocks->sizes + to, blocks->sizes + from, count * sizeof *blocks->sizes);
	packed_move(&blocks->zone_of, to, from, count);
}

void blocks_remove(struct blocks *blocks, const range_vector *ranges)
{
	size_t kept = 0, next = 0;
	vector_each(range, ranges) {
		size_t first = next;
		next = first_where(index, next, blocks->count, block_end(blocks, index) > range->start);
		move_rows(blocks, kept, first, next - first);
		kept += next - first;
		while (next < blocks->count && block_start(blocks, next) < range->end)
			next++;
	}
	move_rows(blocks, kept, next, blocks->count - next);
	blocks->count = kept + blocks->count - next;
}

/** Puts a row before the sorted ones up to *unmoved that start after it, and leaves room for `left` - 1 more. */
static void merge_row(struct blocks *blocks, size_t *unmoved, size_t left, struct row row)
{
	size_t stop = *unmoved;
	// Ever longer steps, and then ever shorter ones: a search of all would be slow for two long lists.
	for (size_t step = 1; step;) {
		bool is_after = step <= *unmoved && block_start(blocks, *unmoved - step) > row.start;
		*unmoved -= is_after ? step : 0;
		step = is_after ? 2 * step : step / 2;
	}
	move_rows(blocks, *unmoved + left, *unmoved, stop - *unmoved);
	put(blocks, *unmoved + left - 1, row);
}

// A walker often finds all but a few blocks in order, so only those after the first that is not are sorted.
void blocks_sort(struct blocks *blocks)
{
	if (!blocks->is_unsorted)
		return;
	size_t sorted = 1;
	while (sorted < blocks->count && block_start(blocks, sorted - 1) < block_start(blocks, sorted))
		sorted++;
	size_t count = blocks->count - min_u64(sorted, blocks->count);
	AUTO_FREE struct row *rows = NEW_ARRAY(struct row, count);
	for (size_t i = 0; i < count; i++)
		rows[i] = get(blocks, sorted + i);
	qsort(rows, count, sizeof *rows, compare_starts);
	for (size_t left = count; left; left--)
		merge_row(blocks, &sorted, left, rows[left - 1]);
	blocks->is_unsorted = false;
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
	for (size_t left = other->count; left; left--)
		merge_row(blocks, &unmoved, left, get(other, left - 1));
	blocks_free(other);
}

static inline bool is_misplaced(const struct blocks *blocks, size_t index, uint64_t earlier_end, unsigned alignment)
{
	return block_start(blocks, index) < earlier_end || block_start(blocks, index) & (alignment - 1);
}

size_t blocks_drop_overlaps(struct blocks *blocks, unsigned alignment)
{
	size_t kept = 0;
	uint64_t end = 0;
	for (size_t i = 0; i < blocks->count; i++) {
		if (is_misplaced(blocks, i, end, alignment))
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
	free(blocks->offsets);
	free(blocks->sizes);
	packed_free(&blocks->zone_of);
	vector_free(&blocks->zones);
	map_free(&blocks->zone_ids);
	free(blocks->header_sizes);
	vector_free(&blocks->unusual);
	map_free(&blocks->unusual_ids);
	*blocks = (struct blocks){0};
}
