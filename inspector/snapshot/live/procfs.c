#include "snapshot/live/procfs.h"

#include "base/files.h"

#include <dirent.h>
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
		.resident_bytes = number_field(&text, "VmRSS:") << 10,
		.peak_bytes = number_field(&text, "VmHWM:") << 10,
		.swapped_bytes = number_field(&text, "VmSwap:") << 10,
		.anonymous_bytes = number_field(&text, "RssAnon:") << 10,
		.shared_bytes = number_field(&text, "RssShmem:") << 10,
	};
	ret->is_kernel_thread = !task_is_dead(ret) && !*field(&text, "VmSize:") && *field(&text, "Kthread:") != '0';
	ret->is_killed = strtoull(field(&text, "ShdPnd:"), NULL, 16) >> (SIGKILL - 1) & 1;
	const char *name = field(&text, "Name:");
	snprintf(ret->name, sizeof ret->name, "%.*s", (int)strcspn(name, "\n"), name);
	return true;
}

void procfs_threads(int pid, u32_vector *ret)
{
	AUTO_FREE char *path = string_format("/proc/%d/task", pid);
	DIR *directory = opendir(path);
	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			vector_push(ret, strtoul(entry->d_name, NULL, 10));
	closedir(directory);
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

static uint64_t number_in_file(const char *directory, const char *name)
{
	AUTO_TEXT text = {0};
	file_read_text(&text, "/sys/fs/cgroup%s/%s", directory, name);
	return strtoull(text_string(&text), NULL, 10);
}

static uint64_t room_in_control_group(void)
{
	AUTO_TEXT groups = {0};
	file_read_text(&groups, "/proc/self/cgroup");
	AUTO_FREE char *group = string_copy(field(&groups, "0::"));
	*strchrnul(group, '\n') = '\0';
	uint64_t room = UINT64_MAX;
	for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) { // any ancestor may set the limit
		*end = '\0';
		uint64_t limit = number_in_file(group, "memory.max");
		if (limit)
			room = min_u64(room, limit - min_u64(limit, number_in_file(group, "memory.current")));
	}
	return room;
}

uint64_t procfs_available_memory(void)
{
	AUTO_TEXT text = {0};
	file_read_text(&text, "/proc/meminfo");
	return min_u64(number_field(&text, "MemAvailable:") << 10, room_in_control_group());
}
