// A heap of cells that lives in one block of another heap, to prove each phase of the walker interface.
#include "base/bitmap.h"
#include "child.h"
#include "heap/heaps.h"

enum { BLOCKS = 3, CELLS = 8, LIVE_CELLS = 5, NURSERY = 1 };

/** The program knows a cell by `next`, past its header. */
struct cell {
	uintptr_t is_live;
	void *next;
};

// The outer heap hands out rows. The inner one has row NURSERY; its list ends in the outer heap's last block.
static struct cell rows[BLOCKS][CELLS];
static void *first_cell;

static void build_heap(int ready)
{
	for (int i = 0; i < LIVE_CELLS; i++) {
		void *next = i + 1 < LIVE_CELLS ? (void *)&rows[NURSERY][i + 1].next : rows[BLOCKS - 1];
		rows[NURSERY][i] = (struct cell){.is_live = true, .next = next};
	}
	*(void *volatile *)&first_cell = &rows[NURSERY][0].next;
	child_wait(ready);
}

static bool walk_rows(struct heap *heap)
{
	unsigned arena = heap_add_arena(heap, (struct arena){.name = "rows"});
	heap_add_space(heap, arena, (uintptr_t)rows, (uintptr_t)(rows + BLOCKS));
	for (int i = BLOCKS; i--;)
		heap_add_block(heap, (uintptr_t)rows[i], sizeof rows[i], 0);
	return true;
}

static bool walk_cells(struct heap *heap)
{
	struct range nursery = heap_outer_block(heap, snapshot_word(heap->snapshot, (uintptr_t)&first_cell));
	heap_add_space(heap, heap_add_arena(heap, (struct arena){.name = "nursery"}), nursery.start, nursery.end);
	for (uint64_t cell = nursery.start; cell < nursery.end; cell += sizeof(struct cell)) {
		if (snapshot_word(heap->snapshot, cell))
			heap_add_block(heap, cell, sizeof(struct cell), offsetof(struct cell, next));
		else
			heap_add_free(heap, cell, sizeof(struct cell), 1);
	}
	return true;
}

static uint32_t target_of(const struct heap *heap, uint64_t address)
{
	return heaps_object_at(heap->all, snapshot_word(heap->snapshot, address));
}

static void annotate_cells(struct heap *heap, struct notes *notes)
{
	const struct blocks *objects = &heap->all->objects;
	for (uint32_t object = 0; object < objects->count; object++) {
		if (heaps_heap_of(heap->all, object) != heap)
			continue;
		uint32_t next = target_of(heap, block_address(objects, object));
		notes_set_type(notes, object, notes_type(notes, "cell"));
		notes_set_precise(notes, object);
		notes_add_reference(notes, object, offsetof(struct cell, next), next);
		if (heaps_heap_of(heap->all, next) != heap)
			notes_set_type(notes, next, notes_type(notes, "payload"));
	}
	uint32_t root = notes_add_root(
		notes, (struct root){.name = "cell list", .kind = ROOT_RUNTIME, .rank = RANK_GLOBAL});
	notes_add_root_reference(notes, root, ".first", target_of(heap, (uintptr_t)&first_cell));
}

static bool walk_nothing(struct heap *heap)
{
	heap->state = NEW(int); // a leak, unless `destroy` is called all the same
	return false;
}

static void free_state(struct heap *heap)
{
	free(heap->state);
}

static const struct heap_walker absent = {.name = "absent", .walk = walk_nothing, .destroy = free_state};
static const struct heap_walker outer = {.name = "rows", .is_malloc = true, .walk = walk_rows};
static const struct heap_walker inner = {
	.name = "cells", .is_collected = true, .walk = walk_cells, .annotate = annotate_cells};

static struct child target;

static int inspect(void **state)
{
	static const struct heap_walker *const walkers[] = {&absent, &outer, &inner, NULL};
	child_inspect(&target, build_heap);
	struct heaps *heaps;
	assert_no_error(heaps_walk(target.program, walkers, &heaps));
	*state = heaps;
	return 0;
}

static int release(void **state)
{
	heaps_destroy(*state);
	child_free(&target);
	return 0;
}

static uint32_t object_at(const struct heaps *heaps, const void *pointer)
{
	return heaps_object_at(heaps, (uintptr_t)pointer);
}

static void the_inner_heap_takes_over_its_block(void **state)
{
	const struct heaps *heaps = *state;
	uint64_t bytes[2] = {0};
	assert_int_equal(heaps->list.count, 3); // with `mmap`
	for (uint32_t object = 0; object < heaps->objects.count; object++)
		if (!heaps_is_mapping(heaps, object))
			bytes[heaps_heap_of(heaps, object)->walker == &inner] +=
				block_size(&heaps->objects, object);
	assert_int_equal(bytes[0], (BLOCKS - 1) * sizeof rows[0]);
	assert_int_equal(bytes[1], LIVE_CELLS * sizeof(struct cell));
	assert_int_equal(object_at(heaps, &rows[NURSERY][LIVE_CELLS]), NO_OBJECT);
	assert_int_equal(block_address(&heaps->objects, object_at(heaps, &rows[NURSERY][2])),
	                 (uintptr_t)&rows[NURSERY][2].next);
}

static void a_walker_types_objects_of_any_heap(void **state)
{
	const struct heaps *heaps = *state;
	const struct notes *notes = &heaps->notes;
	uint32_t cell = object_at(heaps, rows[NURSERY]), payload = object_at(heaps, rows[BLOCKS - 1]);
	assert_string_equal(notes->types.items[notes->type_of[cell]].name, "cell");
	assert_string_equal(notes->types.items[notes->type_of[payload]].name, "payload");
	assert_ptr_equal(notes->types.items[notes->type_of[payload]].author->walker, &inner);
	assert_int_equal(notes->type_of[object_at(heaps, rows[0])], 0);
	assert_true(bitmap_get(notes->is_precise, cell));
	assert_false(bitmap_get(notes->is_precise, payload));
}

static void references_lead_from_the_root_into_the_outer_heap(void **state)
{
	const struct heaps *heaps = *state;
	const struct notes *notes = &heaps->notes;
	assert_int_equal(notes->root_references.count, 1);
	assert_string_equal(notes->via_names.items[notes->root_references.items->slot], ".first");
	uint32_t object = notes->root_references.items->target;
	assert_int_equal(notes->references.count, LIVE_CELLS);
	vector_each(reference, &notes->references) {
		assert_int_equal(reference->holder, object);
		assert_int_equal(reference->slot, 1);
		object = reference->target;
	}
	assert_int_equal(object, object_at(heaps, rows[BLOCKS - 1]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_inner_heap_takes_over_its_block),
		cmocka_unit_test(a_walker_types_objects_of_any_heap),
		cmocka_unit_test(references_lead_from_the_root_into_the_outer_heap),
	};
	return cmocka_run_group_tests(tests, inspect, release);
}
