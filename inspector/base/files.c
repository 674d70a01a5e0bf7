#include "base/files.h"

#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

enum { HOLE_SIZE = 4096, MOST_LINKS = 40, LARGEST_ACCESS_LIST = 4096 };

int file_open_regular(const char *path)
{
	struct stat status;
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool file_read_text(struct text *ret, const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	AUTO_FREE char *path = string_vformat(path_format, arguments);
	va_end(arguments);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	char buffer[16384];
	ssize_t got;
	while ((got = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0)
		text_add_part(ret, buffer, (size_t)got);
	return got == 0;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}

bool bytes_are_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool file_write_sparse(int fd, const uint8_t *bytes, size_t size)
{
	struct stat status;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size || fcntl(fd, F_GETFL) & O_APPEND)
		return file_write_all(fd, bytes, size);
	for (size_t start = 0, end; start < size; start = end) {
		bool is_hole = bytes_are_zero(bytes + start, min_u64(HOLE_SIZE, size - start));
		for (end = min_u64(start + HOLE_SIZE, size); end < size; end = min_u64(end + HOLE_SIZE, size))
			if (bytes_are_zero(bytes + end, min_u64(HOLE_SIZE, size - end)) != is_hole)
				break;
		if (!is_hole) {
			if (!file_write_all(fd, bytes + start, end - start))
				return false;
			continue;
		}
		off_t position = lseek(fd, (off_t)(end - start), SEEK_CUR);
		if (position < 0 || (end == size && ftruncate(fd, position) < 0))
			return false;
	}
	return true;
}

bool file_is_same(const char *first, const char *second)
{
	struct stat a, b;
	return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// A relative path begins with ./, or SQLite could take it for a URI.
struct error *file_open_named_scratch(char **path, int *ret)
{
	const char *chosen = getenv("TMPDIR"), *directory = chosen && *chosen ? chosen : "/var/tmp";
	*path = string_format("%s%s/heapinspect-XXXXXX", directory[0] == '/' ? "" : "./", directory);
	*ret = mkostemp(*path, O_CLOEXEC);
	if (*ret < 0)
		return error_new("cannot make a scratch file in %s: %s; set TMPDIR to a directory with room",
		                 directory, strerror(errno));
	return NULL;
}

struct error *file_open_scratch(int *ret)
{
	AUTO_FREE char *path = NULL;
	TRY(file_open_named_scratch(&path, ret));
	unlink(path);
	return NULL;
}

static struct error *abandon_for_errno(struct new_file *file)
{
	struct error *error = error_new("cannot write %s: %s; choose another place", file->path, strerror(errno));
	new_file_abandon(file);
	return error;
}

/** Follows the links that the path ends in. False if it stops at one in /proc, which stands for an open file. */
static bool follow_links(char **path)
{
	char target[PATH_MAX];
	ssize_t length;
	for (unsigned links = 0; links < MOST_LINKS && (length = readlink(*path, target, sizeof target)) > 0;
	     links++) {
		AUTO_FREE char *directory = path_directory(*path);
		struct statfs system;
		if (statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
			return false;
		free(*path);
		*path = target[0] == '/' ? string_format("%.*s", (int)length, target)
		                         : string_format("%s/%.*s", directory, (int)length, target);
	}
	return true;
}

// A descriptor of our own, such as /dev/stdout, shares its position with whoever else writes to it.
static int open_descriptor_link(const char *path)
{
	AUTO_FREE char *own = string_format("/proc/self/fd/%s", path_base(path));
	return file_is_same(path, own) ? fcntl((int)strtol(path_base(path), NULL, 10), F_DUPFD_CLOEXEC, 0)
	                               : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

/** Lets nobody read the new file who could not read the old one, nor anybody whom `mode` shuts out. */
static bool inherit_access(const struct new_file *file, const struct stat *old, mode_t mode)
{
	static const char *const ACCESS_LIST = "system.posix_acl_access";
	bool is_secret = !(mode & S_IRWXO); // it must not go to whoever happened to own the name
	mode &= old->st_mode;
	uid_t owner = is_secret ? (uid_t)-1 : old->st_uid;
	if (fchown(file->fd, owner, old->st_gid) < 0 && fchown(file->fd, (uid_t)-1, old->st_gid) < 0)
		mode &= ~S_IRWXG;
	char list[LARGEST_ACCESS_LIST];
	ssize_t size = getxattr(file->path, ACCESS_LIST, list, sizeof list);
	if (size < 0 && (errno == ENODATA || errno == ENOTSUP))
		fremovexattr(file->fd, ACCESS_LIST); // the directory may have given it one
	else if (size < 0 || fsetxattr(file->fd, ACCESS_LIST, list, size, 0) < 0)
		mode &= ~S_IRWXG;
	struct stat status; // a file system without modes refuses the change, but gives both files the same
	return fchmod(file->fd, mode) == 0 || (fstat(file->fd, &status) == 0 && status.st_mode == old->st_mode);
}

struct error *new_file_open(struct new_file *file, const char *path, mode_t mode)
{
	*file = (struct new_file){.path = string_copy(path), .fd = -1};
	struct stat old;
	bool exists = stat(path, &old) == 0;
	if (!exists && errno != ENOENT) // such as a link that the kernel forbids us to follow
		return abandon_for_errno(file);
	bool is_descriptor = !follow_links(&file->path);
	if (is_descriptor || (exists && !S_ISREG(old.st_mode))) {
		file->fd = is_descriptor ? open_descriptor_link(file->path) : open(path, O_WRONLY | O_CLOEXEC);
		return file->fd < 0 ? abandon_for_errno(file) : NULL;
	}
	mode_t first_mode = exists ? S_IRUSR | S_IWUSR : mode;
	AUTO_FREE char *directory = path_directory(file->path);
	file->temporary = string_format("%s/.heapinspect-%d-%p", directory, getpid(), (void *)file);
	// A file without a name leaves no litter even if we are killed.
	file->fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, first_mode);
	if (file->fd < 0)
		file->fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, first_mode);
	return file->fd < 0 || (exists && !inherit_access(file, &old, mode)) ? abandon_for_errno(file) : NULL;
}

static bool give_temporary_name(const struct new_file *file)
{
	struct stat status;
	if (fstat(file->fd, &status) == 0 && status.st_nlink)
		return true;
	AUTO_FREE char *handle = string_format("/proc/self/fd/%d", file->fd);
	return linkat(AT_FDCWD, handle, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
}

struct error *new_file_commit(struct new_file *file)
{
	if (file->temporary && !give_temporary_name(file))
		return abandon_for_errno(file);
	int closed = close(file->fd);
	file->fd = -1;
	if (closed < 0 || (file->temporary && rename(file->temporary, file->path) < 0))
		return abandon_for_errno(file);
	new_file_abandon(file);
	return NULL;
}

void new_file_abandon(struct new_file *file)
{
	if (file->path)
		close_indirect(&file->fd);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->path);
	*file = (struct new_file){.fd = -1};
}
