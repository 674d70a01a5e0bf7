/* A walker for pool.c that uses the calls which the example does not, and reports four ranges that cannot be. */
#include <heapinspect_walker.h>
#include <stdio.h>

static bool walk(const struct heapinspect_host *host, struct heapinspect_heap *heap)
{
	uint64_t slab = host->read_word(heap, host->find_symbol(heap, "pool_slabs"));
	size_t slot_size = 0;
	char message[100];
	host->read(heap, slab + host->offset_of(heap, "struct slab", "slot_size"), &slot_size, sizeof slot_size);
	snprintf(message, sizeof message, "order %d, slot %zu, unknown %d and %d",
	         (int)host->size_of(heap, "struct order"), slot_size, (int)host->size_of(heap, "struct none"),
	         (int)host->offset_of(heap, "struct order", "none"));
	host->warn(heap, message);
	host->exclude(heap, host->find_symbol(heap, "orders"), host->word_size);

	host->begin_arena(heap, "newest");
	host->add_block(heap, slab, 32, "right");
	host->add_space(heap, slab, 256);
	host->add_space(heap, 4096, 4096);
	host->add_block(heap, slab + 16, 32, "overlapping");
	host->add_block(heap, slab + 65, 8, "odd");
	host->add_block(heap, slab + 128, UINT64_MAX, "endless");
	return true;
}

HEAPINSPECT_WALKER("careless", walk, 0);
