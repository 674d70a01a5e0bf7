// A process at one moment: its memory, mappings and threads.
//
// Every snapshot is an ELF core: a live process is first copied into one (live.h), so all that
// follows has one code path. Nothing in it can be trusted, and every read can fail.
#pragma once

#include "base/error.h"
#include "base/journal.h"
#include "base/numbers.h"
#include "base/prefetch.h"
#include "base/ranges.h"
#include "snapshot/elf_format.h"
#include "snapshot/machine.h"

enum { SMALLEST_PAGE = 4096 };

enum mapping_flags { MAPPING_READ = 1, MAPPING_WRITE = 2, MAPPING_EXECUTE = 4, MAPPING_SHARED = 8 };

struct mapping {
	uint64_t start, end;
	uint64_t file_offset;
	const char *path; // "" if it has none; in our own snapshots also "[heap]" and the like
	unsigned flags;
};

/** A stretch of memory whose contents are known. */
struct extent {
	uint64_t start, end;
	const uint8_t *bytes; // NULL: all zero
};

struct thread {
	int tid;
	const char *name; // "" if the core does not say
	int fatal_signal; // the one by which this thread ended the process; else 0
	struct registers registers;
	uint64_t thread_pointer; // 0 if unknown
	int system_call; // the one that it was in, by the machine's number; negative if none, or if that is unknown
	struct cursor vectors, wide_vectors;   // the contents of its vector registers, in no set order
	VECTOR(struct registers) saved_frames; // as libunwind saw the live thread, innermost first
};

/** What only a snapshot of our own knows. */
struct residency {
	bool known;
	range_vector resident, swapped;
	uint64_t peak_bytes, swapped_bytes; // the kernel's own totals
};

/** Of a snapshot that was copied while the process ran, so that its pages are from different moments. */
struct approximation {
	bool is_approximate;
	uint64_t pages, changing_pages;
	uint64_t missed_pages; // changing ones that were not read during the pause
};

/** The share of its pages that were changing, in percent, rounded up. */
static inline unsigned approximation_changing_percent(const struct approximation *approximation)
{
	return approximation->changing_pages ? (100 * approximation->changing_pages - 1) / approximation->pages + 1
	                                     : 0;
}

typedef VECTOR(struct mapping) mapping_vector;

/** The values are part of the format of saved snapshots. */
enum unread_cause {
	UNREAD_SWAPPED,     // the user asked for that
	UNREAD_SHARED_FILE, // a writable shared mapping of a file that is too large, or that we could not open
	UNREAD_REFUSED,     // by the kernel
};

/** Memory of the process's that a snapshot of our own does not have. */
struct unread {
	uint64_t start, end;
	enum unread_cause cause;
};

typedef VECTOR(struct unread) unread_vector;

struct snapshot {
	const struct machine *machine;
	unsigned word_size;
	uint64_t page_size;

	int pid;
	const char *command; // the kernel's short name for the process
	int64_t time;        // when it was taken; 0 if unknown
	bool is_live;        // just taken, so /proc/PID leads to its files

	mapping_vector mappings;       // sorted and disjoint
	VECTOR(struct extent) extents; // likewise
	range_vector lost;             // memory that may hold part of a heap, and was cut off or left unread
	unread_vector unread;          // sorted and disjoint
	range_vector omitted;     // writable memory that another's core does not store: untouched, or filtered out
	struct cursor epoll_data; // the 64-bit words that the kernel keeps in the process's epoll sets
	VECTOR(struct thread) threads; // by id
	bool lists_files;              // whether the mappings have their paths
	struct residency residency;
	struct approximation approximation;

	// From the auxiliary vector; 0 if absent.
	uint64_t program_headers, vdso, first_stack, signal_frame_size;

	const uint8_t *image; // the whole core, mapped
	size_t image_size;
	struct pool pool;
};

/** Opens a core, which may be compressed or "-". On success the caller owns *ret. */
struct error *snapshot_open_core(const char *path, struct journal *journal, struct snapshot **ret);

/** Reads the core that is mapped at `image`, and takes the mapping over. `fd` is its file, or -1. */
struct error *snapshot_from_image(const char *name, const uint8_t *image, size_t size, int fd,
                                  struct journal *journal, struct snapshot **ret);

void snapshot_destroy(struct snapshot *snapshot);

/** False unless every byte is known. */
bool snapshot_read(const struct snapshot *snapshot, uint64_t address, void *ret, size_t size);

/** The word at the address, or 0 if it is not known. */
uint64_t snapshot_word(const struct snapshot *snapshot, uint64_t address);

/** Takes from the front of *rest its first stretch of stored bytes, passing over zeros and gaps. */
bool snapshot_next_stored(const struct snapshot *snapshot, struct range *rest, struct extent *ret);

/** Appends the resident parts of the range. Where residency is not known, a page counts if it is not all zero. */
void snapshot_resident_ranges(const struct snapshot *snapshot, struct range range, range_vector *ret);

/** Maps at once stored bytes that are about to be read, which is quicker than a fault for every few pages. */
void snapshot_expect_reading(const uint8_t *bytes, size_t size);

/** Asks for a few bytes that are soon to be read. */
PREFETCHER snapshot_prefetch(const struct snapshot *snapshot, uint64_t address, size_t size)
{
	const struct extent *extent = ranges_find(&snapshot->extents, address);
	if (extent && extent->bytes)
		prefetch_bytes(extent->bytes + (address - extent->start), size);
}

/** Whether all of [start, end) lies in mappings. */
bool snapshot_is_mapped(const struct snapshot *snapshot, uint64_t start, uint64_t end);

static inline bool mapping_is_file(const struct mapping *mapping)
{
	return mapping->path[0] == '/';
}

/** Whether its path is the kernel's name for memory that processes share, and that no disk holds. */
bool mapping_is_shared_memory(const struct mapping *mapping);

/**
 * False for a thread that has crashed, or that was in a system call that no allocator makes. Any other may be half
 * way through a change to the heap.
 */
bool thread_is_at_work(const struct snapshot *snapshot, const struct thread *thread);

/** Reads nearby words quickly, by remembering the last extent. Begin with {snapshot}. */
struct reader {
	const struct snapshot *snapshot;
	struct extent extent;
};

bool reader_word_slowly(struct reader *reader, uint64_t address, uint64_t *ret);

static inline bool reader_word(struct reader *reader, uint64_t address, uint64_t *ret)
{
	const struct extent *extent = &reader->extent;
	if (address < extent->start || address >= extent->end || extent->end - address < 8)
		return reader_word_slowly(reader, address, ret);
	*ret = load_number(extent->bytes + (address - extent->start), reader->snapshot->word_size);
	return true;
}
