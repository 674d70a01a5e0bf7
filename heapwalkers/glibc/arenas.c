// Finding the arenas without symbols. An arena has 127 bins, each a ring of free chunks whose head poses as a
// chunk. An empty bin points at itself twice, which nothing else in the C library's data does a hundred times in a
// row.
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"

#include <inttypes.h>

enum { BIN_COUNT = 127, BIN_MAP_BYTES = 16, MAX_ARENAS = 1 << 14, DAMAGED_BINS_ALLOWED = 16 };

static bool is_sound_bin(struct glibc *glibc, uint64_t bin)
{
	uint64_t word = glibc->word, head = bin - 2 * word;
	uint64_t first = glibc_word(glibc, bin), last = glibc_word(glibc, bin + word);
	if (first == head || last == head)
		return first == last;
	if (!first || !last || (first + glibc->header_size) % (2 * word))
		return false;
	bool is_lost = ranges_find(&glibc->heap->snapshot->lost, first);
	return is_lost ||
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

// `next` points at the start of an arena. It is this one's, or that of one whose bins show where `top` is.
static bool learn_top_offset(struct glibc *glibc, uint64_t top_field)
{
	static const uint8_t offsets[] = {96, 88, 8, 56, 52, 48};
	uint64_t next = glibc_word(glibc, next_field(glibc, top_field));
	for (size_t i = 0; i < LENGTH(offsets); i++) {
		glibc->top_offset = offsets[i];
		if (has_bins(glibc, next + offsets[i]))
			return true;
	}
	// The other arenas are missing or damaged. Since 2.27 this is the usual layout.
	glibc->top_offset = glibc->word == 8 ? 96 : 56;
	return next != 0;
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

static uint64_t search_module(struct glibc *glibc, const struct module *module)
{
	uint64_t unused = 0, unused_top_offset = 0;
	vector_each(segment, &module->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		uint64_t start = align_up(module->bias + segment->p_vaddr, glibc->word);
		struct range rest = {start, start + segment->p_filesz}; // the arena has an initialiser
		for (struct extent stored; snapshot_next_stored(glibc->heap->snapshot, &rest, &stored);) {
			for (uint64_t at = stored.start; at < stored.end; at += glibc->word) {
				if (has_bins(glibc, at) && learn_top_offset(glibc, at))
					return at - glibc->top_offset;
				if (!unused && is_unused_arena(glibc, at)) {
					unused_top_offset = glibc->top_offset;
					unused = at - unused_top_offset;
				}
			}
		}
	}
	glibc->top_offset = unused_top_offset;
	return unused;
}

static uint64_t find_main_arena(struct glibc *glibc)
{
	struct program *program = glibc->heap->program;
	glibc->module = program_module_named(program, "libc.so.6");
	if (!glibc->module)
		glibc->module = program_module_named(program, "libc-2.");
	uint64_t arena = glibc->module ? search_module(glibc, glibc->module) : 0;
	for (size_t i = 0; !arena && i < program->modules.count;
	     i++) { // a static program, or modules without names
		glibc->module = &program->modules.items[i];
		arena = search_module(glibc, glibc->module);
	}
	return arena;
}

// After `next` come `next_free`, since 2.23 a count of threads, and then the system bytes and their peak.
static void learn_system_offset(struct glibc *glibc, uint64_t main_arena)
{
	glibc->next_offset = next_field(glibc, glibc->top_offset);
	uint64_t early = glibc->next_offset + 2 * glibc->word;
	uint64_t value = glibc_word(glibc, main_arena + early);
	bool is_size = value >= SMALLEST_PAGE && value <= glibc_word(glibc, main_arena + early + glibc->word) &&
	               glibc->top_offset == 10 * glibc->word + 8 &&
	               value >= chunk_size(glibc, glibc_word(glibc, main_arena + glibc->top_offset));
	glibc->system_offset = is_size ? early : early + glibc->word;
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

bool glibc_find_arenas(struct glibc *glibc)
{
	uint64_t main_arena = find_main_arena(glibc);
	if (!main_arena)
		return false;
	learn_system_offset(glibc, main_arena);
	vector_push(&glibc->arenas, read_arena(glibc, main_arena));
	if ((glibc->arenas.items[0].top + glibc->header_size) % 16 && glibc->word == 4)
		glibc->alignment = 8; // i386 before 2.26

	// A new arena goes in right after the main one, so the ring runs from the youngest to the oldest.
	struct map seen = {0};
	u64_vector ring = {0};
	for (uint64_t at = glibc_word(glibc, main_arena + glibc->next_offset); at != main_arena;
	     at = glibc_word(glibc, at + glibc->next_offset)) {
		if (ring.count == MAX_ARENAS || map_get(&seen, at) || !has_bins(glibc, at + glibc->top_offset)) {
			journal_problem(
				glibc->heap->journal, "broken-arena", at,
				"the ring of arenas breaks here; the blocks of later arenas are not listed");
			break;
		}
		map_put(&seen, at, 1);
		vector_push(&ring, at);
	}
	while (ring.count)
		vector_push(&glibc->arenas, read_arena(glibc, vector_pop(&ring)));
	vector_free(&ring);
	map_free(&seen);
	return true;
}

// malloc's parameters end in the mapped bytes, their peak, until 2.23 an unused word, and the start of the break.
static void check_mapped_bytes(struct glibc *glibc)
{
	uint64_t word = glibc->word, counted = 0;
	bool has_counter = false;
	vector_each(segment, &glibc->module->segments) {
		uint64_t start = align_up(glibc->module->bias + segment->p_vaddr, word);
		struct range rest = {start, segment->p_type == PT_LOAD && segment->p_flags & PF_W
		                                    ? start + segment->p_filesz
		                                    : start};
		for (struct extent stored; snapshot_next_stored(glibc->heap->snapshot, &rest, &stored);) {
			for (uint64_t at = stored.start; at < stored.end; at += word) {
				if (glibc_word(glibc, at) != glibc->break_start)
					continue;
				bool is_old = !glibc_word(glibc, at - word) && glibc_word(glibc, at - 2 * word);
				counted = glibc_word(glibc, at - (is_old ? 3 : 2) * word);
				has_counter = true;
				heap_exclude(glibc->heap, at, at + word);
				if (counted == glibc->mapped_bytes)
					return;
			}
		}
	}
	if (has_counter)
		journal_warn(glibc->heap->journal,
		             "malloc counts %" PRIu64 " bytes in mapped chunks, and %" PRIu64
		             " were found; the difference shows as heap `mmap`",
		             counted, glibc->mapped_bytes);
}

void glibc_check_totals(struct glibc *glibc)
{
	vector_each(arena, &glibc->arenas) {
		uint64_t slack = glibc->heap->snapshot->page_size;
		if (arena->found_bytes + slack < arena->system_bytes ||
		    arena->found_bytes > arena->system_bytes + slack)
			journal_problem(glibc->heap->journal, "wrong-total", arena->address,
			                "malloc counts %" PRIu64 " bytes in this arena, and %" PRIu64 " were found",
			                arena->system_bytes, arena->found_bytes);
	}
	if (glibc->break_start)
		check_mapped_bytes(glibc);
}
