// Finds where the chunks of a full slab start. Its colour is one of a few multiples of the granule, and two kinds
// of witness vote on it:
//   - a pointer into the slab, from anywhere, since most pointers are to the start of a chunk;
//   - an instance of a GType in it. Pointers to that lead past its private parts, but its class tells how far.
// Each address votes once, so one popular member inside a chunk cannot outvote the starts. A slab without any
// witness has the right number of chunks of the right size all the same, and a warning says that they may be
// shifted.
#include "heapwalkers/glib/gslice.h"

#include "base/bitmap.h"
#include "base/text.h"

enum { INSTANCE_VOTES = 3, STEP_BITS = 7 }; // no slab is smaller than a step

struct election {
	struct gslice *gslice;
	struct map open_slabs; // by each step of the address space that one covers
	struct range hull;
	uint64_t *is_pointed_at;
	struct gtypes types;
};

static void list_open_slabs(struct election *election)
{
	vector_each(slab, &election->gslice->slabs) {
		if (slab->colour != UNKNOWN_COLOUR)
			continue;
		for (uint64_t step = slab->start >> STEP_BITS; step <= (slab->end - 1) >> STEP_BITS; step++)
			map_put_pointer(&election->open_slabs, step, slab);
		election->hull = (struct range){election->hull.end ? election->hull.start : slab->start, slab->end};
	}
}

static void note_pointers(struct election *election, struct range range)
{
	const struct gslice *gslice = election->gslice;
	for (struct word_cursor word = {.snapshot = gslice->heap->snapshot, .rest = range};
	     word_cursor_next(&word);) {
		uint64_t value = word.value;
		if (value < election->hull.start || value >= election->hull.end || value & (gslice->granule - 1))
			continue;
		const struct slab *slab = map_get_pointer(&election->open_slabs, value >> STEP_BITS);
		if (slab && value < slab->end)
			bitmap_set(election->is_pointed_at, slab_bit(gslice, slab, value));
	}
}

// Free memory is passed over: it may remember an earlier slab in the same place.
static void note_all_pointers(struct election *election)
{
	const struct heap *heap = election->gslice->heap;
	range_vector unused = {0};
	vector_each(outer, &heap->all->list)
		vector_each(range, &(*outer)->free_ranges)
			vector_push(&unused, (struct range){range->start, range->end});
	ranges_merge(&unused);
	vector_each(mapping, &heap->snapshot->mappings) {
		struct range rest = {mapping->start, mapping->end}, gap;
		while (mapping->flags & MAPPING_WRITE && ranges_next_gap(&unused, &rest, &gap))
			note_pointers(election, gap);
	}
	vector_free(&unused);
}

static void count_votes(const struct election *election, const struct slab *slab, unsigned *votes)
{
	const struct gslice *gslice = election->gslice;
	struct reader reader = {.snapshot = gslice->heap->snapshot};
	for (uint64_t offset = 0; offset < slab->end - slab->start; offset += gslice->granule) {
		uint64_t address = slab->start + offset, class;
		const struct gtype *type =
			reader_word(&reader, address, &class) ? gtype_of_class(&election->types, class) : NULL;
		if (type && type->private_size <= offset &&
		    align_up(type->private_size + type->instance_size, gslice->granule) == slab->chunk_size)
			votes[(offset - type->private_size) % slab->chunk_size / gslice->granule] += INSTANCE_VOTES;
		else if (bitmap_get(election->is_pointed_at, slab_bit(gslice, slab, address)))
			votes[offset % slab->chunk_size / gslice->granule]++;
	}
}

// Of colours with equal votes the lowest wins, since a member lies after the start of its chunk.
static bool elect(const struct election *election, struct slab *slab)
{
	uint64_t granule = election->gslice->granule, best = 0;
	AUTO_FREE unsigned *votes = NEW_ARRAY(unsigned, slab->chunk_size / granule);
	count_votes(election, slab, votes);
	for (uint64_t colour = 1; colour < slab_padding(slab) / granule; colour++)
		best = votes[colour] > votes[best] ? colour : best;
	slab->colour = best * granule;
	return votes[best];
}

void gslice_infer_colours(struct gslice *gslice)
{
	struct election election = {.gslice = gslice};
	size_t unsure = 0;
	list_open_slabs(&election);
	if (!election.open_slabs.count)
		return;
	election.is_pointed_at = bitmap_new(gslice->bit_count);
	gtypes_read(gslice->heap, &election.types);
	note_all_pointers(&election);
	vector_each(slab, &gslice->slabs)
		if (slab->colour == UNKNOWN_COLOUR)
			unsure += !elect(&election, slab);
	if (unsure)
		journal_warn(
			gslice->heap->journal,
			"nothing shows where the blocks of %s GSlice slab%s start, so their addresses may be too "
			"low, though their count and size are right; G_SLICE=always-malloc makes them exact",
			human_count(unsure).text, plural(unsure));
	free(election.is_pointed_at);
	gtypes_free(&election.types);
	map_free(&election.open_slabs);
}
