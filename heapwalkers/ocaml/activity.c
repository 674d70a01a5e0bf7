// What the threads were doing when the snapshot was taken.
//
// OCaml code keeps the allocation pointer in r15 and the domain's state in r14, and brings that state up to date
// only when it calls C code that may collect. Such a call has a frame descriptor. So a thread is running OCaml
// code, and its registers are the truth, if its innermost OCaml frame is the innermost of all or waits without one.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { STATE_REGISTER = 14, YOUNG_POINTER_REGISTER = 15 };

static const char minor_collection[] = "minor collection";

static const char *collection_in(struct ocaml *ocaml, const struct frame *frame)
{
	const struct symbol *symbol = program_symbol_at(ocaml->heap->program, frame->pc);
	const char *name = symbol ? symbol->name : "";
	if (equal(name, "caml_compact_heap") || starts_with(name, "do_compaction"))
		return "compaction";
	return starts_with(name, "caml_empty_minor_heap_promote") ? minor_collection : NULL;
}

static void note_runner(struct ocaml *ocaml, const struct thread *thread, size_t index,
                        const struct registers *registers)
{
	if (!registers_has(registers, STATE_REGISTER) || !registers_has(registers, YOUNG_POINTER_REGISTER))
		return;
	uint64_t pointer = registers->values[YOUNG_POINTER_REGISTER];
	vector_each(domain, &ocaml->domains) {
		if (domain->state != registers->values[STATE_REGISTER])
			continue;
		domain->runner = thread;
		domain->running_frame = index;
		// Just after a C call the register is the one that is out of date.
		if (pointer <= domain->minor_heap.end && pointer >= domain->minor_heap.start - SMALLEST_PAGE)
			domain->young_pointer = min_u64(domain->young_pointer, pointer);
	}
}

/** Whether it is the runtime's assembly code, which is on the way from OCaml to C or back. */
static bool is_glue(const struct ocaml *ocaml, uint64_t address)
{
	return address >= ocaml_symbol(ocaml, "caml_system__code_begin") &&
	       address < ocaml_symbol(ocaml, "caml_system__code_end");
}

static const char *examine_thread(struct ocaml *ocaml, const struct thread *thread, const frame_vector *stack)
{
	for (size_t i = 0; i < stack->count; i++) {
		const struct frame *frame = &stack->items[i];
		const char *collection = collection_in(ocaml, frame);
		if (collection)
			return collection;
		if (!ranges_find(&ocaml->by_code, frame->pc))
			continue;
		if (i == 0 || !ranges_find(&ocaml->descriptors, frame->registers.pc) ||
		    (i == 1 && is_glue(ocaml, stack->items[0].pc)))
			note_runner(ocaml, thread, i, &frame->registers);
		break;
	}
	return NULL;
}

const char *ocaml_find_activity(struct ocaml *ocaml)
{
	const struct snapshot *snapshot = ocaml->heap->snapshot;
	if (!ocaml->version->has_domains &&
	    ocaml_field(ocaml, ocaml->domains.items[0].state, STATE4_IN_MINOR_COLLECTION))
		return minor_collection;
	ocaml->stacks = stacks_unwind(ocaml->heap->program);
	ocaml->thread_count = snapshot->threads.count;
	const char *collection = NULL;
	for (size_t i = 0; i < ocaml->thread_count && !collection; i++)
		collection = examine_thread(ocaml, &snapshot->threads.items[i], &ocaml->stacks[i]);
	return collection;
}
