// The registers of the threads that are held.
#include "snapshot/live/capture.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { MAX_WIDE_VECTOR_SET = 16 << 10 };

static size_t read_register_set(int tid, uintptr_t note, void *ret, size_t size)
{
	struct iovec buffer = {.iov_base = ret, .iov_len = size};
	return ptrace(PTRACE_GETREGSET, tid, (void *)note, &buffer) < 0 ? 0 : buffer.iov_len;
}

// The set has 11 KiB on a recent x86, nearly all of it zero.
static void read_wide_vectors(const struct machine *machine, struct held_thread *thread)
{
	uint64_t words[MAX_WIDE_VECTOR_SET / sizeof(uint64_t)];
	size_t size = read_register_set(thread->tid, machine->wide_vector_note, words, sizeof words);
	for (size_t i = 0; i < size / sizeof *words; i++)
		if (words[i])
			vector_push(&thread->wide_vectors, words[i]);
}

static void estimate_registers(const struct machine *machine, struct held_thread *thread)
{
	uint64_t sp = 0, pc = 0;
	size_t word = machine->word_size;
	if (!procfs_blocked_at(thread->tid, &sp, &pc))
		return;
	memcpy(thread->registers + machine->register_places[machine->sp_register] * word, &sp, word);
	memcpy(thread->registers + machine->pc_place * word, &pc, word);
	thread->known_registers = 1U << machine->sp_register;
}

// A process that is being torn down sleeps uninterruptibly too.
static bool is_dying(const struct capture *capture)
{
	struct task_status status;
	return !procfs_status(capture->pid, capture->reader, &status) || status.is_killed || !status.resident_bytes;
}

struct error *capture_read_registers(struct capture *capture)
{
	vector_each(thread, &capture->threads) {
		if (thread->state != THREAD_STOPPED)
			continue;
		size_t size =
			read_register_set(thread->tid, NT_PRSTATUS, thread->registers, sizeof thread->registers);
		if (!size)
			return capture_target_gone(capture);
		capture->machine = machine_of_register_set(size);
		if (!capture->machine)
			return error_new("process %d runs on a processor that heapinspect does not know; "
			                 "it reads x86-64, i386 and AArch64",
			                 capture->pid);
		thread->known_registers = UINT32_MAX;
		thread->vectors_size = read_register_set(thread->tid, NT_FPREGSET, thread->vectors, MAX_VECTOR_SET);
		read_wide_vectors(capture->machine, thread);
		if (capture->machine->tls_note)
			thread->tls_size = read_register_set(thread->tid, capture->machine->tls_note, thread->tls,
			                                     MAX_TLS_SET);
	}
	if (!capture->machine && is_dying(capture))
		return capture_target_gone(capture);
	if (!capture->machine)
		return error_new("no thread of process %d can be stopped: all are in uninterruptible sleep; "
		                 "try again when its disk or network file system answers",
		                 capture->pid);
	vector_each(thread, &capture->threads)
		if (thread->state == THREAD_STUCK)
			estimate_registers(capture->machine, thread);
	return NULL;
}
