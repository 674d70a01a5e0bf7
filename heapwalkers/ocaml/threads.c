// The roots on each thread's stack: one for every function that holds a value there.
//
// A domain's state describes the stack of the thread that has it. Its other threads saved theirs in records, which
// form a ring. No exported symbol leads there, so the records are recognised among the blocks of malloc.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

// Places in a thread's record, in words.
enum { RECORD_DESCRIPTION, RECORD_NEXT, RECORD_PREVIOUS, SMALLEST_RECORD = 13, LARGEST_RECORD = 40 };
enum { LOCALS_NEXT, LOCALS_TABLE_COUNT, LOCALS_ITEM_COUNT, LOCALS_TABLES, MAX_LOCAL_TABLES = 5 };
enum { SAVED_SP_REGISTER = 3, MAX_FRAME_SIZE = 1 << 16, MAX_SEARCHED_BYTES = 1 << 11 };

/** Where a domain's state, or a thread's record, says what; in words, and 0 for what it does not have. */
struct stack_layout {
	uint8_t sp, return_address, top, fiber, c_stack, registers, local_roots;
};

// For OCaml 4's native code, and for its bytecode.
static const struct stack_layout layouts4[2][2] = {
	{{STATE4_BOTTOM_OF_STACK, STATE4_LAST_RETURN_ADDRESS, STATE4_TOP_OF_STACK, 0, 0, STATE4_GC_REGISTERS,
          STATE4_LOCAL_ROOTS},
         {.sp = 4, .return_address = 5, .top = 3, .registers = 6, .local_roots = 8}},
	{{.sp = STATE4_EXTERN_SP, .top = STATE4_STACK_HIGH, .local_roots = STATE4_LOCAL_ROOTS},
         {.sp = 6, .top = 4, .local_roots = 8}},
};

struct saved_stack {
	struct stack_place place;
	uint64_t top, fiber, c_stack, local_roots;
};

struct thread_roots {
	struct stack_visitor visitor;
	const struct thread *thread; // NULL if unknown
	enum rank rank;              // of the values that are being visited
	struct map roots;            // their numbers plus one, by name
	struct map frames;           // the numbers of the unwinder's, by stack pointer
};

static struct saved_stack read_saved_stack(struct ocaml *ocaml, uint64_t address, bool is_record)
{
	const struct domain_layout *state = &ocaml->version->domain;
	const struct stack_layout layouts5[2] = {{.fiber = state->current_stack,
	                                          .c_stack = state->c_stack,
	                                          .registers = state->registers,
	                                          .local_roots = state->local_roots},
	                                         {.fiber = 4, .c_stack = 5, .registers = 10, .local_roots = 6}};
	const struct stack_layout *layout =
		&(ocaml->version->has_domains ? layouts5 : layouts4[ocaml->global_data != 0])[is_record];
#define READ(name) (layout->name ? ocaml_field(ocaml, address, layout->name) : 0)
	return (struct saved_stack){
		.place = {.sp = READ(sp), .return_address = READ(return_address), .registers = READ(registers)},
		.top = READ(top),
		.fiber = READ(fiber),
		.c_stack = READ(c_stack),
		.local_roots = READ(local_roots)};
#undef READ
}

static const frame_vector *frames_of(const struct ocaml *ocaml, const struct thread *thread)
{
	return &ocaml->stacks[thread - ocaml->heap->snapshot->threads.items];
}

static uint64_t frame_sp(const struct ocaml *ocaml, const struct frame *frame)
{
	return frame->registers.values[ocaml->heap->snapshot->machine->sp_register];
}

/** The thread on whose C stack the address is; or NULL. */
static const struct thread *thread_at(const struct ocaml *ocaml, uint64_t address)
{
	const struct snapshot *snapshot = ocaml->heap->snapshot;
	const struct mapping *mapping = ranges_find(&snapshot->mappings, address);
	const struct thread *nearest = NULL;
	uint64_t nearest_sp = mapping ? mapping->start : UINT64_MAX;
	vector_each(thread, &snapshot->threads) {
		uint64_t sp = thread->registers.values[snapshot->machine->sp_register];
		if (sp >= nearest_sp && sp <= address) {
			nearest = thread;
			nearest_sp = sp;
		}
	}
	return nearest;
}

static void hold(struct thread_roots *roots, struct root root, const struct ocaml_function *function,
                 uint32_t object)
{
	struct ocaml *ocaml = roots->visitor.ocaml;
	uint64_t key = hash_pair((uintptr_t)root.name, root.rank);
	if (object == NO_OBJECT)
		return;
	if (!map_get(&roots->roots, key)) {
		AUTO_FREE char *name = string_format("%s%s", root.name, function ? "()" : "");
		root.name = name;
		root.kind = ROOT_STACK;
		root.thread = roots->thread ? roots->thread->tid : 0;
		map_put(&roots->roots, key, notes_add_root(ocaml->notes, root) + 1);
	}
	vector_push(&ocaml->locals, (struct stack_value){.root = map_get(&roots->roots, key) - 1,
	                                                 .object = object,
	                                                 .function = function});
}

static void visit(struct stack_visitor *visitor, uint64_t value, uint64_t return_address, uint64_t sp)
{
	struct thread_roots *roots = (struct thread_roots *)visitor;
	uint32_t object = ocaml_object(visitor->ocaml, value);
	const struct ocaml_function *function = object != NO_OBJECT && return_address
	                                                ? ocaml_function_at(visitor->ocaml, return_address - 1)
	                                                : NULL;
	if (function)
		hold(roots,
		     (struct root){.name = function->name,
		                   .rank = roots->rank,
		                   function->module,
		                   .frame = map_get(&roots->frames, sp)},
		     function, object);
	else
		hold(roots, (struct root){.name = "OCaml stack", .rank = roots->rank}, NULL, object);
}

// These are mostly the arguments of a C function, which its caller has too, so they rank below the frames.
static void add_local_roots(struct thread_roots *roots, uint64_t block)
{
	struct ocaml *ocaml = roots->visitor.ocaml;
	for (uint64_t last = 0; block > last; last = block, block = ocaml_field(ocaml, block, LOCALS_NEXT)) {
		uint64_t tables = min_u64(ocaml_field(ocaml, block, LOCALS_TABLE_COUNT), MAX_LOCAL_TABLES);
		uint64_t items = min_u64(ocaml_field(ocaml, block, LOCALS_ITEM_COUNT), MAX_FRAME_SIZE);
		for (uint64_t i = 0; i < tables * items; i++) {
			uint64_t value =
				ocaml_field(ocaml, ocaml_field(ocaml, block, LOCALS_TABLES + i / items), i % items);
			hold(roots, (struct root){.name = "locals of C stubs", .rank = RANK_RAW}, NULL,
			     ocaml_object(ocaml, value));
		}
	}
}

static void ignore(struct stack_visitor *visitor, uint64_t value, uint64_t return_address, uint64_t sp)
{
}

/** Whether a chain of frames starts there. Its return address is the word below. */
static bool starts_frames(struct ocaml *ocaml, uint64_t sp, uint64_t end)
{
	return sp && ocaml_walk_frames(
			     &(struct stack_visitor){.visit = ignore, .ocaml = ocaml},
			     (struct stack_place){.sp = sp, .return_address = ocaml_word(ocaml, sp - WORD)}, end);
}

/** Where the running frame ends, or 0. The compiler's unwind tables are wrong at a few instructions. */
static uint64_t find_caller(struct ocaml *ocaml, uint64_t sp, uint64_t unwound, uint64_t end)
{
	if (unwound - sp <= MAX_FRAME_SIZE && starts_frames(ocaml, unwound, end))
		return unwound;
	for (uint64_t at = sp + WORD; at < sp + MAX_SEARCHED_BYTES; at += WORD)
		if (starts_frames(ocaml, at, end))
			return at;
	return 0;
}

// A running frame has no descriptor, so all its words and registers count. Some are stale, so they rank last.
static bool visit_running_frame(struct thread_roots *roots, size_t index, struct saved_stack *saved)
{
	struct stack_visitor *visitor = &roots->visitor;
	struct ocaml *ocaml = visitor->ocaml;
	const frame_vector *stack = frames_of(ocaml, roots->thread);
	const struct frame *frame = &stack->items[index];
	uint64_t sp = frame_sp(ocaml, frame), end = ocaml_fiber_end(ocaml, saved->fiber);
	if (end && (sp < saved->fiber || sp > end)) // it is calling C, on the C stack
		sp = frame->registers.values[SAVED_SP_REGISTER];
	uint64_t caller = find_caller(ocaml, sp, frame->cfa, end);
	saved->place = (struct stack_place){.sp = caller, .return_address = ocaml_word(ocaml, caller - WORD)};
	roots->rank = RANK_RAW;
	for (const struct frame *inner = stack->items; inner <= frame; inner++)
		for (unsigned i = 0; i < MAX_REGISTERS; i++)
			if (registers_has(&inner->registers, i))
				visit(visitor, inner->registers.values[i], frame->pc + 1, frame_sp(ocaml, frame));
	ocaml_walk_words(visitor, (struct range){sp, max_u64(sp, caller)}, frame->pc + 1);
	roots->rank = RANK_LOCAL;
	return caller;
}

static bool walk_stack(struct thread_roots *roots, struct saved_stack saved, const struct domain *running)
{
	struct stack_visitor *visitor = &roots->visitor;
	struct ocaml *ocaml = visitor->ocaml;
	if (running && !visit_running_frame(roots, running->running_frame, &saved))
		return false;
	if (ocaml->version->has_domains)
		return ocaml_walk_fibers(visitor, saved.fiber, saved.place.registers,
		                         running ? &saved.place : NULL);
	if (!ocaml->global_data)
		return ocaml_walk_frames(visitor, saved.place, 0);
	ocaml_walk_words(visitor, (struct range){saved.place.sp, saved.top}, 0);
	return true;
}

/** Does nothing for a stack in `seen`: the record of a thread that has the domain is out of date. */
static void add_stack(struct ocaml *ocaml, struct saved_stack saved, const struct domain *running, struct map *seen)
{
	uint64_t on_c_stack = ocaml->global_data ? saved.local_roots : saved.fiber ? saved.c_stack : saved.place.sp;
	struct thread_roots roots = {.visitor = {.visit = visit, .ocaml = ocaml},
	                             .thread = running ? running->runner : thread_at(ocaml, on_c_stack),
	                             .rank = RANK_LOCAL};
	if (!ocaml_is_new(seen, ocaml->global_data ? saved.fiber + saved.top : (uintptr_t)roots.thread))
		return;
	const frame_vector *stack = roots.thread ? frames_of(ocaml, roots.thread) : &(frame_vector){0};
	vector_each(frame, stack)
		map_put(&roots.frames, frame_sp(ocaml, frame), frame - stack->items + 1);
	if (!walk_stack(&roots, saved, running))
		ocaml_report_damage(ocaml, PROBLEM_DAMAGED_RECORD, on_c_stack,
		                    "a thread's OCaml stack cannot be followed to its end");
	add_local_roots(&roots, saved.local_roots);
	map_free(&roots.roots);
	map_free(&roots.frames);
}

static bool is_thread_record(struct ocaml *ocaml, uint32_t object)
{
	const struct blocks *objects = &ocaml->heap->all->objects;
	uint64_t record = block_start(objects, object), words = block_span(objects, object) / WORD;
	if (ocaml_owns(ocaml, object) || words < SMALLEST_RECORD || words > LARGEST_RECORD ||
	    ocaml_field(ocaml, ocaml_field(ocaml, record, RECORD_NEXT), RECORD_PREVIOUS) != record)
		return false;
	// The description is a Thread.t: a number, the closure that the thread runs, and a custom block.
	uint64_t description = ocaml_field(ocaml, record, RECORD_DESCRIPTION);
	return ocaml_object(ocaml, description) != NO_OBJECT &&
	       header_fields(ocaml_header(ocaml, description)) == 3 &&
	       equal(ocaml_custom_identifier(ocaml, ocaml_field(ocaml, description, 2)), "_threadstatus");
}

static void add_waiting_threads(struct ocaml *ocaml, struct map *seen)
{
	const struct blocks *objects = &ocaml->heap->all->objects;
	uint32_t root = notes_add_root(
		ocaml->notes,
		(struct root){.name = "OCaml threads", .kind = ROOT_RUNTIME, .rank = RANK_RAW, .module = "Thread"});
	size_t found = 0;
	for (uint32_t object = 0; object < objects->count; object++) {
		if (!is_thread_record(ocaml, object))
			continue;
		found++;
		uint32_t description = ocaml_object(ocaml, ocaml_word(ocaml, block_start(objects, object)));
		map_put_pointer(&ocaml->special_blocks, description, "Thread.t");
		notes_add_root_reference(ocaml->notes, root, NULL, description);
		add_stack(ocaml, read_saved_stack(ocaml, block_start(objects, object), true), NULL, seen);
	}
	if (!found && catalog_unit(&ocaml->catalog, "Thread") && ocaml->thread_count > 2 * ocaml->domains.count)
		ocaml_report_damage(ocaml, PROBLEM_DAMAGED_RECORD, 0,
		                    "the records of the OCaml threads were not found");
}

void ocaml_add_threads(struct ocaml *ocaml)
{
	AUTO_MAP seen = {0};
	vector_each(domain, &ocaml->domains)
		add_stack(ocaml, read_saved_stack(ocaml, domain->state, false), domain->runner ? domain : NULL,
		          &seen);
	if (program_find_symbol(ocaml->heap->program, "caml_thread_initialize") ||
	    (ocaml->is_stripped && catalog_unit(&ocaml->catalog, "Thread")))
		add_waiting_threads(ocaml, &seen);
}
