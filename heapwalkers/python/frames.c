// The frames of Python functions. Up to 3.10 each is an object; from 3.11 they lie on a stack that each thread has,
// or in a generator. Either way a frame ends in its slots: its variables, then its evaluation stack.
#include "heapwalkers/python/python.h"

enum {
	THREAD_NEXT = 8,
	THREAD_INTERPRETER = 16,
	FRAME_TOP = 64,         // from 3.11: where the slots in use end
	OWNER_IS_NO_PYTHON = 3, // from this owner on, a frame only marks a call from C
	MAX_INTERPRETERS = 1 << 12,
	MAX_THREADS = 1 << 16,
	MAX_FRAMES = 1 << 22,
	MAX_SLOTS = 1 << 16,
};

uint64_t python_frame_code(struct python *python, uint64_t frame)
{
	uint64_t code = align_down(python_word(python, frame + python->layout.frame_code), WORD);
	return python_has_shape(python, code, SHAPE_CODE) ? code : 0;
}

uint64_t python_generator_frame(struct python *python, const struct instance *generator)
{
	if (python->layout.minor < 11)
		return python_member(python, generator->address, OBJECT_HEADER);
	return generator->address + generator->class->basic_size - python->layout.frame_slots;
}

/** Appends the run of as many variables as the tuple has names, but not past `end`. Returns the next slot. */
static uint64_t add_variables(struct python *python, uint64_t slot, uint64_t end, uint64_t names, run_vector *ret)
{
	uint64_t count = min_u64(python_member(python, names, OBJECT_LENGTH), end > slot ? (end - slot) / WORD : 0);
	vector_push(ret, (struct run){.kind = RUN_ATTRIBUTES,
	                              .start = slot,
	                              .count = count,
	                              .stride = WORD,
	                              .names = python_place(python, names, python->layout.tuple_items),
	                              .name_stride = WORD});
	return slot + count * WORD;
}

static uint64_t end_of_used_slots(struct python *python, uint64_t frame)
{
	if (python->layout.minor >= 14)
		return python_word(python, frame + FRAME_TOP);
	return frame + python->layout.frame_slots + python_number(python, frame + FRAME_TOP, 4) * WORD;
}

void python_add_frame_runs(struct python *python, uint64_t frame, bool is_suspended, run_vector *ret)
{
	const struct layout *layout = &python->layout;
	uint64_t code = python_frame_code(python, frame);
	if (!code)
		return;
	// A running frame keeps the top of its stack in a register.
	bool has_top = is_suspended && layout->minor >= 11;
	uint64_t slot = frame + layout->frame_slots;
	uint64_t end = min_u64(has_top ? end_of_used_slots(python, frame) : UINT64_MAX, slot + MAX_SLOTS * WORD);
	slot = add_variables(python, slot, end, python_member(python, code, layout->code_slot_names), ret);
	if (layout->minor < 11) { // which names cells and free variables apart
		slot = add_variables(python, slot, end, python_member(python, code, 88), ret);
		slot = add_variables(python, slot, end, python_member(python, code, 80), ret);
	}
	uint64_t depth = min_u64(python_number(python, python_place(python, code, layout->code_stack_size), 4),
	                         end > slot ? (end - slot) / WORD : 0);
	vector_push(ret, (struct run){.kind = has_top ? RUN_MEMBERS : RUN_UNSURE,
	                              .start = slot,
	                              .count = depth,
	                              .stride = WORD});
}

// Python knows a thread by its pthread_t, which lies at or near its thread pointer. Its own record of the thread's
// id is missing before 3.11, and is the container's view of it.
static int find_thread(struct python *python, uint64_t state)
{
	for (uint64_t at = state + python->layout.thread_frame; at < state + THREAD_STATE_SIZE; at += WORD) {
		uint64_t handle = python_word(python, at);
		vector_each(thread, &python->heap->snapshot->threads)
			if (handle && thread->thread_pointer - handle < SMALLEST_PAGE)
				return thread->tid;
	}
	return 0;
}

static uint64_t innermost_frame(struct python *python, uint64_t state)
{
	unsigned minor = python->layout.minor;
	uint64_t frame = python_word(python, state + python->layout.thread_frame);
	if (minor == 11 || minor == 12) // which go through a record on the C stack
		return python_word(python, frame + (minor == 11 ? WORD : 0));
	return frame;
}

static void add_frames(struct python *python, uint64_t state)
{
	const struct layout *layout = &python->layout;
	int thread = find_thread(python, state);
	vector_push(&python->threads, (struct thread_state){.address = state, .thread = thread});
	uint64_t frame = innermost_frame(python, state);
	while (frame && python->is_active.count < MAX_FRAMES && map_claim(&python->is_active, frame)) {
		bool is_python = !layout->frame_owner ||
		                 python_number(python, frame + layout->frame_owner, 1) < OWNER_IS_NO_PYTHON;
		if (is_python && python_frame_code(python, frame))
			vector_push(&python->frames, (struct active_frame){.address = frame, .thread = thread});
		frame = python_word(python, frame + layout->frame_previous);
	}
}

void python_find_frames(struct python *python)
{
	const struct layout *layout = &python->layout;
	uint64_t interpreter =
		python->runtime ? python_word(python, python->runtime + layout->first_interpreter) : 0;
	python->is_running = interpreter;
	unsigned threads = 0;
	for (unsigned i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
		uint64_t state = python_word(python, interpreter + layout->first_thread);
		for (; state && threads < MAX_THREADS;
		     threads++, state = python_word(python, state + THREAD_NEXT)) {
			if (python_word(python, state + THREAD_INTERPRETER) != interpreter) {
				journal_warn(
					python->heap->journal,
					"CPython's list of threads is damaged or of an unknown layout, so local "
					"variables are missing from the roots; try another snapshot");
				return;
			}
			add_frames(python, state);
		}
		interpreter = python_word(python, interpreter + layout->next_interpreter);
	}
}
