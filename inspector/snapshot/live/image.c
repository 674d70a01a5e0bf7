#include "snapshot/live/image.h"

#include "base/files.h"
#include "snapshot/elf_format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

enum {
	PIECE_SIZE = 4 << 20, // the unit of parallel work
	SHARE_OF_MEMORY = 3,  // the analysis needs room too, and so does the target
	DISK_RESERVE = 256 << 20,
};

void image_free(struct image *image)
{
	if (image->bytes)
		munmap(image->bytes, image->size);
	close_indirect(&image->fd);
	*image = (struct image){.fd = -1};
}

static struct error *no_room(uint64_t size, int cause)
{
	return error_new("no room for a copy of %s: %s; set TMPDIR to a directory on a disk with that much free",
	                 human_size(size).text, strerror(cause));
}

static struct error *extend_file(struct image *image, uint64_t size)
{
	struct statvfs disk;
	if (fstatvfs(image->fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < size - image->size + DISK_RESERVE)
		return no_room(size, ENOSPC);
	int cause = posix_fallocate(image->fd, 0, (off_t)size);
	return cause ? no_room(size, cause) : NULL;
}

static struct error *resize(struct image *image, uint64_t size)
{
	if (image->fd < 0 && size > image->size &&
	    size > (procfs_available_memory() + image->size) / SHARE_OF_MEMORY) {
		image_free(image);
		TRY(file_open_scratch(&image->fd));
	}
	if (image->fd >= 0 && size > image->size)
		TRY(extend_file(image, size));
	int sharing = image->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	void *bytes = image->bytes ? mremap(image->bytes, image->size, size, MREMAP_MAYMOVE)
	                           : mmap(NULL, size, PROT_READ | PROT_WRITE, sharing, image->fd, 0);
	if (bytes == MAP_FAILED)
		return no_room(size, errno);
	image->bytes = bytes;
	image->size = size;
	madvise(bytes, size, MADV_HUGEPAGE);
	madvise(bytes, size, MADV_DONTDUMP);
	return NULL;
}

struct error *image_prepare(struct image *image, uint64_t estimate)
{
	TRY(resize(image, align_up(estimate + 1, PIECE_SIZE)));
	if (image->fd >= 0)
		return NULL;
#pragma omp parallel for schedule(static)
	for (size_t at = 0; at < image->size; at += SMALLEST_PAGE)
		((volatile uint8_t *)image->bytes)[at] = 0;
	return NULL;
}

// A page that cannot be read (beyond the end of its file, or a device's) stays zero. False if the target is gone.
static bool copy_piece(int tid, const struct planned_copy *piece, uint8_t *into)
{
	size_t size = piece->end - piece->start;
	for (size_t done = 0; done < size;) {
		struct iovec local = {into + done, size - done};
		struct iovec remote = {(void *)(uintptr_t)(piece->start + done), size - done};
		ssize_t got = piece->fd >= 0 ? pread(piece->fd, into + done, size - done,
		                                     (off_t)(piece->file_offset + done))
		                             : process_vm_readv(tid, &local, 1, &remote, 1, 0);
		if (got < 0 && piece->fd < 0 && errno != EFAULT)
			return false;
		done = got > 0 ? done + (size_t)got : align_up(done + 1, SMALLEST_PAGE);
	}
	return true;
}

static bool copy_pages(const struct capture *capture, uint8_t *data)
{
	VECTOR(struct planned_copy) pieces = {0};
	vector_each(copy, &capture->copies)
		for (uint64_t done = 0; copy->start + done < copy->end; done += PIECE_SIZE)
			vector_push(&pieces,
			            (struct planned_copy){copy->start + done,
			                                  min_u64(copy->start + done + PIECE_SIZE, copy->end),
			                                  copy->offset + done, copy->fd, copy->file_offset + done});
	bool is_whole = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_whole)
	for (size_t i = 0; i < pieces.count; i++)
		is_whole = is_whole && copy_piece(capture->reader, &pieces.items[i], data + pieces.items[i].offset);
	vector_free(&pieces);
	return is_whole;
}

struct error *image_fill(struct image *image, const struct capture *capture)
{
	byte_vector headers = {0};
	capture_write_headers(capture, &headers);
	struct error *error = resize(image, headers.count + capture->data_size);
	if (!error) {
		memcpy(image->bytes, headers.items, headers.count);
		if (!copy_pages(capture, image->bytes + headers.count))
			error = capture_target_gone(capture);
	}
	vector_free(&headers);
	return error;
}
