// process_vm_readv() is the quickest way, but it pins each page, and the kernel first gives the target a copy of
// its own of any that it shares since a fork(). /proc/PID/mem does not. It also reads pages that are protected, and
// works where a seccomp profile refuses the other.
#include "snapshot/live/copy.h"

#include "base/files.h"
#include "snapshot/live/pagemap.h"

#include <sys/uio.h>

enum {
	PIECE_SIZE = 4 << 20,            // the unit of parallel work
	SMALLEST_QUICK_PIECE = 64 << 10, // for less, asking the pagemap costs more than it saves
};

struct copier copier_open(struct capture *capture)
{
	return (struct copier){.capture = capture,
	                       .memory = procfs_open(capture->reader, "mem"),
	                       .pagemap = procfs_open(capture->reader, "pagemap")};
}

void copier_close(struct copier *copier)
{
	close_indirect(&copier->memory);
	close_indirect(&copier->pagemap);
}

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

bool copier_read(const struct copier *copier, const struct planned_copy *piece, uint8_t *into)
{
	if (piece->is_from_file && copy_from_file(copier, piece, into))
		return true;
	size_t size = piece->end - piece->start;
	for (size_t done = copy_quickly(copier, piece, into); done < size;) {
		ssize_t got = pread(copier->memory, into + done, size - done, (off_t)(piece->start + done));
		if (!got)
			return false;
		size_t next = got > 0 ? done + (size_t)got : align_up(done + 1, SMALLEST_PAGE);
		if (got < 0) {
			note_unreadable(copier->capture, piece->start + done);
			memset(into + done, 0, next - done);
		}
		done = next;
	}
	return true;
}

void copies_append_pieces(planned_copy_vector *pieces, struct planned_copy copy, uint64_t size)
{
	for (struct planned_copy piece = copy; piece.start < copy.end; piece.start = piece.end) {
		piece.end = piece.start + min_u64(size, copy.end - piece.start);
		piece.offset = copy.offset + (piece.start - copy.start);
		vector_push(pieces, piece);
	}
}

struct error *copier_read_all(const struct copier *copier, const planned_copy_vector *copies, uint8_t *data)
{
	planned_copy_vector pieces = {0};
	vector_each(copy, copies)
		copies_append_pieces(&pieces, *copy, PIECE_SIZE);
	bool is_whole = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_whole) if (pieces.count > 1)
	for (size_t i = 0; i < pieces.count; i++)
		is_whole = is_whole && copier_read(copier, &pieces.items[i], data + pieces.items[i].offset);
	vector_free(&pieces);
	return is_whole ? NULL : capture_target_gone(copier->capture);
}

// A page that the target writes to does not stay shared anyway, so pinning it does no harm.
size_t copier_read_scattered(const struct copier *copier, const uint64_t *addresses, size_t count, uint8_t *into)
{
	struct iovec local = {.iov_base = into, .iov_len = count * SMALLEST_PAGE};
	struct iovec remote[MOST_SCATTERED_PAGES] = {0};
	for (size_t i = 0; i < count; i++)
		remote[i] = (struct iovec){.iov_base = (void *)(uintptr_t)addresses[i], .iov_len = SMALLEST_PAGE};
	ssize_t got = process_vm_readv(copier->capture->reader, &local, 1, remote, count, 0);
	size_t done = got < 0 ? 0 : (size_t)got / SMALLEST_PAGE;
	while (done < count && pread(copier->memory, into + done * SMALLEST_PAGE, SMALLEST_PAGE,
	                             (off_t)addresses[done]) == SMALLEST_PAGE)
		done++;
	return done;
}

// The file stays with the address space that it was opened on. While that exists, address 0 gives an error.
bool copier_has_target(const struct copier *copier)
{
	char byte;
	return pread(copier->memory, &byte, 1, 0) != 0;
}
