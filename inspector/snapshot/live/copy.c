// Copies the planned pages out of the stopped process.
//
// process_vm_readv() is the quickest way, but it pins each page, and the kernel first gives the target a copy of
// its own of any that it shares since a fork(). /proc/PID/mem does not. It also reads pages that are protected, and
// works where a seccomp profile refuses the other.
#include "base/files.h"
#include "snapshot/live/capture.h"
#include "snapshot/live/pagemap.h"

#include <sys/uio.h>

enum {
	PIECE_SIZE = 4 << 20,            // the unit of parallel work
	SMALLEST_QUICK_PIECE = 64 << 10, // for less, asking the pagemap costs more than it saves
};

struct copier {
	struct capture *capture;
	int memory, pagemap;
};

static bool copy_from_file(const struct copier *copier, const struct planned_copy *piece, uint8_t *into)
{
	AUTO_CLOSE int fd = procfs_open_mapped_file(copier->capture->reader, piece->mapping);
	uint64_t size = piece->end - piece->start;
	uint64_t offset = piece->mapping->file_offset + (piece->start - piece->mapping->start);
	ssize_t got = 1;
	for (size_t done = 0; done < size && got > 0; done += (size_t)got) // what lies past the end stays zero
		got = pread(fd, into + done, size - done, (off_t)(offset + done));
	return got >= 0;
}

/** Returns how many bytes it has read. */
static size_t copy_quickly(const struct copier *copier, const struct planned_copy *piece, uint8_t *into)
{
	size_t size = piece->end - piece->start;
	if (copier->memory >= 0 &&
	    (size < SMALLEST_QUICK_PIECE || !pagemap_is_exclusive(copier->pagemap, piece->start, piece->end)))
		return 0;
	struct iovec local = {.iov_base = into, .iov_len = size};
	struct iovec remote = {.iov_base = (void *)(uintptr_t)piece->start, .iov_len = size};
	ssize_t got = process_vm_readv(copier->capture->reader, &local, 1, &remote, 1, 0);
	return got < 0 ? 0 : (size_t)got;
}

// A page that is not resident and cannot be brought in, such as a guard on Linux 6.13, holds nothing.
static void note_unreadable(struct capture *capture, uint64_t page)
{
	if (!ranges_find(&capture->resident, page))
		return;
#pragma omp critical
	{
		struct unread *last = capture->unread.count ? vector_last(&capture->unread) : NULL;
		if (last && last->cause == UNREAD_REFUSED && last->end == page)
			last->end += SMALLEST_PAGE;
		else
			vector_push(&capture->unread, (struct unread){.start = page,
			                                              .end = page + SMALLEST_PAGE,
			                                              .cause = UNREAD_REFUSED});
	}
}

/** False if the target is gone. */
static bool copy_piece(const struct copier *copier, const struct planned_copy *piece, uint8_t *into)
{
	if (piece->is_from_file && copy_from_file(copier, piece, into))
		return true;
	size_t size = piece->end - piece->start;
	for (size_t done = copy_quickly(copier, piece, into); done < size;) {
		ssize_t got = pread(copier->memory, into + done, size - done, (off_t)(piece->start + done));
		if (!got)
			return false;
		if (got < 0)
			note_unreadable(copier->capture, piece->start + done);
		done = got > 0 ? done + (size_t)got : align_up(done + 1, SMALLEST_PAGE);
	}
	return true;
}

struct error *capture_copy_pages(struct capture *capture, uint8_t *data)
{
	AUTO_CLOSE int memory = procfs_open(capture->reader, "mem");
	AUTO_CLOSE int pagemap = procfs_open(capture->reader, "pagemap");
	const struct copier copier = {.capture = capture, .memory = memory, .pagemap = pagemap};
	VECTOR(struct planned_copy) pieces = {0};
	vector_each(copy, &capture->copies) {
		for (struct planned_copy piece = *copy; piece.start < copy->end; piece.start = piece.end) {
			piece.end = min_u64(piece.start + PIECE_SIZE, copy->end);
			piece.offset = copy->offset + (piece.start - copy->start);
			vector_push(&pieces, piece);
		}
	}
	bool is_whole = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_whole)
	for (size_t i = 0; i < pieces.count; i++)
		is_whole = is_whole && copy_piece(&copier, &pieces.items[i], data + pieces.items[i].offset);
	vector_free(&pieces);
	return is_whole ? NULL : capture_target_gone(capture);
}
