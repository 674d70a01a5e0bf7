// Most words are no pointers, and where an object ends cannot be predicted. So memory is read a page at a time with
// no regard to objects, and without a branch. Only the words that are in the heaps' range are then given their
// holders. Those wait until there are enough to look their targets up together, which lets us prefetch.
#include "scan/sieve.h"

#include "scan/scan.h"

enum { WINDOW = 4096, MOST_WORDS = WINDOW / sizeof(uint32_t), MAX_WAITING = 1 << 11, LOOK_AHEAD = 32 };

struct candidate {
	uint64_t value;
	uint32_t holder, slot;
};

struct sieve {
	struct graph *graph;
	const struct heaps *heaps;
	struct range hull;       // of all objects and spaces
	struct range modules;    // likewise
	struct range no_modules; // the gap between modules that a first word last pointed into
	bool has_collected_heap;

	pointer_vector *found;
	const struct index_region *region; // the last that a word pointed into
	struct candidate waiting[MAX_WAITING + MOST_WORDS];
	const struct index_region *regions[MAX_WAITING + MOST_WORDS + LOOK_AHEAD]; // that they point into
	size_t waiting_count;
};

static struct range hull_of(struct range a, struct range b)
{
	return b.end ? (struct range){min_u64(a.start, b.start), max_u64(a.end, b.end)} : a;
}

struct sieve *sieve_new(struct graph *graph)
{
	const struct heaps *heaps = graph->heaps;
	struct sieve *sieve = NEW(struct sieve);
	sieve->graph = graph;
	sieve->heaps = heaps;
	sieve->region = heaps->index.regions.items;
	sieve->hull = (struct range){heaps->index.lowest, heaps->index.lowest + heaps->index.breadth};
	if (heaps->spaces.count)
		sieve->hull = hull_of(sieve->hull, (struct range){heaps->spaces.items[0].start,
		                                                  vector_last(&heaps->spaces)->end});
	if (heaps->program->modules.count)
		sieve->modules = (struct range){heaps->program->modules.items[0].start,
		                                vector_last(&heaps->program->modules)->end};
	sieve->has_collected_heap = heaps->notes.is_collected;
	vector_each(heap, &heaps->list)
		sieve->has_collected_heap |= (*heap)->walker->is_collected;
	return sieve;
}

static void note_stray(struct sieve *sieve, const struct candidate *candidate)
{
	if (!(candidate->value & (2 * sieve->graph->word_size - 1)) &&
	    ranges_find(&sieve->heaps->spaces, candidate->value))
		bitmap_set(sieve->graph->has_stray_word, candidate->holder);
}

static void find_regions(struct sieve *sieve)
{
	const struct index_region *last = sieve->region;
	size_t count = sieve->waiting_count;
	for (size_t i = 0; i < count; i++) {
		uint64_t value = sieve->waiting[i].value;
		const struct index_region *region = value - last->start < last->end - last->start
		                                            ? last
		                                            : ranges_find(&sieve->heaps->index.regions, value);
		sieve->regions[i] = region;
		last = region ? region : last;
	}
	sieve->region = last;
	memset((void *)(sieve->regions + count), 0, LOOK_AHEAD * sizeof(void *));
}

static void look_up_waiting(struct sieve *sieve)
{
	const struct heaps *heaps = sieve->heaps;
	const struct address_index index = heaps->index; // a copy, which stays in registers
	size_t count = sieve->waiting_count;
	uint32_t *counts = sieve->graph->first;
	find_regions(sieve);
	struct pointer *into = vector_reserve(sieve->found, sieve->found->count + count) + sieve->found->count;
	for (size_t i = 0; i < count; i++) {
		const struct candidate *next = &sieve->waiting[i];
		const struct index_region *region = sieve->regions[i], *later = sieve->regions[i + LOOK_AHEAD];
		if (later && later->cells)
			address_index_prefetch(&index, later, next[LOOK_AHEAD].value);
		bool is_start = false;
		uint32_t target =
			region ? address_index_find_in(&index, region, next->value, &is_start) : NO_OBJECT;
		if (target == NO_OBJECT) {
			note_stray(sieve, next);
			continue;
		}
		if (target == next->holder || (sieve->has_collected_heap && heaps_is_collected(heaps, target)))
			continue;
		// In one piece: setting a member afterwards makes gcc go through memory, at twice the time.
		*into++ = (struct pointer){.target = target,
		                           .slot = next->slot,
		                           .link = scan_link(heaps, next->value, target, is_start),
		                           .is_start = is_start};
		counts[next->holder]++;
	}
	sieve->found->count = into - sieve->found->items;
	sieve->waiting_count = 0;
}

static void check_first_word(struct sieve *sieve, uint32_t object, uint64_t value)
{
	const struct program *program = sieve->heaps->program;
	size_t next = ranges_index(&program->modules, value);
	if (next < program->modules.count && program->modules.items[next].start <= value)
		bitmap_set(sieve->graph->begins_in_module, object);
	else if (next && next < program->modules.count)
		sieve->no_modules =
			(struct range){program->modules.items[next - 1].end, program->modules.items[next].start};
}

/** Gives the offsets of the words whose values are in the range, and returns how many they are. */
static inline __attribute__((always_inline)) size_t sift(struct extent window, unsigned word_size,
                                                         struct range wanted, uint16_t ret[MOST_WORDS])
{
	size_t count = 0, at = 0, size = window.end - window.start;
	for (; at + CACHE_LINE <= size; at += CACHE_LINE) {
		__builtin_prefetch((const void *)((uintptr_t)window.bytes + at + WINDOW));
#pragma GCC unroll 16
		for (size_t word = 0; word < CACHE_LINE; word += word_size) {
			ret[count] = at + word;
			count += range_holds(wanted, load_number(window.bytes + at + word, word_size));
		}
	}
	for (; at + word_size <= size; at += word_size) {
		ret[count] = at;
		count += range_holds(wanted, load_number(window.bytes + at, word_size));
	}
	return count;
}

static inline __attribute__((always_inline)) void read_window(struct sieve *sieve, struct index_region region,
                                                              struct extent window, unsigned word_size)
{
	const struct address_index index = sieve->heaps->index;
	const uint64_t *is_precise = sieve->heaps->notes.is_precise;
	const struct range hull = sieve->hull, modules = sieve->modules;
	uint16_t offsets[MOST_WORDS];
	size_t count = sift(window, word_size, hull_of(hull, modules), offsets);
	struct candidate *into = sieve->waiting + sieve->waiting_count;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = window.start + offsets[i],
			 value = load_number(window.bytes + offsets[i], word_size);
		bool is_first;
		uint32_t holder = address_index_last_in(&index, &region, address, &is_first);
		uint64_t depth = address_index_depth(&index, &region, holder, address);
		if (depth + word_size > block_span(index.objects, holder) ||
		    (is_precise && bitmap_get(is_precise, holder)))
			continue;
		if (!range_holds(sieve->no_modules, value) && range_holds(modules, value) && !depth)
			check_first_word(sieve, holder, value);
		*into = (struct candidate){
			.value = value, .holder = holder, .slot = min_u64(depth / word_size, LAST_SLOT)};
		into += range_holds(hull, value);
	}
	sieve->waiting_count = into - sieve->waiting;
	if (sieve->waiting_count >= MAX_WAITING)
		look_up_waiting(sieve);
}

/** The first word from that address on that is in an object which needs scanning. At most `rest.end`. */
static uint64_t next_to_scan(const struct sieve *sieve, const struct index_region *region, struct range rest)
{
	const struct heaps *heaps = sieve->heaps;
	bool is_start;
	uint64_t address = align_up(rest.start, sieve->graph->word_size);
	if (address < rest.start || address >= rest.end)
		return rest.end;
	uint32_t object = address_index_last_in(&heaps->index, region, address, &is_start);
	for (object += address >= block_end(&heaps->objects, object);
	     object < heaps->objects.count && block_start(&heaps->objects, object) < rest.end; object++)
		if (!heaps->notes.is_precise || !bitmap_get(heaps->notes.is_precise, object))
			return max_u64(address, block_start(&heaps->objects, object));
	return rest.end;
}

static void read_stored(struct sieve *sieve, const struct index_region *region, struct extent stored)
{
	for (struct range rest = {stored.start, stored.end};
	     (rest.start = next_to_scan(sieve, region, rest)) < rest.end;) {
		struct extent window = {.start = rest.start,
		                        .end = rest.start +
		                               min_u64(WINDOW - rest.start % WINDOW, rest.end - rest.start),
		                        .bytes = stored.bytes + (rest.start - stored.start)};
		if (sieve->graph->word_size == 8)
			read_window(sieve, *region, window, 8);
		else
			read_window(sieve, *region, window, 4);
		rest.start = window.end;
	}
}

void sieve_objects(struct sieve *sieve, struct range objects, pointer_vector *ret)
{
	const struct heaps *heaps = sieve->heaps;
	uint64_t start = block_start(&heaps->objects, objects.start),
		 end = block_end(&heaps->objects, objects.end - 1);
	sieve->found = ret;
	for (size_t i = ranges_index(&heaps->index.regions, start);
	     i < heaps->index.regions.count && heaps->index.regions.items[i].start < end; i++) {
		const struct index_region *region = &heaps->index.regions.items[i];
		struct range rest = {max_u64(start, region->start), min_u64(end, region->end)};
		for (struct extent stored; snapshot_next_stored(heaps->snapshot, &rest, &stored);)
			read_stored(sieve, region, stored);
	}
	look_up_waiting(sieve);
}
