// The state that the parts of the GSlice walker share; gslice.c tells how it works.
#pragma once

#include "heapwalkers/glib/glib.h"

#define UNKNOWN_COLOUR UINT32_MAX

struct slab {
	uint64_t start, end; // where its chunks and its padding lie; its record follows
	uint64_t first_bit;  // in bitmaps that have a bit for each granule of each slab
	uint32_t chunk_size;
	uint32_t colour; // the offset of its first chunk
};

struct gslice {
	struct heap *heap;
	uint64_t word, granule; // chunks are whole granules, of two words
	uint64_t size_classes;
	uint64_t slab_rings, magazine_rings; // arrays, by size class
	VECTOR(struct slab) slabs;           // sorted and disjoint
	uint64_t bit_count;
	uint64_t *is_free;
};

static inline uint64_t slab_bit(const struct gslice *gslice, const struct slab *slab, uint64_t address)
{
	return slab->first_bit + (address - slab->start) / gslice->granule;
}

static inline uint64_t slab_padding(const struct slab *slab)
{
	return (slab->end - slab->start) % slab->chunk_size;
}

/** Gives a colour to each slab that has none yet. */
void gslice_infer_colours(struct gslice *gslice);
