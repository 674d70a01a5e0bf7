// Which blocks belong to the Python heap: all of pymalloc's, and those of malloc's that are objects or their parts.
#include "heapwalkers/python/python.h"

/** How far into its block a part can begin: attribute values follow a record of their order. */
enum { MAX_PART_OFFSET = 80 };

static void take_over(struct python *python, struct range block, uint8_t payload_offset)
{
	heap_add_space(python->heap, python->malloc_arena, block.start, block.end);
	heap_add_block(python->heap, block.start, block.end - block.start, payload_offset);
}

static void claim_parts(struct python *python, const struct instance *instance)
{
	python_find_runs(python, instance, true);
	vector_each(run, &python->runs) {
		if (!run->part || run->part == PART_FOREIGN_DATA || run->part == PART_BORROWED ||
		    ranges_find(&python->arenas, run->block))
			continue;
		struct range block = heap_outer_block(python->heap, run->block);
		if (block.end && run->block - block.start <= MAX_PART_OFFSET &&
		    map_claim(&python->claimed, block.start))
			take_over(python, block, 0);
	}
}

void python_add_block(struct python *python, uint64_t start, uint64_t end)
{
	struct instance instance;
	bool is_object = python_recognize(python, start, end, &instance);
	heap_add_block(python->heap, start, end - start, is_object ? instance.address - start : 0);
	if (is_object)
		claim_parts(python, &instance);
}

void python_claim_large_objects(struct python *python)
{
	vector_each(outer, &python->heap->all->list) {
		const struct blocks *blocks = &(*outer)->blocks;
		for (size_t i = 0; i < blocks->count; i++) {
			struct range block = {block_start(blocks, i), block_end(blocks, i)};
			struct instance instance;
			if (!python_recognize(python, block.start, block.end, &instance) ||
			    !map_claim(&python->claimed, block.start))
				continue;
			take_over(python, block, instance.address - block.start);
			claim_parts(python, &instance);
		}
	}
}
