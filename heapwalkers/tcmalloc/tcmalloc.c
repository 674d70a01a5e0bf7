// The walker for the tcmalloc of gperftools, 2.7 to 2.18, in 64-bit processes. It needs no symbols: the tables are
// found among a module's statics by their contents (tables.c).
//
// The page map, a tree of two levels, leads from each page to the record of its span. A span is free, or one large
// block, or cut into blocks of one class with a list of the free ones. Entries for the inner pages of a span may be
// stale, so a span counts only where it says itself that it begins. Blocks in a thread's cache or on their way from
// one are on other lists (caches.c).
#include "heapwalkers/tcmalloc/tcmalloc.h"

#include "base/text.h"
#include "heap/heaps.h"

enum {
	LEAST_STATICS = 512 << 10, // the page map's cache alone is as large
	METADATA_CHUNK = 8 << 20,
	METADATA_SLACK = 256 << 10, // lost to the alignment of the next span
};

static void add_span(struct tcmalloc *tcmalloc, uint64_t record, const struct span *span)
{
	struct heap *heap = tcmalloc->heap;
	unsigned shift = tcmalloc->classes.page_shift, location = span->flags & 3;
	uint64_t start = span->first_page << shift, bytes = span->pages << shift;
	vector_push(&tcmalloc->metadata, (struct range){record, record + sizeof *span});
	if (location == SPAN_RETURNED) {
		add_idle_space(heap, 0, start, start + bytes);
		return;
	}
	add_held_space(heap, 0, start, start + bytes);
	if (location == SPAN_FREE) {
		heap_add_free(heap, start, bytes, 1);
		ranges_append(&heap->trimmable, start, start + bytes);
	} else if (span->size_class && !span->used_count) { // a thread is cutting it up, or giving it back
		heap_add_free(heap, start, bytes, 1);
	} else {
		uint64_t size = span->size_class ? tcmalloc->classes.sizes[span->size_class] : bytes;
		slabs_add(&tcmalloc->slabs, start, size, bytes / size, record);
	}
}

static void read_page_map(struct tcmalloc *tcmalloc)
{
	const struct snapshot *snapshot = tcmalloc->heap->snapshot;
	uint64_t root = tcmalloc->page_map, bits = tcmalloc_leaf_bits(tcmalloc), next_page = 0;
	struct word_cursor leaf = {.snapshot = snapshot, .rest = {root, root + 8 * tcmalloc_leaf_count(tcmalloc)}};
	struct map seen = {0};
	while (word_cursor_next(&leaf)) {
		struct word_cursor entry = {.snapshot = snapshot,
		                            .rest = {leaf.value, leaf.value + (UINT64_C(8) << bits)}};
		if (!is_mapped_array(snapshot, leaf.value, 8, UINT64_C(1) << bits) ||
		    !map_claim(&seen, leaf.value >> bits))
			continue;
		vector_push(&tcmalloc->metadata, entry.rest);
		while (word_cursor_next(&entry)) {
			uint64_t page = (leaf.address - root) / 8 << bits | (entry.address - leaf.value) / 8;
			unsigned shift = tcmalloc->classes.page_shift;
			struct span span;
			if (page < next_page || !snapshot_read(snapshot, entry.value, &span, sizeof span) ||
			    span.first_page != page || span.size_class >= tcmalloc->classes.count ||
			    !is_mapped_array(snapshot, page << shift, span.pages, UINT64_C(1) << shift))
				continue;
			add_span(tcmalloc, entry.value, &span);
			next_page = page + span.pages;
		}
	}
	map_free(&seen);
}

static void follow_span(struct tcmalloc *tcmalloc, const struct slab *slab)
{
	struct span span;
	if (!snapshot_read(tcmalloc->heap->snapshot, slab->record, &span, sizeof span) || !span.size_class)
		return;
	uint64_t holder = slab->record + offsetof(struct span, free_list);
	uint64_t found = slabs_follow(
		&tcmalloc->slabs,
		(struct free_list){.name = "span", .head = span.free_list, .holder = holder, .slab = slab});
	slabs_check_count(&tcmalloc->slabs, slab, slab->record, slab_count(slab) - found, span.used_count);
}

// Records are cut from chunks that nothing lists. A chunk's bounds are known only if the gap between spans that it
// lies in holds a whole number of chunks; else the kernel has joined it to some other mapping.
static struct range metadata_around(const struct heap *heap, struct range record)
{
	const struct mapping *mapping = ranges_find(&heap->snapshot->mappings, record.start);
	size_t next = ranges_index(&heap->spaces, record.start);
	if (!mapping)
		return (struct range){0};
	uint64_t start = max_u64(mapping->start, next ? heap->spaces.items[next - 1].end : 0);
	uint64_t end =
		min_u64(mapping->end, next < heap->spaces.count ? heap->spaces.items[next].start : UINT64_MAX);
	if (end <= record.start)
		return (struct range){0};
	if (end - start < METADATA_CHUNK || (end - start) % METADATA_CHUNK > METADATA_SLACK)
		return (struct range){align_down(record.start, SMALLEST_PAGE),
		                      min_u64(end, align_up(record.end, SMALLEST_PAGE))};
	start += align_down(record.start - start, METADATA_CHUNK);
	return (struct range){start, end - start <= METADATA_CHUNK + METADATA_SLACK ? end : start + METADATA_CHUNK};
}

static void add_metadata(struct tcmalloc *tcmalloc)
{
	struct heap *heap = tcmalloc->heap;
	vector_each(record, &tcmalloc->metadata)
		*record = metadata_around(heap, *record);
	ranges_merge(&tcmalloc->metadata);
	unsigned row = heap_add_arena(heap, (struct arena){.name = "metadata"});
	vector_each(range, &tcmalloc->metadata)
		add_held_space(heap, row, range->start, range->end);
	// A batch that was handed out leaves its pointers behind.
	heap_exclude(heap, tcmalloc->central_lists,
	             tcmalloc->central_lists + (uint64_t)tcmalloc->classes.count * CENTRAL_SIZE);
}

static void walk_tables(struct tcmalloc *tcmalloc)
{
	struct heap *heap = tcmalloc->heap;
	heap_add_arena(heap, (struct arena){.name = "page heap", .can_trim = true});
	read_page_map(tcmalloc);
	slabs_seal(&tcmalloc->slabs);
	vector_each(slab, &tcmalloc->slabs.list) {
		follow_span(tcmalloc, slab);
		if (slab_count(slab) == 1 && is_held(&tcmalloc->slabs.held, slab->record, slab->record + 1))
			slabs_mark_in_transit(&tcmalloc->slabs, slab);
	}
	add_library_code(heap, "libtcmalloc");
	tcmalloc_withdraw_cached(tcmalloc);
	slabs_finish(&tcmalloc->slabs);
	add_metadata(tcmalloc);
	vector_free(&tcmalloc->metadata);
	heap->state = pool_copy(&heap->pool, &tcmalloc->classes, sizeof tcmalloc->classes);
}

// Until its first block, tcmalloc has sizes but no span, and that says nothing about its version.
static bool may_be_starting(const struct heap *heap)
{
	enum { MOST_RESIDENT = 8 << 20 }; // its own tables take about half of that
	if (heap->snapshot->threads.count != 1)
		return false;
	range_vector unclaimed = {0}, resident = {0};
	find_unclaimed_memory(heap, &unclaimed);
	vector_each(range, &unclaimed)
		snapshot_resident_ranges(heap->snapshot, *range, &resident);
	uint64_t bytes = ranges_overlap(&resident, 0, UINT64_MAX);
	vector_free(&unclaimed);
	vector_free(&resident);
	return bytes <= MOST_RESIDENT;
}

static bool walk(struct heap *heap)
{
	if (heap->snapshot->word_size != 8)
		return false;
	vector_each(module, &heap->program->modules) {
		struct tcmalloc tcmalloc = {
			.heap = heap, .statics = module_statics(module), .slabs = {.heap = heap}};
		if (tcmalloc.statics.end - tcmalloc.statics.start < LEAST_STATICS ||
		    !tcmalloc_find_classes(&tcmalloc))
			continue;
		// The debugging library hands out only a part of each block, and keeps the freed ones.
		bool is_debugging = starts_with(module->name, "libtcmalloc") && strstr(module->name, "_debug");
		if (!is_debugging && tcmalloc_find_tables(&tcmalloc)) {
			walk_tables(&tcmalloc);
			return true;
		}
		if (is_debugging || !may_be_starting(heap))
			warn_of_unknown_build(heap, "a release build of gperftools 2.7 to 2.18");
	}
	return false;
}

static bool is_default_extension(const struct heap *heap, uint64_t object)
{
	const struct program *program = heap->program;
	uint64_t vtable = snapshot_word(heap->snapshot, object);
	char name[sizeof "15MallocExtension"];
	return program_module_at(program, vtable) &&
	       program_read_string(program, program_word(program, program_word(program, vtable - 8) + 8), name,
	                           sizeof name) &&
	       equal(name, "15MallocExtension");
}

// As it starts, gperftools 2.10 makes an empty MallocExtension, and then forgets it in favour of its own.
static void annotate(struct heap *heap, struct notes *notes)
{
	const struct blocks *objects = &heap->all->objects;
	for (uint32_t object = 0; object < objects->count; object++) {
		if (objects->sizes[object] != 8 || block_heap(objects, object) != heap->id ||
		    !is_default_extension(heap, block_start(objects, object)))
			continue;
		struct root root = {.name = "tcmalloc", .kind = ROOT_RUNTIME, .rank = RANK_RAW};
		notes_add_root_reference(notes, notes_add_root(notes, root), NULL, object);
		return;
	}
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	const struct size_classes *classes = heap->state;
	if (size > classes->sizes[classes->count - 1])
		return size - (UINT64_C(1) << classes->page_shift) + 1;
	unsigned below = 0;
	while (classes->sizes[below + 1] < size)
		below++;
	return classes->sizes[below] + 1;
}

const struct heap_walker tcmalloc_walker = {
	.name = "tcmalloc",
	.is_malloc = true,
	.walk = walk,
	.annotate = annotate,
	.smallest_request = smallest_request,
};
