// Threads that were stopped in the middle of Haskell code.
//
// The runtime describes a thread's stack only where it can collect. In between, the stack pointer is in a register,
// the innermost frame has no description, and no SRT on the stack speaks for the code that is running. We take the
// registers and that frame as possible pointers, and find the SRT by searching back from the instruction.
#include "base/text.h"
#include "debuginfo/stacks.h"
#include "heapwalkers/ghc/ghc.h"

enum {
	// By their DWARF numbers.
	HASKELL_STACK_REGISTER = 6, // rbp
	HEAP_REGISTER = 12,
	BASE_REGISTER = 13,

	CAPABILITY_REGISTERS = 24, // where the base register points
	LARGEST_FRAME = 64 << 10,
	DEEPEST_C_CALL = 32,
};

static bool frames_lead_to(struct ghc *ghc, uint64_t address, uint64_t end)
{
	for (uint64_t size; address < end && (size = ghc_frame_size(ghc, address, end));)
		address += size;
	return address == end;
}

// The first frame that can be read may be one that the code has taken apart, so only its SRT is trusted.
static void read_stack(struct ghc *ghc, struct haskell_thread *thread, uint64_t top, uint64_t end)
{
	uint64_t first = top;
	while (first < end && !frames_lead_to(ghc, first, end))
		first = first - top < LARGEST_FRAME ? first + WORD : end;
	thread->frames = first;
	if (first < end) {
		thread->frames += ghc_frame_size(ghc, first, end);
		vector_push(&thread->loose, ghc_info_of(ghc, first)->srt);
	}
	for (uint64_t at = top; at < thread->frames; at += WORD)
		vector_push(&thread->loose, ghc_word(ghc, at));
	map_put(&ghc->running_frames, thread->stack, thread->frames);
}

static bool is_c_code(struct program *program, uint64_t pc)
{
	const struct module *module = program_module_at(program, pc);
	const struct symbol *symbol = program_symbol_at(program, pc);
	return !module || module_is_system(module) || (symbol && !ends_with(symbol->name, "_info"));
}

// The closure of a top-level function doubles as its SRT, and its info table does not lead there.
static uint64_t find_static_closure(struct ghc *ghc, uint64_t code)
{
	const struct module *module = program_module_at(ghc->heap->program, code);
	vector_each(segment, &module->segments) {
		uint64_t start = module->bias + segment->p_vaddr;
		uint64_t end = start + min_u64(segment->p_filesz, module->file.size);
		for (uint64_t at = align_up(start, WORD);
		     segment->p_type == PT_LOAD && segment->p_flags & PF_W && at < end; at += WORD)
			if (ghc_word(ghc, at) == code)
				return at;
	}
	return 0;
}

// The static closure that leads to all that the function at that instruction mentions; or 0.
static uint64_t find_srt(struct ghc *ghc, uint64_t pc)
{
	const struct info *info = ghc_info(ghc, ghc_enclosing_code(ghc, pc));
	if (!info)
		return 0;
	return info->type == FUN_STATIC && info->pointers ? find_static_closure(ghc, info->code) : info->srt;
}

static bool is_frame_of(const struct frame *frame, uint64_t capability, struct range stack)
{
	const struct registers *registers = &frame->registers;
	uint64_t top = registers->values[HASKELL_STACK_REGISTER];
	return registers_has(registers, BASE_REGISTER) && registers_has(registers, HASKELL_STACK_REGISTER) &&
	       registers->values[BASE_REGISTER] == capability + CAPABILITY_REGISTERS && top >= stack.start &&
	       top <= stack.end;
}

// The machine's frame in which the thread runs. C code that it calls keeps its registers, or saves them.
static const struct frame *find_frame(struct ghc *ghc, const frame_vector *stacks, uint64_t tso, struct range stack)
{
	uint64_t capability = ghc_word(ghc, tso + ghc->series->capability);
	for (size_t i = 0; i < ghc->heap->snapshot->threads.count; i++)
		for (size_t depth = 0; depth < min_u64(stacks[i].count, DEEPEST_C_CALL); depth++)
			if (is_frame_of(&stacks[i].items[depth], capability, stack) &&
			    !is_c_code(ghc->heap->program, stacks[i].items[depth].pc))
				return &stacks[i].items[depth];
	return NULL;
}

static void read_thread(struct ghc *ghc, const frame_vector *stacks, struct haskell_thread *thread)
{
	struct closure stack;
	if (!ghc_closure(ghc, untag(ghc_word(ghc, thread->tso + TSO_STACK)), &stack) || stack.info->type != STACK)
		return;
	thread->stack = stack.address;
	struct range payload = {stack.address + STACK_PAYLOAD, stack.address + stack.size};
	uint64_t top = ghc_word(ghc, stack.address + STACK_POINTER); // still right if it is only just starting
	const struct frame *frame = find_frame(ghc, stacks, thread->tso, payload);
	if (frame) {
		top = frame->registers.values[HASKELL_STACK_REGISTER];
		vector_push(&thread->loose, find_srt(ghc, frame->pc));
		for (unsigned number = 0; number < MAX_REGISTERS; number++)
			if (registers_has(&frame->registers, number) && number != HEAP_REGISTER)
				vector_push(&thread->loose, frame->registers.values[number]);
	}
	read_stack(ghc, thread, untag(min_u64(max_u64(top, payload.start), payload.end)), payload.end);
}

void ghc_read_running_threads(struct ghc *ghc)
{
	frame_vector *stacks = NULL;
	vector_each(thread, &ghc->threads) {
		if (!thread->is_running)
			continue;
		stacks = stacks ? stacks : stacks_unwind(ghc->heap->program);
		read_thread(ghc, stacks, thread);
	}
	if (!stacks)
		return;
	stacks_destroy(stacks, ghc->heap->snapshot->threads.count);
	journal_warn(ghc->heap->journal,
	             "Haskell code was running, so what its innermost frame holds is an estimate; "
	             "a snapshot of the program while it waits is exact");
}
