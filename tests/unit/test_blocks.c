// The object table and its index, against a plain list that is searched from end to end.
#include "heap/address_index.h"
#include "unit.h"

enum { ROUNDS = 60 };

typedef VECTOR(struct block) block_list;

// Mostly small, now and then enough to end a region of the index or to overflow 32 bits.
static uint64_t random_length(uint64_t *seed)
{
	uint64_t kind = random_below(seed, 100);
	return random_below(seed, kind < 90 ? 100 : kind < 96 ? 5000 : kind < 99 ? 3 << 20 : UINT64_C(1) << 34);
}

static block_list random_list(uint64_t *seed, unsigned word_size)
{
	block_list list = {0};
	uint64_t end = 0x10000;
	for (uint64_t left = random_below(seed, 300); left; left--) {
		uint64_t start = end + (random_below(seed, 2) ? random_length(seed) : 0);
		start = (start + word_size - 1) / word_size * word_size;
		end = start + 1 + random_length(seed);
		uint64_t size = random_below(seed, 50) ? end - start : (end - start) / 2;
		vector_push(&list, (struct block){start, end, size, random_below(seed, 9) ? 0 : 8, left % 3});
	}
	return list;
}

// Each heap's blocks come in its own list and out of order, as they do from walkers.
static struct blocks table_of(const block_list *list)
{
	struct blocks table = {0}, by_heap[3] = {0};
	for (size_t i = 0; i < list->count; i++) {
		const struct block *block = &list->items[i * 307 % list->count];
		blocks_add(&by_heap[block->heap], block);
	}
	for (size_t heap = 0; heap < LENGTH(by_heap); heap++) {
		blocks_sort(&by_heap[heap]);
		blocks_merge(&table, &by_heap[heap]);
	}
	return table;
}

static void assert_same(const struct blocks *table, const block_list *list)
{
	assert_int_equal(table->count, list->count);
	for (size_t i = 0; i < list->count; i++) {
		const struct block *block = &list->items[i];
		assert_int_equal(block_address(table, i), block->start + block->payload_offset);
		assert_int_equal(block_end(table, i), block->end);
		assert_int_equal(block_size(table, i), block->size);
		assert_int_equal(block_heap(table, i), block->heap);
	}
}

static void check_address(const struct address_index *index, const block_list *list, uint64_t address)
{
	uint32_t expected = NO_OBJECT;
	vector_each(block, list)
		if (block->start <= address && address < block->end)
			expected = block - list->items;
	assert_int_equal(address_index_find(index, address), expected);
	assert_int_equal(blocks_search(index->objects, address), expected);
}

static void every_address_finds_its_block(void **state)
{
	uint64_t seed = 0;
	for (int round = 0; round < ROUNDS; round++) {
		unsigned word_size = round % 2 ? 4 : 8;
		block_list list = round ? random_list(&seed, word_size) : (block_list){0};
		struct blocks table = table_of(&list);
		assert_same(&table, &list);
		struct address_index index;
		address_index_build(&index, &table, word_size);
		check_address(&index, &list, 0);
		check_address(&index, &list, UINT64_MAX);
		vector_each(block, &list) {
			uint64_t inside = block->start + random_below(&seed, block->end - block->start);
			uint64_t probes[] = {block->start - 1, block->start, inside, block->end - 1, block->end};
			for (size_t i = 0; i < LENGTH(probes); i++)
				check_address(&index, &list, probes[i]);
		}
		address_index_free(&index);
		blocks_free(&table);
		vector_free(&list);
	}
}

// Enough for several threads to build the index, and across a boundary of 4 GiB.
static void adjacent_blocks_are_found_again(void **state)
{
	enum { COUNT = 300000, GAP = 8, HEAP = 2, LEAST = 400, MOST = 420 };
	uint64_t seed = 0, first = (UINT64_C(1) << 32) - 4096;
	AUTO_FREE uint16_t *distances = NEW_ARRAY(uint16_t, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		distances[i] = 16 * (2 + random_below(&seed, 40));
	AUTO(blocks_free) struct blocks table = {0};
	blocks_add_adjacent(&table, HEAP, first, distances, COUNT, GAP);
	AUTO(address_index_free) struct address_index index;
	address_index_build(&index, &table, 8);
	size_t of_size = blocks_next_of_size(&table, 0, LEAST, MOST);
	for (uint64_t i = 0, start = first; i < COUNT; start += distances[i++]) {
		uint64_t size = distances[i] - GAP;
		assert_true(block_start(&table, i) == start && block_heap(&table, i) == HEAP);
		assert_int_equal(address_index_find(&index, start), i);
		assert_int_equal(address_index_find(&index, start + size - 1), i);
		assert_int_equal(address_index_find(&index, start + size), NO_OBJECT);
		assert_int_equal(of_size == i, size >= LEAST && size <= MOST);
		of_size = of_size == i ? blocks_next_of_size(&table, i + 1, LEAST, MOST) : of_size;
	}
}

static void the_index_refuses_one_misplaced_block_among_many(void **state)
{
	enum { COUNT = 2000, DISTANCE = 48 };
	for (uint64_t odd = 1; odd < COUNT; odd += 51) {
		AUTO(blocks_free) struct blocks table = {0};
		for (uint64_t i = 0; i < COUNT; i++) {
			uint64_t start = 4096 + i * DISTANCE - (i != odd ? 0 : odd % 2 ? 16 : 4);
			blocks_add(&table, &(struct block){.start = start, .end = start + 40, .size = 40});
		}
		AUTO(address_index_free) struct address_index index;
		assert_false(address_index_build(&index, &table, 8));
		assert_int_equal(blocks_drop_overlaps(&table, 8), 1);
		assert_true(address_index_build(&index, &table, 8));
	}
}

// As when a pool takes over a large block of malloc's.
static void a_removed_large_block_leaves_no_trace(void **state)
{
	struct block outer = {.start = 4096, .end = 204096, .size = 200000},
		     inner = {.start = 4096, .end = 104096, .size = 100000, .heap = 1};
	struct blocks table = {0}, other = {0};
	blocks_add(&other, &outer);
	blocks_remove(&other, &(range_vector){.items = &(struct range){outer.start, outer.end}, .count = 1});
	blocks_add(&table, &inner);
	blocks_merge(&table, &other);
	assert_same(&table, &(block_list){.items = &inner, .count = 1});
	blocks_free(&table);
}

static void removal_drops_exactly_the_blocks_that_overlap(void **state)
{
	uint64_t seed = 0;
	for (int round = 0; round < ROUNDS; round++) {
		block_list list = random_list(&seed, 8), kept = {0};
		range_vector claims = {0};
		vector_each(block, &list) {
			uint64_t start = random_below(&seed, 2) ? block->end : block->start + 1;
			if (!random_below(&seed, 10))
				vector_push(&claims, (struct range){start, start + 1 + random_below(&seed, 200)});
		}
		vector_each(block, &list) {
			bool overlaps = false;
			vector_each(claim, &claims)
				overlaps |= claim->start < block->end && block->start < claim->end;
			if (!overlaps)
				vector_push(&kept, *block);
		}
		struct blocks table = table_of(&list);
		ranges_merge(&claims);
		blocks_remove(&table, &claims);
		assert_same(&table, &kept);
		blocks_free(&table);
		vector_free(&claims);
		vector_free(&kept);
		vector_free(&list);
	}
}

static void overlapping_and_misaligned_blocks_are_dropped(void **state)
{
	struct block given[] = {{16, 48, 32}, {40, 56, 16}, {48, 64, 16}, {65, 70, 5}};
	struct block sound[] = {given[0], given[2]};
	struct blocks table = table_of(&(block_list){.items = given, .count = LENGTH(given)});
	assert_int_equal(blocks_drop_overlaps(&table, 8), 2);
	assert_same(&table, &(block_list){.items = sound, .count = LENGTH(sound)});
	blocks_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_address_finds_its_block),
		cmocka_unit_test(adjacent_blocks_are_found_again),
		cmocka_unit_test(the_index_refuses_one_misplaced_block_among_many),
		cmocka_unit_test(a_removed_large_block_leaves_no_trace),
		cmocka_unit_test(removal_drops_exactly_the_blocks_that_overlap),
		cmocka_unit_test(overlapping_and_misaligned_blocks_are_dropped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
