// Finding the arenas without symbols. An arena has 127 bins, each a ring of free chunks whose head poses as a
// chunk. An empty bin points at itself twice, which nothing else in the C library's data does a hundred times in a
// row.
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"

#include <inttypes.h>

enum { BIN_COUNT = 127, BIN_MAP_BYTES = 16, MAX_ARENAS = 1 << 14, DAMAGED_BINS_ALLOWED = 16 };

/** How much of a mapping is searched, where nothing says that it is a module's. */
enum { LARGEST_DATA = 16 << 20 };

static bool is_sound_bin(struct glibc *glibc, uint64_t bin)
{
	uint64_t word = glibc->word, head = bin - 2 * word;
	uint64_t first = glibc_word(glibc, bin), last = glibc_word(glibc, bin + word);
	if (first == head || last == head)
		return first == last;
	if (!first || !last || (first + glibc->header_size) % (2 * word))
		return false;
	return glibc_is_lost(glibc, first) ||
	       (glibc_word(glibc, first + 3 * word) == head && glibc_word(glibc, last + 2 * word) == head);
}

static uint64_t next_field(const struct glibc *glibc, uint64_t top_field)
{
	return top_field + (2 + 2 * BIN_COUNT) * glibc->word + BIN_MAP_BYTES;
}

static bool has_bins(struct glibc *glibc, uint64_t top_field)
{
	// The last bin is never used, and what follows it is no bin: that tells the true start from its neighbours.
	uint64_t bins = top_field + 2 * glibc->word, pair = 2 * glibc->word, last = bins + (BIN_COUNT - 1) * pair;
	if (glibc_word(glibc, last) != last - pair || is_sound_bin(glibc, last + pair))
		return false;
	unsigned damaged = 0;
	for (uint64_t bin = bins; bin <= last && damaged <= DAMAGED_BINS_ALLOWED; bin += pair)
		damaged += !is_sound_bin(glibc, bin);
	return damaged <= DAMAGED_BINS_ALLOWED;
}

static bool learn_top_offset_from(struct glibc *glibc, uint64_t arena)
{
	static const uint8_t offsets[] = {96, 88, 8, 56, 52, 48};
	for (size_t i = 0; i < LENGTH(offsets); i++) {
		glibc->top_offset = offsets[i];
		if (has_bins(glibc, arena + offsets[i]))
			return true;
	}
	return false;
}

// `next` points at the start of an arena. It is this one's, or that of one whose bins show where `top` is.
static void learn_top_offset(struct glibc *glibc, uint64_t top_field)
{
	if (!learn_top_offset_from(glibc, glibc_word(glibc, next_field(glibc, top_field))))
		glibc->top_offset = glibc->word == 8 ? 96 : 56; // it is lost or damaged; this is 2.27 to 2.42
}

// Before the first malloc the bins are zero, and only `next` is set: to the arena itself.
static bool is_unused_arena(struct glibc *glibc, uint64_t top_field)
{
	uint64_t next = next_field(glibc, top_field);
	glibc->top_offset = top_field - glibc_word(glibc, next);
	if (glibc->top_offset < 48 || glibc->top_offset > 96)
		return false;
	for (uint64_t at = top_field; at < next; at += glibc->word)
		if (glibc_word(glibc, at))
			return false;
	return true;
}

static uint64_t search_data(struct glibc *glibc)
{
	uint64_t unused = 0, unused_top_offset = 0;
	vector_each(range, &glibc->data) {
		struct range rest = *range;
		for (uint64_t at; glibc_next_word(glibc, &rest, &at);) {
			if (has_bins(glibc, at)) {
				learn_top_offset(glibc, at);
				return at - glibc->top_offset;
			}
			if (!unused && is_unused_arena(glibc, at)) {
				unused_top_offset = glibc->top_offset;
				unused = at - unused_top_offset;
			}
		}
	}
	glibc->top_offset = unused_top_offset;
	return unused;
}

/** Since 2.17 at the latest the arena has an initialiser, and is not in .bss. */
enum part { INITIALISED, ZEROED };

// In a static program the C library's variables come after the program's own.
static uint64_t search_module(struct glibc *glibc, struct module *module, enum part part)
{
	glibc->module = module;
	glibc->data.count = 0;
	vector_each(segment, &module->segments) {
		uint64_t start = module->bias + segment->p_vaddr;
		uint64_t end =
			min_u64(start + (part == ZEROED ? segment->p_memsz : segment->p_filesz), module->end);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
			ranges_append(&glibc->data,
			              part == ZEROED && end - start > LARGEST_DATA ? end - LARGEST_DATA : start,
			              end);
	}
	return search_data(glibc);
}

static uint64_t search_mapping(struct glibc *glibc, const struct mapping *mapping)
{
	glibc->data.count = 0;
	const struct mapping *zeros = ranges_find(&glibc->heap->snapshot->mappings, mapping->end);
	uint64_t end = zeros && !mapping_is_file(zeros) ? zeros->end : mapping->end;
	ranges_append(&glibc->data, mapping->start, min_u64(end, mapping->start + LARGEST_DATA));
	uint64_t arena = search_data(glibc), heap = align_down(arena + glibc->top_offset, SMALLEST_HEAP);
	bool is_in_a_heap = glibc_word(glibc, heap) - heap <= LARGEST_HEAP_HEADER;
	return is_in_a_heap ? 0 : arena;
}

// After `next` come `next_free` (not in every build before 2.15), since 2.23 a count of threads, and then the
// system bytes and their peak.
static void learn_system_offset(struct glibc *glibc, uint64_t main_arena)
{
	uint64_t word = glibc->word,
		 top_size = chunk_size(glibc, glibc_word(glibc, main_arena + glibc->top_offset));
	glibc->next_offset = next_field(glibc, glibc->top_offset);
	uint64_t latest = glibc->next_offset + 3 * word;
	bool may_be_old = glibc->top_offset == 10 * word + 8;
	for (glibc->system_offset = may_be_old ? glibc->next_offset + word : latest; glibc->system_offset < latest;
	     glibc->system_offset += word) {
		uint64_t value = glibc_word(glibc, main_arena + glibc->system_offset);
		if (value >= max_u64(SMALLEST_PAGE, top_size) &&
		    value <= glibc_word(glibc, main_arena + glibc->system_offset + word))
			return;
	}
}

static bool is_c_library(const struct module *module)
{
	return starts_with(module->name, "libc.so.6") || starts_with(module->name, "libc-2.") ||
	       starts_with(module->name, "libc_malloc_debug.");
}

/** The bytes that the main arena has from the system. */
static uint64_t main_arena_size(struct glibc *glibc, uint64_t arena)
{
	learn_system_offset(glibc, arena);
	return glibc_word(glibc, arena + glibc->system_offset);
}

static uint64_t search_library(struct glibc *glibc, struct module *module)
{
	return search_module(glibc, module, INITIALISED) ?: search_module(glibc, module, ZEROED);
}

// libc_malloc_debug.so has a malloc of its own, and so has each C library that dlmopen() brings in.
static struct module *choose_library(struct glibc *glibc)
{
	struct module *largest = NULL;
	uint64_t largest_size = 0;
	unsigned used = 0;
	vector_each(module, &glibc->heap->program->modules) {
		uint64_t arena = is_c_library(module) ? search_library(glibc, module) : 0;
		uint64_t size = arena ? main_arena_size(glibc, arena) : 0;
		used += size != 0;
		if (arena && (!largest || size > largest_size)) {
			largest = module;
			largest_size = size;
		}
	}
	if (used > 1)
		journal_blind_spot(
			glibc->heap->journal, BLIND_SPOT_HEAP,
			"the process uses %u copies of glibc's malloc, and only the largest is read in full: the "
			"others' memory shows as heap `mmap`; load the libraries without dlmopen()",
			used);
	return largest;
}

static uint64_t find_main_arena(struct glibc *glibc)
{
	struct program *program = glibc->heap->program;
	struct module *library = choose_library(glibc);
	if (library)
		return search_library(glibc, library);
	uint64_t arena;
	vector_each(module, &program->modules) // a static program, or modules without names
		if ((arena = search_module(glibc, module, INITIALISED)))
			return arena;
	vector_each(module, &program->modules)
		if ((module->is_executable || !*module->path) && (arena = search_module(glibc, module, ZEROED)))
			return arena;
	glibc->module = NULL;
	// A core may have neither the modules' headers nor their files.
	vector_each(mapping, &program->snapshot->mappings) {
		bool may_be_data = mapping_is_file(mapping) || !program->snapshot->lists_files;
		if (may_be_data && (mapping->flags & (MAPPING_WRITE | MAPPING_SHARED)) == MAPPING_WRITE &&
		    !program_module_at(program, mapping->start) && (arena = search_mapping(glibc, mapping)))
			return arena;
	}
	glibc->data.count = 0;
	return 0;
}

static struct glibc_arena read_arena(struct glibc *glibc, uint64_t address)
{
	return (struct glibc_arena){
		.address = address,
		.top = glibc_word(glibc, address + glibc->top_offset),
		.system_bytes = glibc_word(glibc, address + glibc->system_offset),
		.peak_bytes = glibc_word(glibc, address + glibc->system_offset + glibc->word),
	};
}

// A new arena goes in right after the main one, so the ring runs from the youngest to the oldest.
static void follow_ring(struct glibc *glibc, uint64_t main_arena)
{
	struct map seen = {0};
	u64_vector ring = {0};
	for (uint64_t at = glibc_word(glibc, main_arena + glibc->next_offset); at != main_arena;
	     at = glibc_word(glibc, at + glibc->next_offset)) {
		if (ring.count == MAX_ARENAS || !map_claim(&seen, at) || !has_bins(glibc, at + glibc->top_offset)) {
			if (!glibc->heap->snapshot->lost.count)
				journal_problem(glibc->heap->journal, PROBLEM_BROKEN_LIST,
				                (ring.count ? *vector_last(&ring) : main_arena) +
				                        glibc->next_offset,
				                "the ring of arenas breaks at this link; the others were found by "
				                "their heaps");
			break;
		}
		vector_push(&ring, at);
	}
	while (ring.count)
		vector_push(&glibc->arenas, read_arena(glibc, vector_pop(&ring)));
	vector_free(&ring);
	map_free(&seen);
}

bool glibc_find_arenas(struct glibc *glibc)
{
	uint64_t main_arena = find_main_arena(glibc);
	if (!main_arena) {
		// The C library lies above the heap, so a truncated core loses it first.
		vector_push(&glibc->arenas, (struct glibc_arena){0});
		return glibc->heap->snapshot->lost.count;
	}
	learn_system_offset(glibc, main_arena);
	vector_push(&glibc->arenas, read_arena(glibc, main_arena));
	glibc->is_unused = !has_bins(glibc, main_arena + glibc->top_offset);
	if (glibc->word == 4 && glibc->top_offset == 48)
		glibc->alignment = 8; // i386 before 2.26, which has one fastbin fewer for it
	follow_ring(glibc, main_arena);
	return true;
}

unsigned glibc_arena_number(struct glibc *glibc, uint64_t address)
{
	for (unsigned number = 1; number < glibc->arenas.count; number++)
		if (glibc->arenas.items[number].address == address)
			return number;
	if (!glibc->system_offset && learn_top_offset_from(glibc, address))
		learn_system_offset(glibc, address);
	if (glibc->arenas.count > MAX_ARENAS || !glibc->system_offset ||
	    !has_bins(glibc, address + glibc->top_offset))
		return 0;
	vector_push(&glibc->arenas, read_arena(glibc, address));
	return glibc->arenas.count - 1;
}

// malloc's parameters end in the mapped bytes, their peak, until 2.23 an unused word, and the start of the break.
uint64_t glibc_counted_mapped_bytes(struct glibc *glibc)
{
	uint64_t word = glibc->word, field = glibc->start_field;
	bool is_old = !glibc_word(glibc, field - word) && glibc_word(glibc, field - 2 * word);
	return field ? glibc_word(glibc, field - (is_old ? 3 : 2) * word) : UINT64_MAX;
}

static void check_mapped_bytes(struct glibc *glibc)
{
	uint64_t counted = glibc_counted_mapped_bytes(glibc);
	bool is_explained =
		counted == glibc->mapped_bytes || (counted < glibc->mapped_bytes && glibc->has_lookalikes);
	if (!is_explained && !glibc_is_transient_anywhere(glibc))
		journal_problem(glibc->heap->journal, PROBLEM_WRONG_TOTAL, 0,
		                "malloc counts %" PRIu64 " bytes in mapped chunks, and %" PRIu64
		                " were found; one whose header is damaged shows as heap `mmap`",
		                counted, glibc->mapped_bytes);
}

void glibc_check_totals(struct glibc *glibc)
{
	if (glibc->heap->snapshot->lost.count)
		return;
	vector_each(arena, &glibc->arenas) {
		uint64_t slack = glibc->heap->snapshot->page_size;
		bool agrees = arena->found_bytes + slack >= arena->system_bytes &&
		              arena->found_bytes <= arena->system_bytes + slack;
		if (!agrees && !glibc_is_transient_in_arena(glibc, arena - glibc->arenas.items))
			journal_problem(glibc->heap->journal, PROBLEM_WRONG_TOTAL, arena->address,
			                "malloc counts %" PRIu64 " bytes in this arena, and %" PRIu64 " were found",
			                arena->system_bytes, arena->found_bytes);
	}
	if (glibc->start_field)
		check_mapped_bytes(glibc);
}
