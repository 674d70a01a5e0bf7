// Why a process could not be read. ptrace answers every refusal with EPERM, so we find which rule was the obstacle.
#include "base/files.h"
#include "snapshot/live/capture.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool has_ptrace_capability(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {0};
	return syscall(SYS_capget, &header, data) == 0 && data[0].effective & CAP_TO_MASK(CAP_SYS_PTRACE);
}

static long yama_scope(void)
{
	AUTO_TEXT text = {0};
	file_read_text(&text, "/proc/sys/kernel/yama/ptrace_scope");
	return strtol(text_string(&text), NULL, 10);
}

// The kernel gives the /proc files of a process that may not be dumped to root.
static bool is_undumpable(int pid, unsigned user)
{
	AUTO_FREE char *path = string_format("/proc/%d/status", pid);
	struct stat status;
	return stat(path, &status) == 0 && status.st_uid != user;
}

static char *obstacle(int pid, const struct task_status *status)
{
	long scope = yama_scope();
	if (scope >= 3)
		return string_copy("kernel.yama.ptrace_scope is 3, which forbids it until the next boot; "
		                   "have the process dump a core, and name that");
	if (has_ptrace_capability())
		return string_copy(
			"a security policy (seccomp, AppArmor or SELinux) or a user namespace forbids it "
			"even with CAP_SYS_PTRACE; run heapinspect as root on the host");
	if (geteuid() == 0)
		return string_copy("this root lacks CAP_SYS_PTRACE; start the container with --cap-add=SYS_PTRACE, "
		                   "or run heapinspect on the host");
	if (status->user != geteuid())
		return string_format("it belongs to another user (uid %u); run heapinspect with sudo",
		                     status->user);
	if (is_undumpable(pid, status->user))
		return string_copy("it is set-user-ID or has made itself undumpable; run heapinspect with sudo");
	if (scope)
		return string_format("Yama forbids it (kernel.yama.ptrace_scope is %ld); run heapinspect with sudo",
		                     scope);
	return string_copy("it has privileges that you lack, or a security policy forbids it; "
	                   "run heapinspect with sudo");
}

struct error *capture_explain_refusal(int pid, int tid)
{
	struct task_status status = {0}, tracer = {.name = "unknown"};
	procfs_status(pid, tid, &status);
	if (status.tracer) {
		procfs_status(status.tracer, status.tracer, &tracer);
		return error_new("process %d is already traced by %s (pid %d), and can have only one tracer; "
		                 "detach that first, or have it write a core",
		                 pid, tracer.name, status.tracer);
	}
	AUTO_FREE char *reason = obstacle(pid, &status);
	return error_new("permission to attach to process %d was denied: %s", pid, reason);
}

struct error *capture_target_gone(struct capture *capture)
{
	capture->lost_threads = true;
	return error_new("process %d exited while it was being read; if it left a core, name that instead",
	                 capture->pid);
}
