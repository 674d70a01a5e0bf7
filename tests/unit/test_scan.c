// The scan against a look at each word of each block, on a heap of random blocks and gaps that are full of
// pointers.
#include "child.h"
#include "scan/graph.h"

enum { WORDS = 1 << 19, WORD = sizeof(uintptr_t) }; // enough blocks for several batches

static uintptr_t *memory;
static range_vector blocks;

static void build_heap(void)
{
	uint64_t seed = 0;
	memory = NEW_ARRAY(uintptr_t, WORDS);
	for (size_t i = 0; i < WORDS; i++) {
		uintptr_t address = (uintptr_t)(memory + random_below(&seed, WORDS));
		uintptr_t values[] = {0, i, address, address + 3, (uintptr_t)&memory};
		memory[i] = values[random_below(&seed, LENGTH(values))];
	}
	for (uint64_t at = (uintptr_t)memory;;) {
		at += WORD * random_below(&seed, random_below(&seed, 500) ? 3 : 3000);
		uint64_t size = 1 + random_below(&seed, random_below(&seed, 2000) ? 100 : 100000);
		if (at + size > (uintptr_t)(memory + WORDS))
			return;
		vector_push(&blocks, (struct range){at, at + size});
		at = align_up(at + size, WORD);
	}
}

static bool walk(struct heap *heap)
{
	unsigned arena = heap_add_arena(heap, (struct arena){.name = "arena"});
	heap_add_space(heap, arena, (uintptr_t)memory, (uintptr_t)(memory + WORDS));
	vector_each(block, &blocks)
		heap_add_block(heap, block->start, block->end - block->start, 0);
	return true;
}

static void check_block(const struct graph *graph, const struct range *block)
{
	uint32_t object = heaps_object_at(graph->heaps, block->start), count = 0;
	const uintptr_t *words = (const uintptr_t *)block->start;
	size_t length = (block->end - block->start) / WORD;
	for (size_t slot = 0; slot < length; slot++) {
		const struct range *target = ranges_find(&blocks, words[slot]);
		if (!target || target == block)
			continue;
		const struct pointer *pointer = &graph->pointers.items[graph->first[object] + count++];
		assert_int_equal(pointer->slot, slot);
		assert_int_equal(block_start(graph->objects, pointer->target), target->start);
		assert_int_equal(pointer->is_start, words[slot] == target->start);
	}
	assert_int_equal(graph->first[object + 1] - graph->first[object], count);
	assert_int_equal(bitmap_get(graph->begins_in_module, object), length && words[0] == (uintptr_t)&memory);
}

static void each_word_that_leads_to_another_block_is_a_pointer(void **state)
{
	static const struct heap_walker walker = {.name = "test", .is_malloc = true, .walk = walk};
	struct child target;
	struct heaps *heaps;
	struct graph *graph;
	build_heap();
	child_inspect(&target, child_wait);
	assert_no_error(heaps_walk(target.program, (const struct heap_walker *const[]){&walker, NULL}, &heaps));
	assert_no_error(graph_scan(heaps, &graph));
	vector_each(block, &blocks)
		check_block(graph, block);
	graph_destroy(graph);
	heaps_destroy(heaps);
	child_free(&target);
	vector_free(&blocks);
	free(memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_word_that_leads_to_another_block_is_a_pointer)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
