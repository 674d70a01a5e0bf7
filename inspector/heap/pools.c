#include "heap/pools.h"

#include "base/text.h"
#include "heap/late.h"

#include <inttypes.h>

enum { WIDEST_ALIGNMENT = 16 };

static struct pool_set *pools_of(struct heap *heap)
{
	return heap->pools = heap->pools ? heap->pools : NEW(struct pool_set);
}

unsigned heap_add_pool(struct heap *heap, struct memory_pool pool)
{
	AUTO_FREE char *row =
		string_format("%s at 0x%" PRIx64, pool.name ? pool.name : pool.kind, pool.header.start);
	AUTO_FREE char *type =
		pool.name ? string_format("%s \"%s\"", pool.kind, pool.name) : string_copy(pool.kind);
	pool.kind = pool_intern(&heap->pool, pool.kind);
	pool.name = pool.name ? pool_intern(&heap->pool, pool.name) : NULL;
	pool.type_name = pool_intern(&heap->pool, type);
	pool.arena = heap_add_arena(heap, (struct arena){.name = row});
	pool.object = NO_OBJECT;
	struct pool_set *pools = pools_of(heap);
	vector_push(&pools->list, pool);
	return pool.arena;
}

void heap_add_chunk(struct heap *heap, uint64_t start, uint64_t end)
{
	unsigned word = heap->snapshot->word_size;
	start = align_up(start, word);
	if (start >= end)
		return;
	struct pool_set *pools = pools_of(heap);
	vector_push(&pools->chunks, (struct range){start, end});
	const struct late_pools *late = heap->all->late;
	uint64_t address = start; // by which the program knows the current block
	for (size_t i = late ? late_first_cut(late, start) : 0; late && i < late->cuts.count; i++) {
		uint64_t cut = late->cuts.items[i], next = align_down(cut, word);
		if (cut >= end)
			break;
		if (next == start && i && late->cuts.items[i - 1] >= start)
			continue; // a second string that begins in the same word
		heap_add_block(heap, start, next - start, address - start);
		start = next;
		address = cut;
	}
	heap_add_block(heap, start, end - start, address - start);
}

void heap_set_owner(struct heap *heap, uint64_t block, uint64_t owner)
{
	struct pool_set *pools = pools_of(heap);
	vector_push(&pools->owned, (struct owned_block){.block = block, .owner = owner});
}

uint64_t chunk_smallest_request(const struct heap *heap, uint64_t size)
{
	return size - min_u64(size, WIDEST_ALIGNMENT) + 1;
}

static int compare_arena_to_pool(const void *arena, const void *pool)
{
	return COMPARE(*(const unsigned *)arena, ((const struct memory_pool *)pool)->arena);
}

const struct memory_pool *heap_pool_of_arena(const struct heap *heap, unsigned arena)
{
	const struct pool_set *pools = heap->pools;
	if (!pools || !pools->list.count)
		return NULL;
	return bsearch(&arena, pools->list.items, pools->list.count, sizeof *pools->list.items,
	               compare_arena_to_pool);
}

const struct memory_pool *heaps_pool_of(const struct heaps *heaps, uint32_t object)
{
	const struct heap *heap = heaps_heap_of(heaps, object);
	const struct space *space =
		heap->pools ? ranges_find(&heap->spaces, block_start(&heaps->objects, object)) : NULL;
	return space ? heap_pool_of_arena(heap, space->arena) : NULL;
}

bool heaps_is_in_chunk(const struct heaps *heaps, uint32_t object)
{
	const struct pool_set *pools = heaps_heap_of(heaps, object)->pools;
	return pools && ranges_find(&pools->chunks, block_start(&heaps->objects, object));
}

static void add_header_spaces(struct heap *heap)
{
	VECTOR(struct space) missing = {0};
	vector_each(pool, &heap->pools->list) {
		size_t next = ranges_index(&heap->spaces, pool->header.start);
		if (next == heap->spaces.count || heap->spaces.items[next].start >= pool->header.end)
			vector_push(&missing, (struct space){.start = pool->header.start,
			                                     .end = pool->header.end,
			                                     .arena = pool->arena});
		if (program_module_at(heap->program, pool->header.start)) // or it would be a root as well
			heap_exclude(heap, pool->header.start, pool->header.end);
	}
	vector_each(space, &missing)
		vector_push(&heap->spaces, *space);
	if (missing.count)
		ranges_make_disjoint(&heap->spaces);
	vector_free(&missing);
}

/** By arena: the bytes of its spaces that are neither in a block nor another heap's. The caller frees it. */
static uint64_t *measure_rests(const struct heap *heap, const range_vector *inner)
{
	uint64_t *rests = NEW_ARRAY(uint64_t, heap->arenas.count);
	const struct blocks *blocks = &heap->blocks;
	size_t block = 0;
	vector_each(space, &heap->spaces) {
		uint64_t taken = ranges_overlap(inner, space->start, space->end);
		for (; block < blocks->count && block_start(blocks, block) < space->end; block++)
			taken += block_start(blocks, block) >= space->start ? block_span(blocks, block) : 0;
		rests[space->arena] += space->end - space->start - min_u64(taken, space->end - space->start);
	}
	return rests;
}

void pools_add_headers(struct heap *heap, const range_vector *inner)
{
	ranges_make_disjoint(&heap->pools->chunks);
	if (!heap->pools->list.count)
		return;
	add_header_spaces(heap);
	AUTO_FREE uint64_t *rests = measure_rests(heap, inner);
	struct blocks headers = {0};
	vector_each(pool, &heap->pools->list) {
		struct range header = pool->header;
		if (header.start < header.end && !ranges_overlap(inner, header.start, header.end))
			blocks_add(&headers,
			           &(struct block){.start = header.start,
			                           .end = header.end,
			                           .size = max_u64(rests[pool->arena], header.end - header.start),
			                           .heap = heap->id});
	}
	blocks_sort(&headers);
	blocks_merge(&heap->blocks, &headers);
}

// A pool whose record is a variable needs no pointer to live.
static void hold_static_header(struct heap *heap, struct notes *notes, const struct memory_pool *pool)
{
	const struct symbol *symbol = program_symbol_at(heap->program, pool->header.start);
	struct root root = {.name = symbol ? program_demangle(heap->program, symbol->name) : pool->type_name,
	                    .kind = ROOT_GLOBAL,
	                    .rank = RANK_GLOBAL};
	notes_add_root_reference(notes, notes_add_root(notes, root), NULL, pool->object);
}

static void find_headers(struct heap *heap, struct notes *notes)
{
	const struct heaps *heaps = notes->heaps;
	vector_each(pool, &heap->pools->list) {
		uint32_t object = heaps_object_at(heaps, pool->header.start);
		if (object == NO_OBJECT || heaps_heap_of(heaps, object) != heap ||
		    block_start(&heaps->objects, object) != pool->header.start)
			continue;
		pool->object = object;
		notes_set_type(notes, object, notes_type(notes, pool->type_name));
		if (program_module_at(heap->program, pool->header.start))
			hold_static_header(heap, notes, pool);
	}
}

// Where the owner has a pointer to what it owns, the reference takes that word, and so its field's name.
static void link_through_fields(struct notes *notes, uint32_t owner, uint32_t *owners)
{
	const struct heaps *heaps = notes->heaps;
	unsigned word = heaps->snapshot->word_size;
	uint64_t start = block_start(&heaps->objects, owner);
	struct range rest = {start, block_end(&heaps->objects, owner)};
	for (struct extent stored; snapshot_next_stored(heaps->snapshot, &rest, &stored);) {
		for (uint64_t at = 0; at + word <= stored.end - stored.start; at += word) {
			uint64_t value = load_number(stored.bytes + at, word);
			uint32_t target = value ? heaps_object_at(heaps, value) : NO_OBJECT;
			if (target == NO_OBJECT || owners[target] != owner + 1 ||
			    block_start(&heaps->objects, target) != value)
				continue;
			notes_add_link(notes, owner, stored.start + at - start, target, LINK_OWNING);
			owners[target] = 0;
		}
	}
}

void pools_annotate(struct heap *heap, struct notes *notes)
{
	const struct heaps *heaps = notes->heaps;
	const struct blocks *objects = &heaps->objects;
	find_headers(heap, notes);
	AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, objects->count); // each one more than its index; or 0
	const struct space *space = heap->spaces.items, *end = space ? space + heap->spaces.count : NULL;
	for (uint32_t object = 0; space && object < objects->count; object++) {
		if (block_heap(objects, object) != heap->id)
			continue;
		while (space + 1 < end && space->end <= block_start(objects, object))
			space++;
		const struct memory_pool *pool = heap_pool_of_arena(heap, space->arena);
		if (pool && pool->object != object)
			owners[object] = pool->object + 1;
		if (block_address(objects, object) % heaps->snapshot->word_size) // only text is packed so closely
			notes_set_type(notes, object, notes_builtin_type(notes, "char[]"));
	}
	vector_each(pool, &heap->pools->list)
		if (pool->object != NO_OBJECT && pool->parent)
			owners[pool->object] = heaps_object_at(heaps, pool->parent) + 1;

	AUTO_FREE uint64_t *has_fields = bitmap_new(objects->count);
	vector_each(owned, &heap->pools->owned) {
		uint32_t block = heaps_object_at(heaps, owned->block), owner = heaps_object_at(heaps, owned->owner);
		if (block == NO_OBJECT || owner == NO_OBJECT)
			continue;
		owners[block] = owner + 1;
		bitmap_set(has_fields, owner);
	}
	vector_free(&heap->pools->owned);
	bitmap_each(owner, has_fields, objects->count)
		link_through_fields(notes, owner, owners);
	for (uint32_t object = 0; object < objects->count; object++)
		if (owners[object])
			notes_add_link(notes, owners[object] - 1, NO_OFFSET, object, LINK_OWNING);
}

void pool_set_destroy(struct pool_set *pools)
{
	if (!pools)
		return;
	vector_free(&pools->list);
	vector_free(&pools->chunks);
	vector_free(&pools->owned);
	free(pools);
}
