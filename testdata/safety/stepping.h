/* A thread that single-steps itself. At every Nth instruction that it has not been at before, it prints the address
 * and stops the process until SIGCONT. So the rare paths of an allocator get as many snapshots as the common ones.
 * x86-64 only.
 */
#pragma once
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100, PLACES = 1 << 17 };

static long stride;

static int is_new_place(uint32_t place)
{
	static uint32_t seen[PLACES];
	size_t at = place % PLACES;
	while (seen[at] && seen[at] != place)
		at = (at + 1) % PLACES;
	int is_new = !seen[at];
	seen[at] = place;
	return is_new;
}

/* SIGTSTP is blocked here, so the stop comes once the thread is back at the instruction, with its own registers. */
static void on_step(int number, siginfo_t *info, void *context)
{
	static long found;
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	/* A thread blocks all signals just before it ends, and another trap would then kill the process. */
	if (registers[REG_RAX] == SYS_rt_sigprocmask && memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) == 0)
		registers[REG_EFL] &= ~TRAP_FLAG;
	if (!is_new_place(registers[REG_RIP] & 0xffffff) || ++found % stride)
		return;
	char line[32];
	if (write(STDOUT_FILENO, line, snprintf(line, sizeof line, "%#llx\n", registers[REG_RIP])) > 0)
		syscall(SYS_tkill, syscall(SYS_gettid), SIGTSTP);
}

/* SIGTSTP does not stop the leader of a session, so a child goes on in a group of its own. Call it first of all. */
static void prepare_stepping(long every)
{
	pid_t child = fork();
	if (child)
		_exit(waitpid(child, NULL, 0) != child);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	stride = every;
	struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
	sigaddset(&action.sa_mask, SIGTSTP);
	sigaction(SIGTRAP, &action, NULL);
}

__attribute__((noinline)) static void begin_stepping(void)
{
	__asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory");
}
