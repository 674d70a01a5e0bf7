// Base blocks, and the extents whose records they hold.
#include "heapwalkers/jemalloc/jemalloc.h"

enum {
	BASE_ALIGNMENT = 2 << 20,
	SLAB_FLAG = 1 << 12,
	HUGE_PAGE_ALLOCATOR_FLAG = 1 << 14, // since 5.3
	RECORD_ALIGNMENT = 64,
	LARGEST_PAGE = 64 << 10,
};

enum tree_form { TREE_PACKED, TREE_WIDE };

/** How every extent's record begins. */
struct record {
	uint64_t flags, address, size;
};

static const struct jemalloc_build builds[] = {
	{20, 3, 16}, {20, 3, 8}, // 5.3
	{18, 2, 16}, {18, 2, 8}, // 5.1 and 5.2
	{17, 2, 16}, {17, 2, 8}, // 5.0
};

/** Above the small steps, there are four classes to each doubling. */
static uint64_t class_size(unsigned quantum, unsigned number)
{
	if (quantum > 8 && !number--)
		return 8;
	if (number < 4)
		return (uint64_t)(number + 1) * quantum;
	return (uint64_t)(5 + number % 4) * quantum << (number / 4 - 1);
}

/** The number of classes, which also stands for "no class". */
static unsigned class_count(const struct jemalloc_build *build)
{
	return build->quantum == 8 ? 235 : 232;
}

static unsigned class_of(const struct jemalloc_build *build, const struct record *record)
{
	return record->flags >> build->class_shift & 0xff;
}

static unsigned state_of(const struct jemalloc_build *build, const struct record *record)
{
	return low_bits(record->flags >> (build->class_shift - build->state_bits), build->state_bits);
}

// A base block begins with its size, a link, and a record of the part of it that is still unused.
static void try_base_block(struct jemalloc *jemalloc, uint64_t start)
{
	const struct snapshot *snapshot = jemalloc->heap->snapshot;
	struct {
		uint64_t size, next;
		struct record unused;
	} header;
	if (!snapshot_read(snapshot, start, &header, sizeof header) || header.size % BASE_ALIGNMENT ||
	    (header.unused.flags & NO_ARENA) != NO_ARENA || header.unused.size >= header.size ||
	    header.unused.address + header.unused.size != start + header.size ||
	    !is_mapped_array(snapshot, start, 1, header.size))
		return;
	for (const struct jemalloc_build *build = builds; build < builds + LENGTH(builds); build++) {
		if (class_of(build, &header.unused) == class_count(build)) {
			vector_push(
				&jemalloc->base_blocks,
				(struct base_block){.start = start, .end = start + header.size, .build = *build});
			return;
		}
	}
}

static bool find_base_blocks_at(struct jemalloc *jemalloc, uint64_t alignment)
{
	u64_vector places = {0};
	find_aligned_addresses(jemalloc->heap->snapshot, alignment, &places);
	vector_each(place, &places)
		try_base_block(jemalloc, *place);
	vector_free(&places);
	ranges_make_disjoint(&jemalloc->base_blocks);
	return jemalloc->base_blocks.count;
}

bool jemalloc_find_base_blocks(struct jemalloc *jemalloc)
{
	// 5.0 does not align them. Looking at every page is too slow for a process that shows no sign of jemalloc.
	bool is_loaded = program_module_named(jemalloc->heap->program, "libjemalloc");
	return find_base_blocks_at(jemalloc, BASE_ALIGNMENT) ||
	       (is_loaded && find_base_blocks_at(jemalloc, SMALLEST_PAGE));
}

// Unlike other pointers to a record, an entry of the address tree comes with a class and a flag for slabs, which
// are never both zero. They are packed into the pointer's spare bits or, with 57-bit addresses, into the word after
// it.
static bool is_tree_entry(const struct word_cursor *word, enum tree_form form, const struct jemalloc_build *build,
                          const struct record *record)
{
	uint64_t size_class = word->value >> 48, is_slab = word->value & 1;
	if (form == TREE_WIDE) {
		uint64_t tag = snapshot_word(word->snapshot, word->address + 8);
		bool has_state = build->state_bits == 3;
		if (has_state && (tag >> 2 & 7) != state_of(build, record))
			return false;
		size_class = has_state ? tag >> 5 : tag & ~(UINT64_C(1) << 32);
		is_slab = (has_state ? tag : tag >> 32) & 1;
	}
	if (size_class > class_count(build) || (!size_class && !is_slab))
		return false;
	// Those of a free extent may be left from when it was in use.
	return state_of(build, record) != EXTENT_ACTIVE ||
	       (size_class == class_of(build, record) && is_slab == !!(record->flags & SLAB_FLAG));
}

static void add_extent(struct jemalloc *jemalloc, const struct jemalloc_build *build, uint64_t address,
                       const struct record *record)
{
	unsigned size_class = class_of(build, record);
	struct jemalloc_extent extent = {
		.start = record->address,
		.end = record->address + align_down(record->size, SMALLEST_PAGE), // a serial number is below
		.address = record->address,
		.record = address,
		.arena = record->flags & NO_ARENA,
		.state = state_of(build, record),
		.free_count = low_bits(record->flags >> (build->class_shift + 8), 10),
		.is_slab = record->flags & SLAB_FLAG,
	};
	if (extent.state == EXTENT_ACTIVE && size_class < class_count(build))
		extent.class_size = class_size(build->quantum, size_class);
	if (build->state_bits == 3 && record->flags & HUGE_PAGE_ALLOCATOR_FLAG)
		journal_warn(
			jemalloc->heap->journal,
			"jemalloc runs with hpa:true, whose free pages heapinspect cannot tell: they show as used "
			"or as heap `mmap`; run the program without that option");
	if (extent.arena != NO_ARENA && extent.start < extent.end)
		vector_push(&jemalloc->extents, extent);
}

static void search_base_block(struct jemalloc *jemalloc, const struct base_block *block, enum tree_form form)
{
	const struct snapshot *snapshot = jemalloc->heap->snapshot;
	uint64_t previous = 0;
	for (struct word_cursor word = {.snapshot = snapshot, .rest = {block->start, block->end}};
	     word_cursor_next(&word);) {
		uint64_t address = align_down(low_bits(word.value, 48), RECORD_ALIGNMENT);
		struct record record;
		if (!ranges_find(&jemalloc->base_blocks, address)) {
			if (word.value >= SMALLEST_PAGE && !(word.value >> 48) && word.value % 8 == 0)
				vector_push(&jemalloc->other_pointers, word.value);
		} else if (address != previous && snapshot_read(snapshot, address, &record, sizeof record) &&
		           is_tree_entry(&word, form, &block->build, &record)) {
			add_extent(jemalloc, &block->build, address, &record);
			previous = address;
		}
	}
}

// jemalloc's page is fixed when it is built, and may be larger than the system's.
static uint64_t page_size_of(const struct jemalloc *jemalloc)
{
	uint64_t sizes = LARGEST_PAGE;
	vector_each(extent, &jemalloc->extents)
		sizes |= extent->end - extent->start;
	return sizes & -sizes;
}

void jemalloc_find_extents(struct jemalloc *jemalloc)
{
	for (enum tree_form form = TREE_PACKED; form <= TREE_WIDE && !jemalloc->extents.count; form++)
		vector_each(block, &jemalloc->base_blocks)
			search_base_block(jemalloc, block, form);
	jemalloc->page_size = page_size_of(jemalloc);
	vector_each(extent, &jemalloc->extents) {
		uint64_t offset = extent->address % jemalloc->page_size;
		extent->start -= offset;
		extent->end -= offset;
		if (!snapshot_is_mapped(jemalloc->heap->snapshot, extent->start, extent->end))
			extent->end = extent->start;
	}
	ranges_make_disjoint(&jemalloc->extents);
}
