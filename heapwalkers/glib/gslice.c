// The walker for GSlice, the slab allocator of GLib before 2.76. Since then it is a name for malloc.
//
// A slab is an aligned malloc block that is cut into chunks of one size. Its record lies at its end, and holds a
// list of its free chunks and its links in a ring of all slabs of that size. More free chunks wait in magazines:
// two lists a size for each thread, and a shared ring of lists. Every other chunk is in use.
//
// The rings start from one private variable, which we know by its constants. A slab's first chunk lies at an
// offset, its colour, that is written down nowhere. A free chunk gives it away; for full slabs see colours.c.
#include "heapwalkers/glib/gslice.h"

#include "base/bitmap.h"
#include "base/text.h"

enum {
	FIRST_WITHOUT_SLABS = 76,
	SMALLEST_SLAB = 128,
	CHUNKS_PER_SLAB = 8, // at least
	RECORD_WORDS = 6,    // free chunks, count in use, next, previous, and two that are left for malloc
	MUTEX_SIZE = 8,
};

static uint64_t word_at(const struct gslice *gslice, uint64_t address, uint64_t index)
{
	return snapshot_word(gslice->heap->snapshot, address + index * gslice->word);
}

static uint64_t largest_chunk(const struct gslice *gslice)
{
	return (max_u64(gslice->heap->snapshot->page_size, 8192) - RECORD_WORDS * gslice->word) / CHUNKS_PER_SLAB;
}

// The variable: the least and the greatest size of a slab; three flags and two settings; the largest chunk that
// goes through magazines; a mutex; the magazines; a pointer and three counters; a mutex; the slabs.
static bool is_allocator(void *context, uint64_t address)
{
	struct gslice *gslice = context;
	uint64_t word = gslice->word, three_ints = align_up(12, word);
	if (word_at(gslice, address, 0) != SMALLEST_SLAB ||
	    word_at(gslice, address, 1) != max_u64(gslice->heap->snapshot->page_size, 8192))
		return false;
	uint64_t limit = address + 4 * word + three_ints, magazines = limit + word + MUTEX_SIZE;
	gslice->magazine_rings = word_at(gslice, magazines, 0);
	gslice->slab_rings = word_at(gslice, magazines + three_ints + MUTEX_SIZE, 2);
	return !gslice->magazine_rings == !gslice->slab_rings &&
	       (!word_at(gslice, limit, 0) || word_at(gslice, limit, 0) == largest_chunk(gslice));
}

static void add_slabs(struct gslice *gslice, uint64_t size_class)
{
	uint64_t chunk_size = (size_class + 1) * gslice->granule, record_size = RECORD_WORDS * gslice->word;
	uint64_t slab_size = SMALLEST_SLAB, first = word_at(gslice, gslice->slab_rings, size_class), record = first;
	while (slab_size < CHUNKS_PER_SLAB * chunk_size + record_size)
		slab_size *= 2;
	// Each slab's successor must lead back to it, so the only cycle is the one through the first.
	while (record) {
		uint64_t next = word_at(gslice, record, 2);
		if ((record + record_size) % slab_size || word_at(gslice, next, 3) != record) {
			journal_problem(gslice->heap->journal, PROBLEM_BROKEN_LIST, record + 2 * gslice->word,
			                "a ring of GSlice's slabs breaks at this link, or was caught in a change");
			return;
		}
		struct slab *slab =
			vector_push(&gslice->slabs, (struct slab){.start = align_down(record, slab_size),
		                                                  .end = record,
		                                                  .first_bit = gslice->bit_count,
		                                                  .chunk_size = chunk_size});
		slab->colour = slab_padding(slab) > gslice->granule ? UNKNOWN_COLOUR : 0;
		gslice->bit_count += slab_size / gslice->granule;
		record = next == first ? 0 : next;
	}
}

// NULL unless a chunk of that size can start there. The first such chunk gives the slab its colour.
static struct slab *slab_of_chunk(struct gslice *gslice, uint64_t chunk, uint64_t chunk_size)
{
	struct slab *slab = ranges_find(&gslice->slabs, chunk);
	if (!slab || slab->chunk_size != chunk_size || chunk % gslice->granule || slab->end - chunk < chunk_size)
		return NULL;
	uint64_t colour = (chunk - slab->start) % chunk_size;
	if (colour > slab_padding(slab) || (slab->colour != UNKNOWN_COLOUR && slab->colour != colour))
		return NULL;
	slab->colour = colour;
	return slab;
}

// Marks as free the chunks that follow from the link. False if the list is damaged.
static bool mark_list(struct gslice *gslice, uint64_t link, uint64_t chunk_size)
{
	struct journal *journal = gslice->heap->journal;
	for (uint64_t chunk; (chunk = word_at(gslice, link, 0)); link = chunk) {
		const struct slab *slab = slab_of_chunk(gslice, chunk, chunk_size);
		if (!slab) {
			journal_problem(
				journal, PROBLEM_BROKEN_LIST, link,
				"a list of GSlice's free chunks breaks at this link, or was caught in a change");
			return false;
		}
		if (!bitmap_claim(gslice->is_free, slab_bit(gslice, slab, chunk))) {
			journal_problem(journal, PROBLEM_DOUBLE_FREE, chunk,
			                "this chunk is twice in GSlice's free lists, or was caught in a move");
			return false;
		}
	}
	return true;
}

// The second word of a magazine's third chunk leads to the next magazine.
static void mark_shared_magazines(struct gslice *gslice, uint64_t size_class)
{
	uint64_t link = gslice->magazine_rings + size_class * gslice->word, first = word_at(gslice, link, 0);
	for (uint64_t magazine = first; magazine && mark_list(gslice, link, (size_class + 1) * gslice->granule);) {
		link = word_at(gslice, word_at(gslice, magazine, 0), 0) + gslice->word;
		uint64_t next = word_at(gslice, link, 0);
		magazine = next == first ? 0 : next;
	}
}

// A thread's magazines are one malloc block: two pointers to the two arrays that follow, of {list, count}.
static void mark_thread_magazines(struct gslice *gslice, const struct blocks *blocks)
{
	uint64_t array_size = gslice->size_classes * gslice->granule, size = gslice->granule + 2 * array_size;
	for (size_t block = 0; block < blocks->count; block++) {
		uint64_t start = block_address(blocks, block), arrays = start + gslice->granule;
		if (block_span(blocks, block) < size || word_at(gslice, start, 0) != arrays ||
		    word_at(gslice, start, 1) != arrays + array_size)
			continue;
		for (uint64_t i = 0; i < 2 * gslice->size_classes; i++)
			mark_list(gslice, arrays + i * gslice->granule,
			          (i % gslice->size_classes + 1) * gslice->granule);
	}
}

static void mark_free_chunks(struct gslice *gslice)
{
	gslice->is_free = bitmap_new(gslice->bit_count);
	vector_each(slab, &gslice->slabs)
		mark_list(gslice, slab->end, slab->chunk_size);
	for (uint64_t size_class = 0; size_class < gslice->size_classes; size_class++)
		mark_shared_magazines(gslice, size_class);
	vector_each(outer, &gslice->heap->all->list)
		mark_thread_magazines(gslice, &(*outer)->blocks);
}

static void report_slab(const struct gslice *gslice, const struct slab *slab, unsigned arena)
{
	struct heap *heap = gslice->heap;
	struct range outer = heap_outer_block(heap, slab->start);
	uint64_t end = slab->end + (RECORD_WORDS - 2) * gslice->word;
	heap_add_space(heap, arena, slab->start, outer.start == slab->start ? max_u64(end, outer.end) : end);
	for (uint64_t chunk = slab->start + slab->colour; chunk + slab->chunk_size <= slab->end;
	     chunk += slab->chunk_size) {
		if (bitmap_get(gslice->is_free, slab_bit(gslice, slab, chunk)))
			heap_add_free(heap, chunk, slab->chunk_size, 1);
		else
			heap_add_block(heap, chunk, slab->chunk_size, 0);
	}
}

static bool has_walked_malloc(const struct heap *heap)
{
	vector_each(outer, &heap->all->list)
		if ((*outer)->walker->is_malloc && (*outer)->blocks.count)
			return true;
	return false;
}

static bool find_allocator(struct gslice *gslice)
{
	struct heap *heap = gslice->heap;
	struct module *libglib = glib_module(heap->program, "libglib-2.0.so", "g_slice_alloc");
	if (!libglib || !has_walked_malloc(heap)) // without it, the threads' magazines cannot be found
		return false;
	if (glib_search_data(heap->snapshot, libglib, is_allocator, gslice))
		return gslice->slab_rings; // G_SLICE=always-malloc leaves it empty
	unsigned version = glib_minor_version(heap->program, libglib);
	if (version && version < FIRST_WITHOUT_SLABS - 1) // they went during the development series
		journal_warn(heap->journal,
		             "cannot read the slice allocator of GLib 2.%u, so its slabs show as malloc blocks; "
		             "run the program with G_SLICE=always-malloc",
		             version);
	return false;
}

static bool walk(struct heap *heap)
{
	uint64_t word = heap->snapshot->word_size;
	struct gslice gslice = {.heap = heap, .word = word, .granule = 2 * word};
	if (!find_allocator(&gslice))
		return false;
	gslice.size_classes = largest_chunk(&gslice) / gslice.granule;
	for (uint64_t size_class = 0; size_class < gslice.size_classes; size_class++)
		add_slabs(&gslice, size_class);
	ranges_make_disjoint(&gslice.slabs);
	mark_free_chunks(&gslice);
	gslice_infer_colours(&gslice);
	unsigned arena = heap_add_arena(heap, (struct arena){.name = "slabs"});
	vector_each(slab, &gslice.slabs)
		report_slab(&gslice, slab, arena);
	vector_free(&gslice.slabs);
	free(gslice.is_free);
	return true;
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	return size - 2 * (uint64_t)heap->snapshot->word_size + 1;
}

const struct heap_walker gslice_walker = {
	.name = "gslice",
	.walk = walk,
	.smallest_request = smallest_request,
};
