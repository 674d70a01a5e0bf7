/* A walker for regions.c, which uses what version 2 of the interface added. */
#include <heapinspect_walker.h>

enum { NEXT, PARENT, NAME, MEMORY, USED, ATTACHMENT, WORDS };
enum { REGION_SIZE = 64 << 10, MOST_REGIONS = 1000 };

static bool walk(const struct heapinspect_host *host, struct heapinspect_heap *heap)
{
	uint64_t region = host->read_word(heap, host->find_symbol(heap, "regions"));
	for (int count = 0; region && count < MOST_REGIONS; count++) {
		uint64_t words[WORDS];
		char name[64];
		for (uint64_t i = 0; i < WORDS; i++)
			words[i] = host->read_word(heap, region + i * host->word_size);
		bool has_name = host->read_string(heap, words[NAME], name, sizeof name);
		host->begin_pool(heap, has_name ? name : NULL, region, (uint64_t)WORDS * host->word_size,
		                 words[PARENT]);
		if (words[MEMORY]) {
			host->add_space(heap, words[MEMORY], REGION_SIZE);
			host->add_chunk(heap, words[MEMORY], words[USED]);
			host->add_free(heap, words[MEMORY] + words[USED], REGION_SIZE - words[USED]);
		}
		host->set_owner(heap, words[ATTACHMENT], region);
		region = words[NEXT];
	}
	return true;
}

HEAPINSPECT_WALKER("region", walk, 0);
