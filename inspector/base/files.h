// Reading files that may be anything, and writing files that are never seen half done.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

/** Opens a regular file for reading; else -1. The path may be the target's, and name a FIFO or a device. */
int file_open_regular(const char *path);

/** Appends all that the file holds. False, with errno set, if it cannot be read. */
bool file_read_text(struct text *ret, const char *path_format, ...) PRINTF(2, 3);

/** False, with errno set, unless every byte was written. */
bool file_write_all(int fd, const void *bytes, size_t size);

/** Writes at the file's position, leaving holes for pages of zeros where the file allows it. */
bool file_write_sparse(int fd, const uint8_t *bytes, size_t size);

bool bytes_are_zero(const uint8_t *bytes, size_t size);

/** Whether both paths exist and are one file. */
bool file_is_same(const char *first, const char *second);

/** A nameless file in $TMPDIR, else /var/tmp, which unlike /tmp is seldom memory. */
struct error *file_open_scratch(int *ret);
/** The same, but it still has its name. The caller unlinks *path, and frees it whatever the result. */
struct error *file_open_named_scratch(char **path, int *ret);

/**
 * A file that takes its name only once it is whole, and is no easier to read than the one that it replaces. A
 * device, a pipe or an open descriptor such as /dev/stdout is written to in place.
 */
struct new_file {
	int fd;
	char *path;
	char *temporary; // NULL when writing in place
};

struct error *new_file_open(struct new_file *file, const char *path, mode_t mode);
/** Gives the file its name. Whatever the result, it is closed and nothing else is left behind. */
struct error *new_file_commit(struct new_file *file);
/** Leaves the disk as it was. Harmless after a commit. */
void new_file_abandon(struct new_file *file);
