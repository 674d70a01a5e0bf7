#include "heap/walker.h"

#include "heap/heaps.h"

unsigned heap_add_arena(struct heap *heap, struct arena arena)
{
	arena.name = pool_intern(&heap->pool, arena.name);
	vector_push(&heap->arenas, arena);
	return heap->arenas.count - 1;
}

void heap_add_space(struct heap *heap, unsigned arena, uint64_t start, uint64_t end)
{
	struct space *last = heap->spaces.count ? vector_last(&heap->spaces) : NULL;
	if (start >= end)
		return;
	if (last && last->end == start && last->arena == arena)
		last->end = end;
	else
		vector_push(&heap->spaces, (struct space){.start = start, .end = end, .arena = arena});
}

void heap_add_free(struct heap *heap, uint64_t start, uint64_t size, uint64_t count)
{
	if (start + size > start)
		vector_push(&heap->free_ranges,
		            (struct free_range){.start = start, .end = start + size, .count = count});
}

void heap_exclude(struct heap *heap, uint64_t start, uint64_t end)
{
	ranges_append(&heap->excluded, start, end);
}

void heap_add_in_transit(struct heap *heap, uint64_t start, uint64_t end)
{
	ranges_append(&heap->in_transit, start, end);
}

void heap_explain_module(struct heap *heap, const struct module *module)
{
	if (module)
		map_put(&heap->all->explained_modules, (uintptr_t)module, true);
}

struct range heap_outer_block(const struct heap *heap, uint64_t address)
{
	for (size_t i = heap->id; i--;) {
		const struct blocks *blocks = &heap->all->list.items[i]->blocks;
		uint32_t block = blocks_search(blocks, address);
		if (block != NO_OBJECT)
			return (struct range){block_start(blocks, block), block_end(blocks, block)};
	}
	return (struct range){0};
}
