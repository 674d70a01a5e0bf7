// mimalloc 3. A table of two levels leads from each slice to the record of its page. A static says where the
// table's memory came from, and we know it by its first entry, which points just behind it. A record says where its
// page's memory came from: slices of an arena, or a mapping of its own.
#include "heapwalkers/mimalloc/mimalloc.h"

enum { LEAF_SIZE = 64 << 10, SMALLEST_ROOT = 8 << 10, LARGEST_ROOT = 4 << 20 };

enum memory_kind { MEMORY_OS = 4, MEMORY_REMAPPED = 6, MEMORY_ARENA = 7 };

struct memory_id {
	uint64_t base; // or the arena
	union {
		uint64_t size;
		struct {
			uint32_t first_slice, slices;
		};
	};
	uint32_t kind;
};

/** How a page's record begins. */
struct record {
	uint64_t thread; // with flags in its low bits
	uint64_t free;
	uint16_t used, capacity, reserved, flags;
	uint64_t local_free, thread_free, block_size;
	uint64_t first_block;
};

static const struct layout {
	unsigned memory_id_offset;
	bool counts_words; // the first block is given by its distance from the record, in 32 bits
} layouts[] = {
	{96},       // 3.1
	{88, true}, // 3.4
};

struct arena_header {
	struct memory_id memory;
	uint64_t process; // a static, unless the program made a subprocess
	uint64_t sizes[3];
};

/** Empty if the id cannot be right. */
static struct range memory_of(const struct snapshot *snapshot, uint64_t id_address)
{
	struct memory_id id;
	struct range range = {0};
	if (!snapshot_read(snapshot, id_address, &id, sizeof id))
		return range;
	if (id.kind == MEMORY_ARENA) {
		range.start = id.base + (uint64_t)id.first_slice * SLICE;
		range.end = range.start + (uint64_t)id.slices * SLICE;
	} else if (id.kind >= MEMORY_OS && id.kind <= MEMORY_REMAPPED) {
		range = (struct range){id.base, id.base + id.size};
	}
	return is_mapped_array(snapshot, range.start, 1, range.end - range.start) ? range : (struct range){0};
}

static struct mimalloc_page read_page(const struct snapshot *snapshot, const struct layout *layout,
                                      uint64_t address)
{
	struct record record;
	if (!snapshot_read(snapshot, address, &record, sizeof record))
		return (struct mimalloc_page){.record = address};
	struct range memory = memory_of(snapshot, address + layout->memory_id_offset);
	return (struct mimalloc_page){
		.start = memory.start,
		.end = memory.end,
		.record = address,
		.first_block =
			layout->counts_words ? address + 8 * low_bits(record.first_block, 32) : record.first_block,
		.block_size = record.block_size,
		.reserved = record.reserved,
		.capacity = record.capacity,
		.used = record.used,
		.heads = {record.free, record.local_free, align_down(record.thread_free, 4)},
		.has_aligned = record.thread & PAGE_HAS_ALIGNED,
		.head_offsets = {offsetof(struct record, free), offsetof(struct record, local_free),
	                         offsetof(struct record, thread_free)},
	};
}

static void read_page_map(struct mimalloc *mimalloc, struct range root, u64_vector *ret)
{
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	struct map seen = {0};
	vector_push(&mimalloc->metadata, root);
	for (struct word_cursor leaf = {.snapshot = snapshot, .rest = root}; word_cursor_next(&leaf);) {
		if (leaf.value % SMALLEST_PAGE || !is_mapped_array(snapshot, leaf.value, 1, LEAF_SIZE) ||
		    !map_claim(&seen, leaf.value))
			continue;
		struct word_cursor entry = {.snapshot = snapshot, .rest = {leaf.value, leaf.value + LEAF_SIZE}};
		vector_push(&mimalloc->metadata, entry.rest);
		while (word_cursor_next(&entry))
			if (!ret->count || *vector_last(ret) != entry.value)
				vector_push(ret, entry.value);
	}
	map_free(&seen);
}

/** False unless more than half of the pages make sense under one layout. */
static bool read_pages(struct mimalloc *mimalloc, const u64_vector *records)
{
	for (const struct layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
		size_t sound = 0;
		mimalloc->pages.count = 0;
		vector_each(record, records)
			sound += mimalloc_page_is_sound(vector_push(
				&mimalloc->pages, read_page(mimalloc->heap->snapshot, layout, *record)));
		if (2 * sound > records->count)
			return true;
	}
	return !records->count;
}

// Slices that hold the records of threads and heaps begin with a link, and then say where they themselves are.
static void find_record_slices(struct mimalloc *mimalloc, struct range arena)
{
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	struct range gap;
	for (struct range rest = arena; ranges_next_gap(&mimalloc->held, &rest, &gap);)
		for (uint64_t at; next_aligned_address(snapshot, &gap, SLICE, &at);)
			if (memory_of(snapshot, at + 8).start == at)
				vector_push(&mimalloc->metadata, (struct range){at, at + SLICE});
}

// The header has the number of slices, and of those that it takes itself. Since 3.2 an index comes first.
static void try_arena(struct mimalloc *mimalloc, const struct module *module, uint64_t start)
{
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	struct arena_header header;
	if (start % SLICE || !snapshot_read(snapshot, start, &header, sizeof header) ||
	    program_module_at(mimalloc->heap->program, header.process) != module)
		return;
	const uint64_t *sizes = header.sizes + (header.sizes[0] < header.sizes[1]);
	if (!sizes[1] || sizes[1] >= sizes[0] || !is_mapped_array(snapshot, start, sizes[0], SLICE))
		return;
	vector_push(&mimalloc->arenas, (struct range){start, start + sizes[0] * SLICE});
	vector_push(&mimalloc->metadata, (struct range){start, start + sizes[1] * SLICE});
}

static enum mimalloc_finding read_heap(struct mimalloc *mimalloc, const struct module *module, struct range root)
{
	u64_vector records = {0};
	read_page_map(mimalloc, root, &records);
	bool is_known = read_pages(mimalloc, &records);
	vector_free(&records);
	if (!is_known)
		return MIMALLOC_UNKNOWN;
	vector_each(page, &mimalloc->pages)
		if (mimalloc_page_fits(page))
			vector_push(&mimalloc->held, (struct range){page->start, page->end});
	ranges_merge(&mimalloc->held);
	for (struct word_cursor word = {.snapshot = mimalloc->heap->snapshot, .rest = module_statics(module)};
	     word_cursor_next(&word);)
		try_arena(mimalloc, module, word.value);
	ranges_merge(&mimalloc->arenas);
	vector_each(arena, &mimalloc->arenas)
		find_record_slices(mimalloc, *arena);
	return MIMALLOC_READ;
}

/** The table whose memory id is at the address; or an empty range. */
static struct range page_map_of(const struct snapshot *snapshot, uint64_t id_address, uint64_t base)
{
	struct range root = {base, base % SMALLEST_PAGE ? 0 : snapshot_word(snapshot, base)};
	uint64_t size = root.end - root.start;
	if (size < SMALLEST_ROOT || size > LARGEST_ROOT || __builtin_popcountll(size) != 1)
		return (struct range){0};
	struct range memory = memory_of(snapshot, id_address);
	return memory.start == root.start && memory.end >= root.end + LEAF_SIZE ? root : (struct range){0};
}

enum mimalloc_finding mimalloc_read_version_3(struct mimalloc *mimalloc)
{
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	vector_each(module, &mimalloc->heap->program->modules) {
		for (struct word_cursor word = {.snapshot = snapshot, .rest = module_statics(module)};
		     word_cursor_next(&word);) {
			struct range root = page_map_of(snapshot, word.address, word.value);
			if (root.end)
				return read_heap(mimalloc, module, root);
		}
	}
	return MIMALLOC_ABSENT;
}
