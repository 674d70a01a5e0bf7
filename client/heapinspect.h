/*
 * Snapshots from a program's own code. For C and C++ on Linux; there is nothing to link.
 *
 *     HEAPINSPECT_SNAPSHOT("after-load");
 *
 * If the environment variable HEAPINSPECT_SNAPSHOTS names a directory, this has `heapinspect`, found on PATH,
 * save the process there as 0001-after-load.core, 0002-..., and returns when that is done. Otherwise it costs one
 * branch. A failure is one line on stderr, and the program goes on.
 *
 * The work is done in a copy of the process, so the program's heap and files stay as they are. That copy runs no
 * fork handler, sends no SIGCHLD and is not seen by wait(). It starts the tool, and takes no lock of the C
 * library that another thread could have held.
 */
#ifndef HEAPINSPECT_H
#define HEAPINSPECT_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAPINSPECT_SNAPSHOT(label)                                                                                \
	(__builtin_expect(__atomic_load_n(&heapinspect_is_off_, __ATOMIC_RELAXED), 1)                              \
	         ? (void)0                                                                                         \
	         : heapinspect_snapshot_(label))

/* Names that end in an underscore are not part of the interface. */

/* Inlined, a function's buffers would be part of the inspected stack, with whatever old pointers lie in them. */
#define HEAPINSPECT_APART_ __attribute__((noinline, cold, unused)) static

#ifdef __cplusplus
extern "C" {
#endif

/* The C library hides these from a program that asks for strict ISO C. */
extern long heapinspect_syscall_(long number, ...) __asm__("syscall");
extern char *heapinspect_getenv_(const char *name) __asm__("secure_getenv");
extern char **heapinspect_environ_ __asm__("environ");
#define HEAPINSPECT_SET_MASK_ 2L

/* All source files share one copy of each. */
extern int heapinspect_is_off_, heapinspect_busy_process_;
__attribute__((weak)) int heapinspect_is_off_;
__attribute__((weak)) int heapinspect_busy_process_;

HEAPINSPECT_APART_ void heapinspect_complain_(const char *label, const char *cause, const char *detail)
{
	char line[640];
	snprintf(line, sizeof line, "heapinspect: no snapshot \"%.64s\": %.400s%.128s\n", label, cause, detail);
	heapinspect_syscall_(SYS_write, 2L, line, strlen(line));
}

/* One more than the highest number in the directory, so that no process overwrites an earlier snapshot. */
static __inline__ unsigned long heapinspect_next_number_(int directory)
{
	enum { LENGTH_AT = 16, NAME_AT = 19 }; /* in the kernel's struct linux_dirent64 */
	char entries[1024], *end;
	unsigned long highest = 0, number;
	unsigned short length;
	long size, at;
	while ((size = heapinspect_syscall_(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
		for (at = 0; at < size; at += length) {
			memcpy(&length, entries + at + LENGTH_AT, sizeof length);
			number = strtoul(entries + at + NAME_AT, &end, 10);
			if (*end == '-' && strstr(end, ".core") && number > highest && number < 1000000000)
				highest = number;
		}
	}
	return highest + 1;
}

/* A fork that the C library does not know of. The child sends that signal as it ends, or none. */
static __inline__ long heapinspect_fork_(long end_signal)
{
	return heapinspect_syscall_(SYS_clone, end_signal, 0L, 0L, 0L, 0L);
}

static __inline__ int heapinspect_wait_(long child)
{
	const long any_kind_of_child = 0x40000000;
	int status = -1;
	while (heapinspect_syscall_(SYS_wait4, child, &status, any_kind_of_child, 0L) < 0 && errno == EINTR) {
	}
	return status;
}

/* Becomes the tool, whose messages go to that descriptor. What is preloaded is meant for the program alone. */
static __inline__ void heapinspect_exec_(int process, char *path, int messages)
{
	static const char missing[] = "cannot run heapinspect; put it on PATH\n";
	char tool[] = "heapinspect", attach[] = "-p", pid[16], save[] = "--save", only[] = "--no-report";
	char *words[7] = {tool, attach, pid, save, path, only}, **from, **to = heapinspect_environ_;
	const unsigned char no_signals[8] = {0};
	snprintf(pid, sizeof pid, "%d", process);
	for (from = to; *from; from++)
		if (strncmp(*from, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
			*to++ = *from;
	*to = *from;
	dup2(messages, 1);
	dup2(messages, 2);
	heapinspect_syscall_(SYS_rt_sigprocmask, HEAPINSPECT_SET_MASK_, no_signals, 0L, sizeof no_signals);
	execvp(tool, words);
	heapinspect_syscall_(SYS_write, 2L, missing, sizeof missing - 1);
	_exit(127);
}

/* Reads to the end, and keeps the last line. */
static __inline__ void heapinspect_last_line_(int fd, char *line, size_t size)
{
	size_t length = 0;
	char byte;
	while (read(fd, &byte, 1) == 1) {
		if (byte == '\n') {
			length = 0;
		} else if (length + 1 < size) {
			line[length++] = byte;
			line[length] = '\0';
		}
	}
}

static __inline__ void heapinspect_run_(int process, char *path, const char *label)
{
	static const char prefix[] = "heapinspect: ";
	char line[400] = "heapinspect ended without a message; check the limits on memory and file size";
	int messages[2];
	long tool = pipe(messages) == 0 ? heapinspect_fork_(SIGCHLD) : -1;
	if (tool == 0)
		heapinspect_exec_(process, path, messages[1]);
	if (tool < 0) {
		heapinspect_complain_(label, "cannot start a process; check the limits on processes and files", "");
		return;
	}
	close(messages[1]);
	heapinspect_last_line_(messages[0], line, sizeof line);
	if (heapinspect_wait_(tool) != 0)
		heapinspect_complain_(label, line + (strncmp(line, prefix, strlen(prefix)) ? 0 : strlen(prefix)),
		                      "");
}

/* Runs in the copy. The lock on the directory, which ends with it, makes the processes that share it take turns. */
HEAPINSPECT_APART_ void heapinspect_save_(int process, const char *directory, const char *label)
{
	enum { PATH_SIZE = 1024 };
	char path[PATH_SIZE];
	int fd, length;
#ifdef SYS_close_range
	heapinspect_syscall_(SYS_close_range, 3L, ~0U, 0L);
#endif
	signal(SIGCHLD, SIG_DFL);
	mkdir(directory, 0700);
	fd = open(directory, O_RDONLY | O_NONBLOCK);
	if (fd < 0) {
		heapinspect_complain_(label, "cannot open the directory in HEAPINSPECT_SNAPSHOTS: ", directory);
		return;
	}
	flock(fd, LOCK_EX);
	length = snprintf(path, sizeof path, "%s/%04lu-%s.core", directory, heapinspect_next_number_(fd), label);
	if (length < 0 || length >= PATH_SIZE)
		heapinspect_complain_(label, "the path in HEAPINSPECT_SNAPSHOTS is too long; use a shorter one",
		                      "");
	else
		heapinspect_run_(process, path, label);
}

/* Threads take turns. The holder goes by process, so that a child of fork() does not wait for its parent's. */
static __inline__ void heapinspect_take_turn_(int process)
{
	const long millisecond[2] = {0, 1000000};
	while (__atomic_exchange_n(&heapinspect_busy_process_, process, __ATOMIC_ACQUIRE) == process)
		heapinspect_syscall_(SYS_nanosleep, millisecond, 0L);
}

/* The label as part of a file's name, and of a one-line message. */
static __inline__ void heapinspect_clean_label_(const char *label, char *ret, size_t size)
{
	size_t i;
	for (i = 0; label && label[i] && i + 1 < size; i++)
		ret[i] = label[i] == '/' || (label[i] & 0xff) <= ' ' ? '_' : label[i];
	ret[i] = '\0';
}

/* Signals are blocked until the copy is made, so that it runs none of the program's handlers. */
static __inline__ void heapinspect_take_(const char *directory, const char *label)
{
	const int process = getpid();
	unsigned char all_signals[8], signals[8];
	long copy;
	heapinspect_take_turn_(process);
	prctl(PR_SET_PTRACER, process + 0L, 0UL, 0UL, 0UL); /* Yama then admits our own descendants */
	memset(all_signals, 0xff, sizeof all_signals);
	heapinspect_syscall_(SYS_rt_sigprocmask, HEAPINSPECT_SET_MASK_, all_signals, signals, sizeof signals);
	copy = heapinspect_fork_(0);
	if (copy == 0) {
		heapinspect_save_(process, directory, label);
		heapinspect_syscall_(SYS_exit_group, 0L);
	}
	heapinspect_syscall_(SYS_rt_sigprocmask, HEAPINSPECT_SET_MASK_, signals, 0L, sizeof signals);
	if (copy < 0 || heapinspect_wait_(copy) != 0)
		heapinspect_complain_(label, "cannot run a process; check the limits on processes and memory", "");
	prctl(PR_SET_PTRACER, 0UL, 0UL, 0UL, 0UL);
	__atomic_store_n(&heapinspect_busy_process_, 0, __ATOMIC_RELEASE);
}

HEAPINSPECT_APART_ void heapinspect_snapshot_(const char *label)
{
	const int saved_errno = errno;
	const char *directory = heapinspect_getenv_("HEAPINSPECT_SNAPSHOTS");
	char clean[65] = "";
	if (directory && directory[0]) {
		heapinspect_clean_label_(label, clean, sizeof clean);
		heapinspect_take_(directory, clean);
	} else {
		__atomic_store_n(&heapinspect_is_off_, 1, __ATOMIC_RELAXED);
	}
	errno = saved_errno;
}

#ifdef __cplusplus
}
#endif

#endif
