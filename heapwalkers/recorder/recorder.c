// Reads what the recorder kept (client/recorder/format.h), and gives each malloc block its site.
//
// The recorder has no objects. Its memory is claimed here so that it is neither a root nor an unknown mapping.
// Its header is found by a magic number in the library's data, so the library's file is not needed.
#include "client/recorder/format.h"
#include "heap/heaps.h"
#include "heapwalkers/common/search.h"
#include "heapwalkers/recorder/sites.h"

#include "base/text.h"

#include <inttypes.h>

struct recorder {
	struct map shadows; // by region
	uint64_t segments[MAX_SEGMENTS];
};

static bool find_header(const struct snapshot *snapshot, const struct module *module, struct recording *ret)
{
	for (struct word_cursor word = {.snapshot = snapshot, .rest = module_statics(module)};
	     word_cursor_next(&word);)
		if ((uint32_t)word.value == (uint32_t)RECORDING_MAGIC &&
		    snapshot_read(snapshot, word.address, ret, sizeof *ret) && ret->magic == RECORDING_MAGIC)
			return true;
	return false;
}

static bool claim(struct heap *heap, uint64_t start, uint64_t size)
{
	if (start % SMALLEST_PAGE || start + size < start ||
	    !snapshot_is_mapped(heap->snapshot, start, start + size)) {
		journal_problem(heap->journal, PROBLEM_DAMAGED_RECORD, start,
		                "the recorder's table is damaged; sites are missing");
		return false;
	}
	heap_exclude(heap, start, start + size);
	return true;
}

static bool read_tables(struct heap *heap, const struct recording *header)
{
	struct recorder *recorder = heap->state = NEW(struct recorder);
	AUTO_FREE uint64_t *shadows = NEW_ARRAY(uint64_t, REGION_SLOTS);
	if (!snapshot_read(heap->snapshot, header->shadows, shadows, REGION_SLOTS * sizeof *shadows) ||
	    !snapshot_read(heap->snapshot, header->segments, recorder->segments, sizeof recorder->segments))
		return false;
	for (size_t i = 0; i < REGION_SLOTS; i++) {
		uint64_t region;
		if (shadows[i] && claim(heap, shadows[i], SHADOW_BYTES) &&
		    snapshot_read(heap->snapshot, shadows[i], &region, sizeof region))
			map_put(&recorder->shadows, region, shadows[i]);
	}
	for (size_t i = 0; i < MAX_SEGMENTS; i++)
		if (recorder->segments[i] && !claim(heap, recorder->segments[i], SEGMENT_BYTES))
			recorder->segments[i] = 0;
	return true;
}

static bool walk(struct heap *heap)
{
	const struct module *module = program_module_named(heap->program, RECORDER_LIBRARY);
	struct recording header;
	if (!module)
		return false;
	heap_exclude(heap, module->start, module->end);
	bool found = find_header(heap->snapshot, module, &header);
	if (found && header.version != RECORDING_VERSION)
		journal_warn(heap->journal,
		             "the recorder in this process is of version %" PRIu64 ", and this heapinspect reads "
		             "version %d: there are no sites; use the heapinspect that it came with",
		             header.version, RECORDING_VERSION);
	else if (found && !header.shadows)
		journal_warn(heap->journal, "the recorder saw no allocation: either there was none yet, or another "
		                            "malloc comes before it; put it first in LD_PRELOAD");
	else if (!found || !read_tables(heap, &header))
		journal_warn(heap->journal, "the recorder's table is not in the snapshot: there are no sites; "
		                            "take a whole snapshot with --save");
	else if (header.missed)
		journal_warn(heap->journal,
		             "the recorder had no room for %s allocation%s, so some blocks may have no site; "
		             "raise the program's limit on address space, or record a shorter run",
		             human_count(header.missed).text, plural(header.missed));
	return true;
}

static uint32_t entry_of(const struct heap *heap, uint64_t address)
{
	const struct recorder *recorder = heap->state;
	uint64_t shadow = map_get(&recorder->shadows, address >> REGION_BITS);
	uint64_t place = shadow + offsetof(struct shadow, entries) + sizeof(uint32_t) * shadow_index(address);
	uint32_t entry;
	return shadow && snapshot_read(heap->snapshot, place, &entry, sizeof entry) ? entry : 0;
}

static uint32_t site_of_entry(const struct heap *heap, struct site_finder *finder, uint32_t entry)
{
	const struct recorder *recorder = heap->state;
	uint32_t number = entry & ~ENTRY_MARK, segment = number >> SEGMENT_BITS;
	if (segment >= MAX_SEGMENTS || !recorder->segments[segment])
		return 0;
	uint64_t address = recorder->segments[segment] + 8 * low_bits(number, SEGMENT_BITS), returns[STACK_DEPTH];
	struct recorded_stack stack;
	if (!snapshot_read(heap->snapshot, address, &stack, sizeof stack) || stack.depth > STACK_DEPTH ||
	    !snapshot_read(heap->snapshot, address + sizeof stack, returns, stack.depth * sizeof *returns))
		return 0;
	return site_of_stack(finder, returns, stack.depth);
}

static void annotate(struct heap *heap, struct notes *notes)
{
	const struct heaps *heaps = notes->heaps;
	struct site_finder finder = {.program = heap->program, .notes = notes};
	struct map sites = {0}; // by entry, each one higher
	for (uint32_t object = 0; heap->state && object < heaps->objects.count; object++) {
		// The first block of a pool has the address of the malloc block around it, but not its site.
		if (!heaps_heap_of(heaps, object)->walker->is_malloc)
			continue;
		uint32_t entry = entry_of(heap, block_address(&heaps->objects, object));
		if (!(entry & ENTRY_MARK))
			continue;
		if (!map_get(&sites, entry))
			map_put(&sites, entry, (uint64_t)site_of_entry(heap, &finder, entry) + 1);
		uint32_t site = map_get(&sites, entry) - 1;
		if (site)
			notes_set_site(notes, object, site);
	}
	map_free(&sites);
	site_finder_free(&finder);
}

static void destroy(struct heap *heap)
{
	struct recorder *recorder = heap->state;
	if (recorder)
		map_free(&recorder->shadows);
	free(recorder);
}

const struct heap_walker recorder_walker = {
	.name = "recorder",
	.walk = walk,
	.annotate = annotate,
	.destroy = destroy,
};
