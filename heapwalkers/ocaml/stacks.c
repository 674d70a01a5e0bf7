// Walks OCaml stacks as the collector does. In native code each return address has a descriptor, which gives its
// frame's size and live slots. A special one ends a run of frames that C code called, and leads to the run before.
// OCaml 5 keeps its frames in fibers, blocks from malloc that each know their parent. Bytecode stacks hold values
// only.
#include "heapwalkers/common/search.h"
#include "heapwalkers/ocaml/ocaml.h"

// Places in words: in a fiber, in the handlers at its top, and where a run of frames ends.
enum { FIBER_SP, FIBER_END = 2 };
enum { HANDLER_COUNT = 3, HANDLER_PARENT = 3 };
enum { LINK4_SP = 2, LINK4_RETURN_ADDRESS, LINK4_REGISTERS };
enum { LINK5_REGISTERS = 3, LINK5_SIZE };

void ocaml_walk_words(struct stack_visitor *visitor, struct range words, uint64_t return_address)
{
	for (struct word_cursor word = {.snapshot = visitor->ocaml->heap->snapshot, .rest = words};
	     word_cursor_next(&word);)
		visitor->visit(visitor, word.value, return_address, 0);
}

static void visit_live_slots(struct stack_visitor *visitor, struct stack_place place, uint64_t descriptor,
                             unsigned count)
{
	struct ocaml *ocaml = visitor->ocaml;
	for (unsigned i = 0; i < count; i++) {
		uint16_t slot = ocaml_word(ocaml, descriptor + sizeof(struct descriptor_head) + i * sizeof slot);
		uint64_t address = slot & 1 ? place.registers + (slot >> 1) * WORD : place.sp + slot;
		visitor->visit(visitor, ocaml_word(ocaml, address), place.return_address, place.sp);
	}
}

/** In OCaml 5 a run starts with a return address, or with frame pointers one word before it. */
static struct stack_place enter_run(struct ocaml *ocaml, uint64_t sp, uint64_t registers, uint64_t end)
{
	if (sp == end)
		return (struct stack_place){0};
	sp += ranges_find(&ocaml->descriptors, ocaml_word(ocaml, sp)) ? 0 : WORD;
	return (struct stack_place){
		.sp = sp + WORD, .return_address = ocaml_word(ocaml, sp), .registers = registers};
}

static struct stack_place leave_run(struct ocaml *ocaml, uint64_t sp, uint64_t end)
{
	if (end)
		return enter_run(ocaml, sp + LINK5_SIZE * WORD, ocaml_field(ocaml, sp, LINK5_REGISTERS), end);
	return (struct stack_place){.sp = ocaml_field(ocaml, sp, LINK4_SP),
	                            .return_address = ocaml_field(ocaml, sp, LINK4_RETURN_ADDRESS),
	                            .registers = ocaml_field(ocaml, sp, LINK4_REGISTERS)};
}

bool ocaml_walk_frames(struct stack_visitor *visitor, struct stack_place place, uint64_t end)
{
	struct ocaml *ocaml = visitor->ocaml;
	for (uint64_t last_sp = 0; place.sp;) {
		const struct descriptor *descriptor = ranges_find(&ocaml->descriptors, place.return_address);
		struct descriptor_head head;
		if (place.sp <= last_sp || (end && place.sp > end) || !descriptor ||
		    !program_read(ocaml->heap->program, descriptor->address, &head, sizeof head))
			return false;
		last_sp = place.sp;
		if (head.size_and_flags == FRAME_RETURNS_TO_C) {
			place = leave_run(ocaml, place.sp, end);
			continue;
		}
		visit_live_slots(visitor, place, descriptor->address, head.live_count);
		place.sp += head.size_and_flags & ~FRAME_FLAGS;
		place.return_address = ocaml_word(ocaml, place.sp - WORD);
	}
	return true;
}

uint64_t ocaml_fiber_end(struct ocaml *ocaml, uint64_t fiber)
{
	uint64_t sp = ocaml_field(ocaml, fiber, FIBER_SP), end = ocaml_field(ocaml, fiber, FIBER_END);
	return fiber < sp && sp <= end && snapshot_is_mapped(ocaml->heap->snapshot, fiber, end) ? end : 0;
}

// A stale word on the stack must not keep what the frame tables call dead, so the scan leaves the block alone.
static void claim_fiber(struct ocaml *ocaml, uint64_t fiber, uint64_t parent)
{
	uint32_t object = ocaml_foreign_object(ocaml, fiber);
	if (object == NO_OBJECT || heaps_is_mapping(ocaml->heap->all, object))
		return;
	notes_set_type(ocaml->notes, object, notes_builtin_type(ocaml->notes, "OCaml stack"));
	notes_set_precise(ocaml->notes, object);
	notes_add_reference(ocaml->notes, object, 0, ocaml_foreign_object(ocaml, parent));
}

bool ocaml_walk_fibers(struct stack_visitor *visitor, uint64_t fiber, uint64_t registers,
                       const struct stack_place *first)
{
	struct ocaml *ocaml = visitor->ocaml;
	AUTO_MAP seen = {0};
	bool is_whole = true;
	for (; ocaml_is_new(&seen, fiber); first = NULL) {
		uint64_t end = ocaml_fiber_end(ocaml, fiber), sp = ocaml_field(ocaml, fiber, FIBER_SP);
		if (!end)
			return false;
		if (ocaml->global_data)
			ocaml_walk_words(visitor, (struct range){sp, end}, 0);
		else
			is_whole &= ocaml_walk_frames(visitor,
			                              first ? *first : enter_run(ocaml, sp, registers, end), end);
		ocaml_walk_words(visitor, (struct range){end, end + HANDLER_COUNT * WORD}, 0);
		uint64_t parent = ocaml_field(ocaml, end, HANDLER_PARENT);
		claim_fiber(ocaml, fiber, parent);
		fiber = parent;
	}
	return is_whole;
}
