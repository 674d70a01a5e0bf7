#include "snapshot/live/image.h"

#include "base/files.h"
#include "snapshot/elf_format.h"
#include "snapshot/live/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

enum {
	HUGE_PAGE = 2 << 20,
	SHARE_OF_MEMORY = 3, // the analysis needs room too, and so does the target
	DISK_RESERVE = 256 << 20,
	USUAL_HEADERS = 64 << 10,
	BYTES_FOR_EACH_IN_HEADERS = 1024,
};

void image_free(struct image *image)
{
	if (image->bytes)
		munmap(image->bytes, image->size);
	close_indirect(&image->fd);
	*image = (struct image){.fd = -1};
}

static struct error *no_space(uint64_t size, int cause)
{
	return error_new("no room for a copy of %s: %s; set TMPDIR to a directory on a disk with that much free",
	                 human_size(size).text, strerror(cause));
}

static struct error *extend_file(struct image *image, uint64_t size)
{
	struct statvfs disk;
	if (fstatvfs(image->fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < size - image->size + DISK_RESERVE)
		return no_space(size, ENOSPC);
	int cause = posix_fallocate(image->fd, 0, (off_t)size);
	return cause ? no_space(size, cause) : NULL;
}

static struct error *resize(struct image *image, uint64_t size)
{
	if (!image->is_filled && image->fd < 0 && size > image->size &&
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
		return no_space(size, errno);
	image->bytes = bytes;
	image->size = size;
	madvise(bytes, size, MADV_HUGEPAGE);
	madvise(bytes, size, MADV_DONTDUMP);
	return NULL;
}

struct error *image_prepare(struct image *image, uint64_t estimate)
{
	TRY(resize(image, align_up(estimate + 1, HUGE_PAGE)));
	if (image->fd >= 0)
		return NULL;
#pragma omp parallel for schedule(static)
	for (size_t at = 0; at < image->size; at += SMALLEST_PAGE)
		((volatile uint8_t *)image->bytes)[at] = 0;
	return NULL;
}

// Headers that need more room cost a move of all the data.
struct error *image_begin_with_data(struct image *image)
{
	image->header_size =
		align_up(USUAL_HEADERS + image->size / BYTES_FOR_EACH_IN_HEADERS, (uint64_t)getpagesize());
	return image_reserve(image, 0);
}

struct error *image_reserve(struct image *image, uint64_t data_size)
{
	if (image->header_size + data_size > image->size)
		TRY(resize(image, align_up(image->header_size + data_size, HUGE_PAGE) + HUGE_PAGE));
	image->is_filled |= data_size != 0;
	return NULL;
}

struct error *image_write_headers(struct image *image, const struct capture *capture)
{
	byte_vector headers = {0};
	capture_write_headers(capture, image->header_size, &headers);
	struct error *error = resize(image, headers.count + capture->data_size);
	if (!error && image->is_filled && headers.count != image->header_size)
		memmove(image->bytes + headers.count, image_data(image), capture->data_size);
	if (!error)
		memcpy(image->bytes, headers.items, headers.count);
	image->header_size = headers.count;
	vector_free(&headers);
	return error;
}

struct error *image_fill(struct image *image, struct capture *capture)
{
	size_t unread_before = capture->unread.count;
	TRY(image_write_headers(image, capture));
	AUTO(copier_close) struct copier copier = copier_open(capture);
	TRY(copier_read_all(&copier, &capture->copies, image_data(image)));
	image->is_filled = true;
	return capture->unread.count == unread_before ? NULL : image_write_headers(image, capture);
}
