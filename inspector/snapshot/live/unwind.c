// The second unwinder. libdwfl unwinds the snapshot later; these frames serve where its chain ends
// early. libunwind costs a system call for every word while the target waits, hence the budget.
#include "base/files.h"
#include "snapshot/live/capture.h"

#ifdef HEAPINSPECT_LIBUNWIND
#include <libunwind-ptrace.h>

enum { FRAMES_IN_ALL = 512, FRAMES_OF_ONE_THREAD = 128 };
static const double SECONDS_IN_ALL = 0.05;

struct word_source {
	const struct capture *capture;
	const struct mapping *mapping; // whose file is open
	int fd;
};

// libunwind passes its callbacks a handle of its own, and nothing of ours.
static _Thread_local struct word_source source;

// Unwind tables are seldom resident, and reading them through the target would add to its RSS.
static int read_word(unw_addr_space_t space, unw_word_t address, unw_word_t *ret, int is_write, void *handle)
{
	if (ranges_find(&source.capture->resident, address))
		return _UPT_access_mem(space, address, ret, is_write, handle);
	const struct mapping *mapping = ranges_find(&source.capture->mappings, address);
	if (!mapping || ranges_find(&source.capture->swapped, address))
		return -UNW_EINVAL;
	if (mapping != source.mapping) {
		close_indirect(&source.fd);
		source.mapping = mapping;
		source.fd = procfs_open_mapped_file(source.capture->reader, mapping);
	}
	off_t offset = (off_t)(mapping->file_offset + (address - mapping->start));
	return pread(source.fd, ret, sizeof *ret, offset) == sizeof *ret ? 0 : -UNW_EINVAL;
}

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
	unw_accessors_t accessors = _UPT_accessors;
	accessors.access_mem = read_word;
	source = (struct word_source){.capture = capture, .fd = -1};
	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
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
	close_indirect(&source.fd);
}
#else
void capture_unwind_threads(struct capture *capture)
{
}
#endif
