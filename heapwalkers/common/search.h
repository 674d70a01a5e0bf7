// Finding an allocator's records by their shape, where there are no symbols.
#pragma once

#include "heap/walker.h"

/** Goes through the words of a range that are not zero. Begin with {snapshot, range}. */
struct word_cursor {
	const struct snapshot *snapshot;
	struct range rest;
	const struct module *module; // if set, its file stands in for the pages that were never written
	struct extent stored;
	uint64_t address, value; // of the current word
};

bool word_cursor_refill(struct word_cursor *cursor);

static inline bool word_cursor_next(struct word_cursor *cursor)
{
	struct extent *stored = &cursor->stored;
	unsigned size = cursor->snapshot->word_size;
	while (stored->end - stored->start >= size || word_cursor_refill(cursor)) {
		cursor->address = stored->start;
		cursor->value = load_number(stored->bytes, size);
		stored->start += size;
		stored->bytes += size;
		if (cursor->value)
			return true;
	}
	return false;
}

/** Calls `visit` for each block whose entry in `sizes` is in [least, most], with its first bytes fetched ahead. */
void visit_blocks_of_size(const struct snapshot *snapshot, const struct blocks *blocks, uint64_t least,
                          uint64_t most, void (*visit)(void *context, struct range block), void *context);

/** The module's .data and .bss. */
struct range module_statics(const struct module *module);

/** For a search by what the linker wrote there. A snapshot need not store a page that is still as in the file. */
static inline struct word_cursor statics_as_loaded(const struct snapshot *snapshot, const struct module *module)
{
	return (struct word_cursor){.snapshot = snapshot, .rest = module_statics(module), .module = module};
}

/** Takes from the front of *rest its first multiple of the alignment at which something is stored. */
bool next_aligned_address(const struct snapshot *snapshot, struct range *rest, uint64_t alignment, uint64_t *ret);

/** Appends each multiple of the alignment that is stored, and not mapped from a file. */
void find_aligned_addresses(const struct snapshot *snapshot, uint64_t alignment, u64_vector *ret);

/** Appends the writable memory that is no file's, and lies in no space of the heaps that were found so far. */
void find_unclaimed_memory(const struct heap *heap, range_vector *ret);

/** A number of up to 8 bytes; 0 if it is not known. */
static inline uint64_t read_number(const struct snapshot *snapshot, uint64_t address, unsigned size)
{
	uint8_t bytes[8];
	return snapshot_read(snapshot, address, bytes, size) ? load_number(bytes, size) : 0;
}

/** Whether `count` items of that size, at least one, lie in mappings. */
bool is_mapped_array(const struct snapshot *snapshot, uint64_t start, uint64_t count, uint64_t size);

/** Says that the walker's allocator is there, in a form that it does not know. */
void warn_of_unknown_build(struct heap *heap, const char *known_builds);
