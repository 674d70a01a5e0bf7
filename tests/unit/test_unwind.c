// The two unwinders, held against each other and against the calls that a live child is known to be in.
#include "base/text.h"
#include "child.h"
#include "debuginfo/stacks.h"

enum { DEPTH = 12 };

static volatile int returns; // counted after each call, so that none is a tail call

__attribute__((noinline)) static void descend(int ready, int depth)
{
	if (depth > 1)
		descend(ready, depth - 1);
	else
		child_wait(ready);
	returns++;
}

static void wait_deep_down(int ready)
{
	descend(ready, DEPTH);
}

static size_t count_frames_in(struct program *program, const frame_vector *frames, const char *function)
{
	size_t count = 0;
	vector_each(frame, frames) {
		const struct symbol *symbol = program_symbol_at(program, frame->pc);
		count += symbol && starts_with(symbol->name, function); // the compiler may add a suffix
	}
	return count;
}

static void libdwfl_and_libunwind_see_the_same_frames(void **state)
{
	struct child child;
	child_inspect(&child, wait_deep_down);
	assert_int_equal(child.snapshot->threads.count, 1);
	struct thread *thread = child.snapshot->threads.items;
	size_t saved_count = thread->saved_frames.count;
	thread->saved_frames.count = 0; // so that libdwfl gets no help from them
	frame_vector *frames = stacks_unwind(child.program);

	assert_int_equal(count_frames_in(child.program, frames, "descend"), DEPTH);
	assert_int_equal(frames->count, saved_count);
	const struct machine *machine = child.snapshot->machine;
	for (size_t depth = 0; depth < saved_count; depth++) {
		const struct registers *ours = &frames->items[depth].registers;
		const struct registers *saved = &thread->saved_frames.items[depth];
		assert_int_equal(ours->pc, saved->pc);
		assert_true(registers_has(saved, machine->sp_register));
		for (unsigned number = 0; number < machine->register_count; number++)
			if (registers_has(saved, number))
				assert_int_equal(ours->values[number], saved->values[number]);
	}
	stacks_destroy(frames, 1);
	child_free(&child);
}

static void saved_frames_serve_when_the_binaries_are_missing(void **state)
{
	struct child child;
	child_inspect(&child, wait_deep_down);
	struct program without_modules = {
		.snapshot = child.snapshot, .paths = &child.paths, .journal = &child.journal};
	frame_vector *frames = stacks_unwind(&without_modules);
	assert_int_equal(count_frames_in(child.program, frames, "descend"), DEPTH);
	stacks_destroy(frames, 1);
	child_free(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libdwfl_and_libunwind_see_the_same_frames),
		cmocka_unit_test(saved_frames_serve_when_the_binaries_are_missing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
