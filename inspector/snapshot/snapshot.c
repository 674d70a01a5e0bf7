#include "snapshot/snapshot.h"

#include "base/files.h"
#include "base/text.h"

#include <linux/futex.h>
#include <sys/mman.h>

enum { PART_TO_UNMAP = 32 << 20, FUTEX_OPERATION = 0x7f };

// Taking down the pages of a large core costs as much as reading them, and munmap() has only one thread for it.
static void unmap_image(const struct snapshot *snapshot)
{
	uint8_t *image = (uint8_t *)snapshot->image;
#pragma omp parallel for schedule(dynamic) if (snapshot->image_size > PART_TO_UNMAP)
	for (size_t at = 0; at < snapshot->image_size; at += PART_TO_UNMAP)
		madvise(image + at, min_u64(PART_TO_UNMAP, snapshot->image_size - at), MADV_DONTNEED);
	munmap(image, snapshot->image_size);
}

void snapshot_destroy(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	vector_each(thread, &snapshot->threads)
		vector_free(&thread->saved_frames);
	vector_free(&snapshot->threads);
	vector_free(&snapshot->mappings);
	vector_free(&snapshot->extents);
	vector_free(&snapshot->lost);
	vector_free(&snapshot->unread);
	vector_free(&snapshot->omitted);
	vector_free(&snapshot->residency.resident);
	vector_free(&snapshot->residency.swapped);
	pool_free(&snapshot->pool);
	if (snapshot->image)
		unmap_image(snapshot);
	free(snapshot);
}

bool snapshot_read(const struct snapshot *snapshot, uint64_t address, void *ret, size_t size)
{
	uint8_t *into = ret;
	for (size_t i = ranges_index(&snapshot->extents, address); size; i++) {
		if (i == snapshot->extents.count || snapshot->extents.items[i].start > address)
			return false;
		const struct extent *extent = &snapshot->extents.items[i];
		size_t part = min_u64(size, extent->end - address);
		if (extent->bytes && part == sizeof(uint64_t)) // the usual case, which then needs no call
			memcpy(into, extent->bytes + (address - extent->start), sizeof(uint64_t));
		else if (extent->bytes)
			memcpy(into, extent->bytes + (address - extent->start), part);
		else
			memset(into, 0, part);
		into += part;
		address += part;
		size -= part;
	}
	return true;
}

uint64_t snapshot_word(const struct snapshot *snapshot, uint64_t address)
{
	uint64_t word = 0;
	return snapshot_read(snapshot, address, &word, snapshot->word_size) ? word : 0;
}

bool snapshot_next_stored(const struct snapshot *snapshot, struct range *rest, struct extent *ret)
{
	if (rest->start >= rest->end)
		return false;
	for (size_t i = ranges_index(&snapshot->extents, rest->start); i < snapshot->extents.count; i++) {
		const struct extent *extent = &snapshot->extents.items[i];
		if (extent->start >= rest->end)
			break;
		if (!extent->bytes)
			continue;
		uint64_t start = max_u64(extent->start, rest->start);
		*ret = (struct extent){.start = start,
		                       .end = min_u64(extent->end, rest->end),
		                       .bytes = extent->bytes + (start - extent->start)};
		rest->start = ret->end;
		return true;
	}
	return false;
}

void snapshot_expect_reading(const uint8_t *bytes, size_t size)
{
#ifdef MADV_POPULATE_READ
	size_t into_page = (uintptr_t)bytes % (size_t)getpagesize();
	madvise((void *)(bytes - into_page), into_page + size, MADV_POPULATE_READ); // fails before Linux 5.14
#endif
}

bool snapshot_is_mapped(const struct snapshot *snapshot, uint64_t start, uint64_t end)
{
	if (end < start)
		return false;
	for (size_t i = ranges_index(&snapshot->mappings, start); start < end; i++) {
		if (i == snapshot->mappings.count || snapshot->mappings.items[i].start > start)
			return false;
		start = snapshot->mappings.items[i].end;
	}
	return true;
}

bool mapping_is_shared_memory(const struct mapping *mapping)
{
	static const char *const prefixes[] = {
		"/dev/zero", "/SYSV", "/memfd:", "/dev/shm/", "/anon_hugepage", "[anon_shmem:"};
	for (size_t i = 0; i < LENGTH(prefixes); i++)
		if (starts_with(mapping->path, prefixes[i]))
			return true;
	return false;
}

bool thread_is_at_work(const struct snapshot *snapshot, const struct thread *thread)
{
	if (thread->fatal_signal || !thread->registers.known)
		return false;
	const struct machine *machine = snapshot->machine;
	// glibc waits in this way for a condition, a semaphore or a thread, and in another for a lock.
	if (machine->futex_call && thread->system_call == machine->futex_call)
		return (thread->registers.values[machine->second_argument] & FUTEX_OPERATION) != FUTEX_WAIT_BITSET;
	for (const uint16_t *call = machine->allocator_calls; call && *call; call++)
		if (thread->system_call == *call)
			return true;
	return thread->system_call < 0;
}

bool reader_word_slowly(struct reader *reader, uint64_t address, uint64_t *ret)
{
	const struct extent *extent = ranges_find(&reader->snapshot->extents, address);
	if (extent && extent->bytes)
		reader->extent = *extent;
	*ret = 0;
	return extent && snapshot_read(reader->snapshot, address, ret, reader->snapshot->word_size);
}

void snapshot_resident_ranges(const struct snapshot *snapshot, struct range range, range_vector *ret)
{
	const range_vector *known = &snapshot->residency.resident;
	if (snapshot->residency.known) {
		for (size_t i = ranges_index(known, range.start);
		     i < known->count && known->items[i].start < range.end; i++)
			ranges_append(ret, max_u64(known->items[i].start, range.start),
			              min_u64(known->items[i].end, range.end));
		return;
	}
	for (struct extent stored; snapshot_next_stored(snapshot, &range, &stored);) {
		for (uint64_t page = stored.start, end; page < stored.end; page = end) {
			end = page + min_u64(SMALLEST_PAGE - page % SMALLEST_PAGE, stored.end - page);
			if (!bytes_are_zero(stored.bytes + (page - stored.start), end - page))
				ranges_append(ret, page, end);
		}
	}
}
