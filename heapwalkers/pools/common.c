#include "heapwalkers/pools/common.h"

#include "base/text.h"

enum { LONGEST_NAME = 256, LONGEST_MADE_NAME = 24 };

bool is_in_space(const struct heap *heap, size_t first_heap, uint64_t address)
{
	for (size_t i = first_heap; i < heap->all->list.count; i++)
		if (ranges_find(&heap->all->list.items[i]->spaces, address))
			return true;
	return false;
}

void find_outer_blocks(const struct heap *heap, uint64_t smallest, range_vector *ret)
{
	vector_each(outer, &heap->all->list) {
		const struct blocks *blocks = &(*outer)->blocks;
		blocks_each_of_size(i, blocks, smallest, UINT64_MAX)
			if (!is_in_space(heap, (*outer)->id + 1, block_start(blocks, i)))
				vector_push(ret, (struct range){block_address(blocks, i), block_end(blocks, i)});
	}
}

bool has_library(const struct heap *heap, const char *library, const char *symbol)
{
	struct module *executable = heap->program->executable;
	return program_module_named(heap->program, library) ||
	       (executable && module_find_symbol(executable, symbol));
}

void add_bump_chunk(struct heap *heap, unsigned arena, struct range chunk, struct range used)
{
	heap_add_space(heap, arena, chunk.start, chunk.end);
	heap_add_chunk(heap, used.start, used.end);
	heap_add_free(heap, used.end, chunk.end - used.end, 1);
}

const char *read_pool_name(struct heap *heap, uint64_t address)
{
	char name[LONGEST_NAME];
	if (!address || !program_read_string(heap->program, address, name, sizeof name))
		return NULL;
	size_t length = strlen(name);
	if (!program_module_at(heap->program, address))
		length =
			heap->journal->hides_values ? 0 : min_u64(strcspn(name, ":=0123456789"), LONGEST_MADE_NAME);
	for (size_t i = 0; i < length; i++)
		if (name[i] < ' ' || name[i] > '~')
			return NULL;
	bool is_cut = name[length];
	if (is_cut)
		name[length] = '*';
	return length ? pool_intern_part(&heap->pool, name, length + is_cut) : NULL;
}
