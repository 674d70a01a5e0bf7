#include "snapshot/live/procfs.h"

#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

// The value after "KEY" at the start of a line; "" if there is no such line.
static const char *field(const struct text *text, const char *key)
{
	for (const char *line = text_string(text); *line; line += *line == '\n') {
		if (starts_with(line, key))
			return line + strlen(key) + strspn(line + strlen(key), " \t");
		line = strchrnul(line, '\n');
	}
	return "";
}

static uint64_t number_field(const struct text *text, const char *key)
{
	return strtoull(field(text, key), NULL, 10);
}

bool procfs_status(int pid, int tid, struct task_status *ret)
{
	AUTO_TEXT text = {0};
	if (!file_read_text(&text, "/proc/%d/task/%d/status", pid, tid) || !*field(&text, "State:"))
		return false;
	*ret = (struct task_status){
		.state = *field(&text, "State:"),
		.process = (int)number_field(&text, "Tgid:"),
		.tracer = (int)number_field(&text, "TracerPid:"),
		.user = number_field(&text, "Uid:"),
		.thread_count = number_field(&text, "Threads:"),
		.has_memory = *field(&text, "VmSize:"),
		.resident_bytes = number_field(&text, "VmRSS:") << 10,
		.peak_bytes = number_field(&text, "VmHWM:") << 10,
		.swapped_bytes = number_field(&text, "VmSwap:") << 10,
		.anonymous_bytes = number_field(&text, "RssAnon:") << 10,
		.shared_bytes = number_field(&text, "RssShmem:") << 10,
	};
	ret->is_kernel_thread = !task_is_dead(ret) && !ret->has_memory && *field(&text, "Kthread:") != '0' &&
	                        ret->thread_count == 1;
	ret->is_killed = strtoull(field(&text, "ShdPnd:"), NULL, 16) >> (SIGKILL - 1) & 1;
	const char *name = field(&text, "Name:");
	snprintf(ret->name, sizeof ret->name, "%.*s", (int)strcspn(name, "\n"), name);
	return true;
}

static void list_numbers(int pid, const char *folder, u32_vector *ret)
{
	AUTO_FREE char *path = string_format("/proc/%d/%s", pid, folder);
	DIR *directory = opendir(path);
	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			vector_push(ret, strtoul(entry->d_name, NULL, 10));
	closedir(directory);
}

void procfs_threads(int pid, u32_vector *ret)
{
	list_numbers(pid, "task", ret);
}

// The leader is asked last once more, because a thread that calls exec takes its id.
bool procfs_living_thread(int pid, struct task_status *ret)
{
	u32_vector tids = {0};
	procfs_threads(pid, &tids);
	vector_push(&tids, pid);
	bool found = false;
	for (size_t i = 0; i < tids.count && !found; i++)
		found = procfs_status(pid, (int)tids.items[i], ret) && ret->has_memory && !ret->is_killed;
	vector_free(&tids);
	return found;
}

void procfs_epoll_sets(int tid, u32_vector *ret)
{
	u32_vector descriptors = {0};
	list_numbers(tid, "fd", &descriptors);
	vector_each(fd, &descriptors) {
		AUTO_FREE char *path = string_format("/proc/%d/fd/%u", tid, *fd);
		char name[32] = "";
		if (readlink(path, name, sizeof name - 1) > 0 && equal(name, "anon_inode:[eventpoll]"))
			vector_push(ret, *fd);
	}
	vector_free(&descriptors);
}

void procfs_epoll_data(int tid, unsigned set, u64_vector *ret)
{
	AUTO_TEXT text = {0};
	if (!file_read_text(&text, "/proc/%d/fdinfo/%u", tid, set))
		return;
	for (char *rest = text.items, *line; (line = strsep(&rest, "\n"));) {
		const char *data = strstr(line, " data: ");
		if (data)
			vector_push(ret, strtoull(data + strlen(" data: "), NULL, 16));
	}
}

void procfs_written_mappings(int tid, range_vector *ret)
{
	AUTO_TEXT text = {0};
	file_read_text(&text, "/proc/%d/smaps", tid);
	struct range mapping = {0};
	for (char *rest = text.items, *line; (line = strsep(&rest, "\n"));) {
		char *end;
		uint64_t start = strtoull(line, &end, 16);
		if (*end == '-')
			mapping = (struct range){.start = start, .end = strtoull(end + 1, NULL, 16)};
		else if ((starts_with(line, "Anonymous:") || starts_with(line, "Swap:")) &&
		         strtoull(strchr(line, ':') + 1, NULL, 10))
			vector_push(ret, mapping);
	}
	ranges_merge(ret);
}

int procfs_open(int tid, const char *name)
{
	AUTO_FREE char *path = string_format("/proc/%d/%s", tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

// Only root may follow map_files. A path that leads to another file by now ends in " (deleted)", and so fails.
int procfs_open_mapped_file(int tid, const struct mapping *mapping)
{
	AUTO_FREE char *exact =
		string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, mapping->end);
	AUTO_FREE char *by_name = string_format("/proc/%d/root%s", tid, mapping->path);
	int fd = file_open_regular(exact);
	return fd < 0 && mapping_is_file(mapping) ? file_open_regular(by_name) : fd;
}

static char *after_word(char *text)
{
	text += strspn(text, " ");
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

bool procfs_mappings(int tid, struct pool *pool, mapping_vector *ret)
{
	AUTO_TEXT text = {0};
	if (!file_read_text(&text, "/proc/%d/maps", tid) || !text.count)
		return false;
	for (char *rest = text.items, *line; (line = strsep(&rest, "\n")) && *line;) {
		struct mapping mapping = {0};
		mapping.start = strtoull(line, &line, 16);
		mapping.end = strtoull(line + 1, &line, 16);
		if (strlen(line) < sizeof " rwxp")
			return false;
		mapping.flags = (line[1] == 'r' ? MAPPING_READ : 0) | (line[2] == 'w' ? MAPPING_WRITE : 0) |
		                (line[3] == 'x' ? MAPPING_EXECUTE : 0) | (line[4] == 's' ? MAPPING_SHARED : 0);
		mapping.file_offset = strtoull(line + sizeof " rwxp", &line, 16);
		mapping.path = pool_intern(pool, after_word(after_word(line)));
		if (!equal(mapping.path, "[vsyscall]"))
			vector_push(ret, mapping);
	}
	return true;
}

bool procfs_blocked_at(int tid, uint64_t *sp, uint64_t *pc)
{
	AUTO_TEXT text = {0};
	if (!file_read_text(&text, "/proc/%d/syscall", tid) || !strchr(text_string(&text), ' '))
		return false;
	for (char *word = text.items; *word; word = after_word(word)) { // they are the last two
		*sp = *pc;
		*pc = strtoull(word, NULL, 16);
	}
	return true;
}

/** Where a version of control groups keeps its limits on memory. */
struct hierarchy {
	const char *tag; // comes before our group's path in /proc/self/cgroup
	const char *root, *limit, *usage;
};

static const struct hierarchy hierarchies[] = {
	{.tag = "\n0::", .root = "/sys/fs/cgroup", .limit = "memory.max", .usage = "memory.current"},
	{.tag = ":memory:",
         .root = "/sys/fs/cgroup/memory",
         .limit = "memory.limit_in_bytes",
         .usage = "memory.usage_in_bytes"},
};

static uint64_t number_in_file(const char *root, const char *group, const char *name)
{
	AUTO_TEXT text = {0};
	file_read_text(&text, "%s%s/%s", root, group, name);
	return strtoull(text_string(&text), NULL, 10);
}

// Any ancestor may set the limit. In a container the root may be our own group, and the rest of the path absent.
static uint64_t available_in_control_group(const struct hierarchy *hierarchy, const char *memberships)
{
	const char *line = strstr(memberships, hierarchy->tag);
	AUTO_FREE char *group = string_copy(line ? line + strlen(hierarchy->tag) : "");
	*strchrnul(group, '\n') = '\0';
	uint64_t available = UINT64_MAX;
	for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
		*end = '\0';
		uint64_t limit = number_in_file(hierarchy->root, group, hierarchy->limit);
		if (limit)
			available = min_u64(available, limit - min_u64(limit, number_in_file(hierarchy->root, group,
			                                                                     hierarchy->usage)));
	}
	return available;
}

uint64_t procfs_available_memory(void)
{
	AUTO_TEXT memory = {0}, memberships = {0};
	file_read_text(&memory, "/proc/meminfo");
	text_add(&memberships, "\n");
	file_read_text(&memberships, "/proc/self/cgroup");
	uint64_t available = number_field(&memory, "MemAvailable:") << 10;
	for (size_t i = 0; i < LENGTH(hierarchies); i++)
		available = min_u64(available, available_in_control_group(&hierarchies[i], memberships.items));
	return available;
}
