// The walker for the malloc that musl has had since 1.2.1, in 64-bit processes. It needs no symbols: malloc's state
// is a static that begins with a random secret, and points at a page that begins with the same.
//
// Such pages form a list, and hold a record for each group. A group is up to 32 slots of one size, and its record
// has a bit for each that is free; there are no caches. A group has a mapping of its own, or lies in a slot of a
// larger group, or in the spare end of a library's data. A block starts some way into its slot, and the bytes
// around it tell where, and exactly how many the program asked for.
#include "base/text.h"
#include "heapwalkers/common/activity.h"
#include "heapwalkers/common/search.h"
#include "heapwalkers/common/spaces.h"

enum {
	UNIT = 16,
	SLOT_HEADER = 4, // comes before the slot, and so takes the end of the one before
	AREA_SIZE = 4096,
	FRAMES_BYTES = 192, // of malloc's deepest calls

	// The top three bits of a header's second byte: else the number of spare bytes after the block.
	SPARE_AT_END = 5,
	HOLDS_GROUP = 6,
	IS_SHIFTED = 7,
};

struct group_record {
	uint64_t previous, next, memory;
	uint32_t available, freed;
	uint64_t last_slot : 5, is_freeable : 1, size_class : 6, mapped_pages : 52;
};

struct record_area {
	uint64_t secret, next;
	uint32_t count;
	struct group_record records[101];
};

struct group {
	uint64_t start, end;
	uint64_t stride;
	unsigned slots;
	uint32_t free_slots;
	bool is_mapped;
	bool is_changing; // a thread at work points at its record
};

struct musl {
	struct heap *heap;
	struct reader reader;
	VECTOR(struct group) groups;
	range_vector areas;
	range_vector held; // see find_held_values()
};

static const uint16_t class_units[] = {
	1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
	36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
	584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191,
};

static bool read_area(const struct snapshot *snapshot, uint64_t address, uint64_t secret, struct record_area *ret)
{
	return secret && address % AREA_SIZE == 0 && snapshot_word(snapshot, address) == secret &&
	       snapshot_read(snapshot, address, ret, sizeof *ret) && ret->count == LENGTH(ret->records);
}

// The pointer is 56 bytes after the secret, or 64 on a machine whose page size is not fixed.
static uint64_t find_first_area(struct program *program)
{
	const struct snapshot *snapshot = program->snapshot;
	struct record_area area;
	vector_each(module, &program->modules) {
		if (!module->is_executable && !starts_with(module->name, "ld-") &&
		    !starts_with(module->name, "libc."))
			continue;
		for (struct word_cursor word = {.snapshot = snapshot, .rest = module_statics(module)};
		     word_cursor_next(&word);)
			for (uint64_t back = 56; back <= 64 && word.value % AREA_SIZE == 0; back += 8)
				if (read_area(snapshot, word.value, snapshot_word(snapshot, word.address - back),
				              &area))
					return word.value;
	}
	return 0;
}

static void add_group(struct musl *musl, uint64_t address, const struct group_record *record)
{
	const struct snapshot *snapshot = musl->heap->snapshot;
	uint64_t mapped = (uint64_t)record->mapped_pages * AREA_SIZE;
	struct group group = {.start = record->memory,
	                      .slots = record->last_slot + 1,
	                      .free_slots = record->available | record->freed,
	                      .is_mapped = mapped,
	                      .is_changing = is_held(&musl->held, address, address + sizeof *record)};
	if (mapped && group.slots == 1)
		group.stride = mapped - UNIT;
	else if (record->size_class < LENGTH(class_units))
		group.stride = (uint64_t)class_units[record->size_class] * UNIT;
	group.end = group.start + max_u64(mapped, UNIT + group.slots * group.stride);
	// A record that is not in use is zero, and one that is being filled in is not yet pointed back at.
	if (group.start % UNIT == 0 && group.stride && snapshot_word(snapshot, group.start) == address &&
	    is_mapped_array(snapshot, group.start, 1, group.end - group.start))
		vector_push(&musl->groups, group);
}

static void read_areas(struct musl *musl, uint64_t address)
{
	const struct snapshot *snapshot = musl->heap->snapshot;
	uint64_t secret = snapshot_word(snapshot, address);
	struct map seen = {0};
	struct record_area area;
	for (; address; address = area.next) {
		if (!map_claim(&seen, address) || !read_area(snapshot, address, secret, &area)) {
			if (!snapshot->lost.count &&
			    snapshot_word(snapshot, address + offsetof(struct record_area, count)))
				journal_problem(
					musl->heap->journal, PROBLEM_DAMAGED_RECORD, address,
					"this page of musl's records was overwritten; later blocks are not listed");
			break;
		}
		ranges_append(&musl->areas, address, address + AREA_SIZE);
		for (size_t i = 0; i < LENGTH(area.records); i++)
			add_group(musl, address + offsetof(struct record_area, records) + i * sizeof *area.records,
			          &area.records[i]);
	}
	map_free(&seen);
}

/** The 4 bytes before the address. */
static uint32_t number_before(struct musl *musl, uint64_t address)
{
	uint64_t word;
	return reader_word(&musl->reader, address - 8, &word) ? word >> 32 : 0;
}

static unsigned header_mark(uint32_t header)
{
	return header >> 13 & 7;
}

// The shift has 16 bits. Where a large alignment needs more, the block's own header has all of it.
static uint64_t shifted_start(struct musl *musl, struct range slot, uint64_t shift)
{
	uint64_t near = slot.start + shift * UNIT;
	if (number_before(musl, near) >> 16)
		return near;
	for (shift += 1 << 16; shift < min_u64((slot.end - slot.start) / UNIT, UINT32_MAX); shift += 1 << 16)
		if (number_before(musl, slot.start + shift * UNIT - SLOT_HEADER) == shift)
			return slot.start + shift * UNIT;
	return near;
}

/** False if the marks were overwritten, or are just being set. A slot that holds a group gives {0}. */
static bool locate_block(struct musl *musl, struct range slot, unsigned index, struct range *ret)
{
	uint32_t header = number_before(musl, slot.start);
	*ret = (struct range){slot.start, slot.start};
	if (header_mark(header) == IS_SHIFTED) {
		ret->start = shifted_start(musl, slot, header >> 16);
		header = number_before(musl, ret->start);
	}
	unsigned mark = header_mark(header);
	uint64_t spare = mark == SPARE_AT_END ? number_before(musl, slot.end) : mark;
	if (mark == HOLDS_GROUP) {
		*ret = (struct range){0};
		return true;
	}
	ret->end = slot.end - spare;
	return mark != IS_SHIFTED && (header >> 8 & 31) == index && ret->start <= slot.end &&
	       spare <= slot.end - ret->start;
}

static void walk_group(struct musl *musl, const struct group *group)
{
	struct heap *heap = musl->heap;
	for (unsigned index = 0; index < group->slots; index++) {
		uint64_t start = group->start + UNIT + index * group->stride;
		struct range slot = {start, start + group->stride - SLOT_HEADER}, block;
		if (group->free_slots >> index & 1) {
			heap_add_free(heap, start - SLOT_HEADER, group->stride, 1);
			continue;
		}
		if (number_before(musl, start) & 0xff && !group->is_changing)
			journal_problem(heap->journal, PROBLEM_DAMAGED_HEADER, start - SLOT_HEADER,
			                "the header of one of musl's blocks was overwritten");
		bool has_marks = locate_block(musl, slot, index, &block);
		if (!has_marks)
			block = slot;
		if (block.start && (!has_marks || group->is_changing))
			heap_add_in_transit(heap, block.start, block.start + 1);
		// What malloc(0) gives has no size, but a pointer to it must still find it.
		if (block.start)
			blocks_add(&heap->blocks, &(struct block){.start = block.start,
			                                          .end = max_u64(block.end, block.start + 1),
			                                          .size = block.end - block.start,
			                                          .heap = heap->id});
	}
}

// realloc() shrinks a mapping before it changes the record, and another may have been made in the room that it
// left.
static void end_before_next_mapping(struct musl *musl, struct group *group)
{
	for (const struct group *next = group + 1; next <= vector_last(&musl->groups) && next->start < group->end;
	     next++) {
		if (next->is_mapped && next->start > group->start) {
			group->end = next->start;
			group->stride = group->end - group->start - UNIT;
		}
	}
}

static void walk_groups(struct musl *musl)
{
	struct heap *heap = musl->heap;
	unsigned row = heap_add_arena(heap, (struct arena){.name = "groups"});
	uint64_t held_to = 0;
	ranges_sort(&musl->groups);
	vector_each(group, &musl->groups) {
		if (group->is_changing && group->is_mapped && group->slots == 1)
			end_before_next_mapping(musl, group);
		if (group->start >= held_to) { // else it lies in another
			add_held_space(heap, row, group->start, group->end);
			held_to = group->end;
		}
		walk_group(musl, group);
	}
}

static bool walk(struct heap *heap)
{
	uint64_t first_area = heap->snapshot->word_size == 8 ? find_first_area(heap->program) : 0;
	if (!first_area)
		return false;
	struct musl musl = {.heap = heap, .reader = {.snapshot = heap->snapshot}};
	find_held_values(heap->snapshot, FRAMES_BYTES, &musl.held);
	read_areas(&musl, first_area);
	walk_groups(&musl);
	unsigned row = heap_add_arena(heap, (struct arena){.name = "metadata"});
	vector_each(area, &musl.areas)
		add_held_space(heap, row, area->start, area->end);
	vector_free(&musl.groups);
	vector_free(&musl.areas);
	vector_free(&musl.held);
	return true;
}

const struct heap_walker musl_walker = {
	.name = "musl",
	.is_malloc = true,
	.walk = walk,
};
