#include "base/files.h"

#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum { HOLE_SIZE = 4096 };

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
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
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

struct error *file_open_scratch(int *ret)
{
	const char *directory = getenv("TMPDIR") ?: "/var/tmp";
	AUTO_FREE char *path = string_format("%s/heapinspect-XXXXXX", directory);
	*ret = mkostemp(path, O_CLOEXEC);
	if (*ret < 0)
		return error_new("cannot make a scratch file in %s: %s; set TMPDIR to a directory with room",
		                 directory, strerror(errno));
	unlink(path);
	return NULL;
}

static struct error *abandon_for_errno(struct new_file *file)
{
	struct error *error = error_new("cannot write %s: %s; choose another place", file->path, strerror(errno));
	new_file_abandon(file);
	return error;
}

struct error *new_file_open(struct new_file *file, const char *path, mode_t mode)
{
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		*file = (struct new_file){.path = string_copy(path), .fd = open(path, O_WRONLY | O_CLOEXEC)};
		return file->fd < 0 ? abandon_for_errno(file) : NULL;
	}
	// Replace what a symbolic link leads to, not the link.
	*file = (struct new_file){.path = realpath(path, NULL) ?: string_copy(path)};
	AUTO_FREE char *directory = path_directory(file->path);
	file->temporary = string_format("%s/.heapinspect-%d-%p", directory, getpid(), (void *)file);
	// A file without a name leaves no litter even if we are killed.
	file->fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (file->fd < 0)
		file->fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	return file->fd < 0 ? abandon_for_errno(file) : NULL;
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
