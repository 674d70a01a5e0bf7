// A game server takes particles from slabs that it maps itself and unmaps only when they are empty. After a storm
// a few long-lived embers remain in each slab, so particle_slabs keeps its peak size while nearly all of it is
// free.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <stdint.h>
#include <sys/mman.h>
#include <sys/queue.h>
#define SLAB_BYTES 65536ul

struct slab {
	LIST_ENTRY(slab) link;
	struct slab_cache *cache;
	void *vacant;
	unsigned used;
};

struct slab_cache {
	size_t item_size, slab_count;
	LIST_HEAD(, slab) partial, full;
};

struct particle {
	struct particle *next;
	float trail[24];
	int frames_left;
};

struct voxel_column {
	struct voxel_column *next;
	unsigned char blocks[504];
};
static struct slab_cache particle_slabs = {sizeof(struct particle)}, terrain_slabs = {sizeof(struct voxel_column)};

static struct {
	struct particle *effects;
	struct voxel_column *ground;
} level;

static void grow(struct slab_cache *cache)
{
	char *raw = mmap(NULL, 2 * SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (raw == MAP_FAILED)
		abort();
	size_t lead = SLAB_BYTES - (uintptr_t)raw % SLAB_BYTES;
	munmap(raw, lead);
	if (lead < SLAB_BYTES)
		munmap(raw + lead + SLAB_BYTES, SLAB_BYTES - lead);
	struct slab *slab = (struct slab *)(raw + lead);
	slab->cache = cache;
	for (size_t at = 64; at + cache->item_size <= SLAB_BYTES; at += cache->item_size) {
		void **item = (void **)((char *)slab + at);
		*item = slab->vacant;
		slab->vacant = item;
	}
	LIST_INSERT_HEAD(&cache->partial, slab, link);
	cache->slab_count++;
}

static void *take(struct slab_cache *cache)
{
	if (LIST_EMPTY(&cache->partial))
		grow(cache);
	struct slab *slab = LIST_FIRST(&cache->partial);
	void **item = slab->vacant;
	slab->used++;
	if (!(slab->vacant = *item)) {
		LIST_REMOVE(slab, link);
		LIST_INSERT_HEAD(&cache->full, slab, link);
	}
	return item;
}

static void give_back(void *item)
{
	struct slab *slab = (struct slab *)((uintptr_t)item & -SLAB_BYTES);
	memcpy(item, &slab->vacant, sizeof slab->vacant);
	slab->vacant = item;
	LIST_REMOVE(slab, link);
	if (--slab->used) {
		LIST_INSERT_HEAD(&slab->cache->partial, slab, link);
	} else {
		slab->cache->slab_count--;
		munmap(slab, SLAB_BYTES);
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 24000; i++) {
		struct voxel_column *column = memset(take(&terrain_slabs), 3, sizeof *column);
		column->next = level.ground;
		level.ground = column;
	}
	for (int i = 0; i < 430000; i++) {
		struct particle *particle = take(&particle_slabs);
		*particle = (struct particle){level.effects, {i, 1, 2}, i % 200 ? 1 : 100000};
		level.effects = particle;
	}
	for (struct particle **link = &level.effects, *particle; (particle = *link);) {
		if (--particle->frames_left) {
			link = &particle->next;
		} else {
			*link = particle->next;
			give_back(particle);
		}
	}
	truth_say("cause\tparticle_slabs|\\bparticle\\b\t%zu\t25\n", particle_slabs.slab_count * SLAB_BYTES);
	truth_ready();
	KEEP(&level);
}
