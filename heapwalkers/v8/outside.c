// The references from outside the heap. V8 describes none of these structures, so we know them by their shape.
#include "heapwalkers/common/search.h"
#include "heapwalkers/v8/v8.h"

// C++ code holds an object by a global handle: a node in a block of 256, which knows its index there.
enum {
	NODES = 256,
	NODE_SIZE = 32,
	NODE_INDEX = 10,
	NODE_STATE = 11,
	STATE_BITS = 3,
	STATE_STRONG = 1,
	LARGEST_BLOCK_TAIL = 2100
};
enum { ETERNAL_BLOCK = 256 * WORD, LOCAL_BLOCK = 1022 * WORD };

static void add(struct v8 *v8, uint64_t value, enum outside_kind kind, int thread)
{
	if (is_strong(value) && v8_page_at(v8, value))
		vector_push(&v8->outside,
		            (struct outside_reference){.value = value, .kind = kind, .thread = thread});
}

static void add_words(struct v8 *v8, struct range range, enum outside_kind kind, int thread)
{
	for (struct word_cursor cursor = {.snapshot = v8->heap->snapshot, .rest = range};
	     word_cursor_next(&cursor);)
		add(v8, cursor.value, kind, thread);
}

static void try_global_handles(struct v8 *v8, uint64_t block)
{
	struct reader *memory = &v8->reader.memory;
	for (uint64_t i = NODES; i--;)
		if (read_u8(memory, block + i * NODE_SIZE + NODE_INDEX) != i)
			return;
	for (uint64_t node = block; node < block + (uint64_t)NODES * NODE_SIZE; node += NODE_SIZE)
		if ((read_u8(memory, node + NODE_STATE) & STATE_BITS) == STATE_STRONG)
			add(v8, read_u64(memory, node), HELD_BY_HANDLE, 0);
}

// Handles that last as long as the isolate lie in blocks of which every word is an object.
static void try_eternal_handles(struct v8 *v8, uint64_t block)
{
	for (uint64_t at = block; at < block + ETERNAL_BLOCK; at += WORD)
		if (!v8_object(&v8->reader, read_u64(&v8->reader.memory, at)).class)
			return;
	add_words(v8, (struct range){block, block + ETERNAL_BLOCK}, HELD_BY_ISOLATE, 0);
}

// An idle thread's stack has only stale words. While JavaScript runs, its isolate points at the frame that entered
// it.
static void try_stack(struct v8 *v8, uint64_t frame)
{
	enum { ENTRY_MARK = 2, CONSTRUCT_ENTRY_MARK = 4 };
	const struct snapshot *snapshot = v8->heap->snapshot;
	const struct mapping *mapping = ranges_find(&snapshot->mappings, frame);
	uint64_t mark = mapping ? read_u64(&v8->reader.memory, frame - WORD) : 0;
	if (mark != ENTRY_MARK && mark != CONSTRUCT_ENTRY_MARK)
		return;
	vector_each(thread, &snapshot->threads) {
		uint64_t sp = thread->registers.values[snapshot->machine->sp_register];
		if (sp < mapping->start || sp > frame)
			continue;
		add_words(v8, (struct range){sp, frame}, HELD_BY_STACK, thread->tid);
		for (unsigned i = 0; i < MAX_REGISTERS; i++)
			if (registers_has(&thread->registers, i))
				add(v8, thread->registers.values[i], HELD_BY_STACK, thread->tid);
	}
}

// It has the table of V8's own roots, and the next free slot and the end of the current block of local handles.
static void add_isolate(struct v8 *v8, struct range isolate)
{
	add_words(v8, isolate, HELD_BY_ISOLATE, 0);
	for (struct word_cursor cursor = {.snapshot = v8->heap->snapshot, .rest = isolate};
	     word_cursor_next(&cursor);) {
		if (cursor.value % WORD)
			continue;
		struct range block = heap_outer_block(v8->heap, cursor.value);
		if (!block.end)
			try_stack(v8, cursor.value);
		else if (block.end - block.start >= LOCAL_BLOCK &&
		         block.end - block.start <= LOCAL_BLOCK + 2 * WORD &&
		         range_holds((struct range){cursor.value, block.end},
		                     read_u64(&v8->reader.memory, cursor.address + WORD)))
			add_words(v8, (struct range){block.start, cursor.value}, HELD_BY_ISOLATE, 0);
	}
}

void v8_find_outside_references(struct v8 *v8)
{
	vector_each(outer, &v8->heap->all->list) {
		const struct blocks *blocks = &(*outer)->blocks;
		for (size_t i = 0; i < blocks->count; i++) {
			if (block_span(blocks, i) - NODES * NODE_SIZE <= LARGEST_BLOCK_TAIL)
				try_global_handles(v8, block_start(blocks, i));
			else if (block_span(blocks, i) - ETERNAL_BLOCK <= WORD)
				try_eternal_handles(v8, block_start(blocks, i));
		}
	}
	vector_each(isolate, &v8->isolates)
		add_isolate(v8, *isolate);
}
