// Roots that threads hold: their local variables, the other words of their frames, and their registers.
#include "debuginfo/type_names.h"
#include "debuginfo/variables.h"
#include "scan/scan.h"

/** A variable that is in pieces is put together in a buffer of at most this size. */
enum { LARGEST_ASSEMBLED = 1 << 16 };

static const char *module_name_at(const struct root_scan *scan, uint64_t address)
{
	const struct module *module = program_module_at(scan->program, address);
	return module ? module->name : NULL;
}

static void assemble(const struct root_scan *scan, const struct local *pieces, size_t count, uint8_t *ret,
                     uint64_t size)
{
	for (const struct local *local = pieces; local < pieces + count; local++) {
		const struct piece *piece = &local->piece;
		if (piece->offset >= size)
			continue;
		uint64_t length = min_u64(piece->size, size - piece->offset);
		if (piece->in_memory)
			snapshot_read(scan->snapshot, piece->value, ret + piece->offset, length);
		else
			memcpy(ret + piece->offset, &piece->value, min_u64(length, sizeof piece->value));
	}
}

static void scan_local(struct root_scan *scan, struct draft draft, const struct local *pieces, size_t count)
{
	draft.root.type = pieces->type;
	draft.root.type_name = pieces->type->name;
	draft.root.size = pieces->type->size;
	if (count == 1 && pieces->piece.in_memory && !pieces->piece.offset) {
		draft.root.address = pieces->piece.value;
		draft.root.size = pieces->piece.size;
		// A variable that the compiler left where the caller had it, in an object or a global, is not on
		// the stack.
		const struct area *area = ranges_find(&scan->graph->heaps->areas, draft.root.address);
		if (area && area->kind != AREA_DATA)
			root_scan_memory(scan, &draft,
			                 (struct range){draft.root.address,
			                                min_u64(draft.root.address + draft.root.size, area->end)});
	} else if (draft.root.size <= LARGEST_ASSEMBLED) {
		AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, draft.root.size);
		assemble(scan, pieces, count, bytes, draft.root.size);
		draft.root.bytes = bytes;
		root_scan_bytes(scan, &draft);
	}
	if (draft.number)
		scan->graph->roots.items[draft.number - 1].name =
			pool_format(&scan->graph->pool, "%s(): %s",
		                    name_abridge(&scan->graph->pool, pieces->function), pieces->name);
}

static size_t count_pieces(const struct local *first, const struct local *end)
{
	const struct local *next = first + 1;
	while (next < end && next->name == first->name && next->function == first->function &&
	       next->type == first->type && next->piece.offset > next[-1].piece.offset)
		next++;
	return next - first;
}

static bool is_in_allocator(const struct heaps *heaps, uint64_t pc)
{
	vector_each(heap, &heaps->list)
		if (ranges_find(&(*heap)->code, pc))
			return true;
	return false;
}

// An allocator's variables see the program's objects as its own records, so they stay raw words.
static void scan_locals(struct root_scan *scan, const struct thread *thread, const frame_vector *frames)
{
	local_vector locals = {0};
	vector_each(frame, frames) {
		if (is_in_allocator(scan->graph->heaps, frame->pc))
			continue;
		locals.count = 0;
		frame_locals(scan->program, frame, &locals);
		struct draft draft = {.root = {.name = NULL,
		                               .kind = ROOT_STACK,
		                               .rank = RANK_LOCAL,
		                               .module = module_name_at(scan, frame->pc),
		                               .thread = thread->tid,
		                               .frame = frame - frames->items + 1}};
		for (size_t next = 0, count; next < locals.count; next += count) {
			count = count_pieces(&locals.items[next], locals.items + locals.count);
			scan_local(scan, draft, &locals.items[next], count);
		}
	}
	vector_free(&locals);
}

static void scan_raw(struct root_scan *scan, const struct thread *thread, const frame_vector *frames, size_t frame,
                     struct range range)
{
	struct draft draft = {.root = {.name = "stack",
	                               .kind = ROOT_STACK,
	                               .rank = RANK_RAW,
	                               .address = range.start,
	                               .thread = thread->tid,
	                               .size = range.end - range.start,
	                               .frame = min_u64(frame + 1, frames->count)}};
	root_scan_memory(scan, &draft, range);
	if (!draft.number || frame >= frames->count)
		return;
	struct root *root = &scan->graph->roots.items[draft.number - 1];
	const char *function = program_function_name(scan->program, frames->items[frame].pc);
	root->module = module_name_at(scan, frames->items[frame].pc);
	root->name = function ? pool_format(&scan->graph->pool, "%s(): stack",
	                                    name_abridge(&scan->graph->pool, function))
	                      : root->name;
}

// What lies below the stack pointer is dead. A local's word is scanned again here, at a rank that comes too late to
// own.
static void scan_stack_area(struct root_scan *scan, const struct area *area)
{
	const struct thread *thread = area->thread;
	const frame_vector *frames = &scan->graph->stacks[thread - scan->snapshot->threads.items];
	uint64_t pointer = thread_stack_pointer(scan->snapshot, thread) - scan->snapshot->machine->red_zone;
	uint64_t start = pointer >= area->start && pointer < area->end ? align_down(pointer, scan->graph->word_size)
	                                                               : area->start;
	for (size_t i = 0; i < frames->count; i++) {
		uint64_t end = align_down(frames->items[i].cfa, scan->graph->word_size);
		if (end > start && end <= area->end) {
			scan_raw(scan, thread, frames, i, (struct range){start, end});
			start = end;
		}
	}
	scan_raw(scan, thread, frames, frames->count, (struct range){start, area->end});
}

static void scan_registers(struct root_scan *scan, const struct thread *thread)
{
	unsigned word = scan->graph->word_size;
	byte_vector bytes = {0};
	for (size_t i = 0; i < MAX_REGISTERS; i++)
		bytes_add_number(&bytes, thread->registers.values[i], word);
	bytes_add_number(&bytes, thread->thread_pointer, word);
	bytes_add(&bytes, thread->vectors.bytes, align_down(thread->vectors.left, word));
	bytes_add(&bytes, thread->wide_vectors.bytes, thread->wide_vectors.left);
	struct draft draft = {.root = {.name = "registers",
	                               .kind = ROOT_REGISTER,
	                               .rank = RANK_RAW,
	                               .thread = thread->tid,
	                               .size = bytes.count,
	                               .bytes = bytes.items,
	                               .frame = 1}};
	root_scan_bytes(scan, &draft);
	vector_free(&bytes);
}

void scan_stacks(struct root_scan *scan)
{
	scan->graph->stacks = stacks_unwind(scan->program);
	vector_each(thread, &scan->snapshot->threads) {
		scan_locals(scan, thread, &scan->graph->stacks[thread - scan->snapshot->threads.items]);
		scan_registers(scan, thread);
	}
	vector_each(area, &scan->graph->heaps->areas)
		if (area->kind == AREA_STACK)
			scan_stack_area(scan, area);
}
