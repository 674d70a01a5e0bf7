// The second unwinder. libdwfl unwinds the snapshot later; these frames serve where its chain ends
// early. libunwind costs a system call for every word while the target waits, hence the budget.
#include "snapshot/live/capture.h"

#ifdef HEAPINSPECT_LIBUNWIND
#include <libunwind-ptrace.h>

enum { FRAMES_IN_ALL = 512, FRAMES_OF_ONE_THREAD = 128 };
static const double SECONDS_IN_ALL = 0.05;

// On the machines that we know, libunwind numbers the general registers as DWARF does.
static void record_frame(const struct machine *machine, unw_cursor_t *cursor, struct held_thread *thread)
{
	struct registers *frame = vector_push(&thread->frames, (struct registers){0});
	unw_word_t value = 0;
	unw_get_reg(cursor, UNW_REG_IP, &value);
	frame->pc = value;
	for (unsigned i = 0; i < machine->register_count; i++)
		if (machine->callee_saved >> i & 1 && unw_get_reg(cursor, (unw_regnum_t)i, &value) == 0)
			registers_set(frame, i, value);
}

void capture_unwind_threads(struct capture *capture)
{
	if (capture->machine->word_size != sizeof(unw_word_t))
		return;
	unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
	if (!space)
		return;
	unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
	double deadline = seconds_now() + SECONDS_IN_ALL;
	size_t total = 0;
	vector_each(thread, &capture->threads) {
		if (total >= FRAMES_IN_ALL || (total && seconds_now() > deadline))
			break;
		void *handle = thread->state == THREAD_STOPPED ? _UPT_create(thread->tid) : NULL;
		if (!handle)
			continue;
		unw_cursor_t cursor;
		if (unw_init_remote(&cursor, space, handle) == 0) {
			do
				record_frame(capture->machine, &cursor, thread);
			while (thread->frames.count < FRAMES_OF_ONE_THREAD && unw_step(&cursor) > 0);
		}
		_UPT_destroy(handle);
		total += thread->frames.count;
	}
	unw_destroy_addr_space(space);
}
#else
void capture_unwind_threads(struct capture *capture)
{
}
#endif
