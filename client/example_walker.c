/*
 * A walker for the pool allocator of testdata/plugin/pool.c, which takes slabs from malloc:
 *
 *     struct slab { struct slab *next; size_t slot_size; size_t used; const char *label; char slots[]; };
 *     struct slab *pool_slabs;
 *
 * `used` has a bit for each slot, so a slab has as many slots as a word has bits.
 */
#include <heapinspect_walker.h>

enum { NEXT, SLOT_SIZE, USED, LABEL, HEADER_WORDS };
enum { MAX_SLOT_SIZE = 1 << 20 };

static bool walk_slab(const struct heapinspect_host *host, struct heapinspect_heap *heap, uint64_t slab)
{
	const uint64_t word = host->word_size, header_size = HEADER_WORDS * word, slot_count = 8 * word;
	uint64_t slot_size = host->read_word(heap, slab + SLOT_SIZE * word);
	uint64_t used = host->read_word(heap, slab + USED * word);
	if (!slot_size || slot_size > MAX_SLOT_SIZE)
		return false;

	/* Without a label, heapinspect finds the type of a slot from the pointers to it. */
	char label[128];
	bool has_label = host->read_string(heap, host->read_word(heap, slab + LABEL * word), label, sizeof label);

	host->add_space(heap, slab, header_size + slot_count * slot_size);
	host->add_block(heap, slab, header_size, "slab header");
	for (uint64_t i = 0; i < slot_count; i++) {
		uint64_t slot = slab + header_size + i * slot_size;
		if (used >> i & 1)
			host->add_block(heap, slot, slot_size, has_label ? label : NULL);
		else
			host->add_free(heap, slot, slot_size);
	}
	return true;
}

static bool walk(const struct heapinspect_host *host, struct heapinspect_heap *heap)
{
	uint64_t list = host->find_symbol(heap, "pool_slabs");
	if (!list)
		return false;
	uint64_t slab = host->read_word(heap, list), landmark = 0;
	for (uint64_t count = 1; slab; count++) {
		if (slab == landmark || !walk_slab(host, heap, slab)) {
			host->report_problem(heap, slab, "the list of slabs is damaged");
			break;
		}
		if (!(count & (count - 1))) /* it moves at each power of two, so any cycle comes back to it */
			landmark = slab;
		slab = host->read_word(heap, slab + NEXT * host->word_size);
	}
	return true;
}

HEAPINSPECT_WALKER("pool", walk, 0);
