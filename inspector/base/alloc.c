#include "base/alloc.h"

#include "base/numbers.h"

#include <linux/mman.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, HUGE_PAGE_WORTHWHILE = 2 * HUGE_PAGE, MALLOC_OVERHEAD = 64 };

static void (*out_of_memory_handler)(void);

void set_out_of_memory_handler(void (*handler)(void))
{
	out_of_memory_handler = handler;
}

_Noreturn static void out_of_memory(void)
{
	if (out_of_memory_handler)
		out_of_memory_handler();
	abort();
}

// The per-object arrays are read at random, where a TLB miss costs as much as the cache miss.
// An array that may grow is advised as a whole, since a mapping in two parts cannot be moved.
static void *with_huge_pages(void *memory, size_t bytes, bool may_grow)
{
	if (!memory)
		out_of_memory();
	if (bytes >= HUGE_PAGE_WORTHWHILE) {
		size_t into_page = (uintptr_t)memory % (size_t)getpagesize(), whole = malloc_usable_size(memory);
		bool fills_last_page = whole - bytes < HUGE_PAGE / 2;
		madvise((char *)memory - into_page, into_page + (may_grow || fills_last_page ? whole : bytes),
		        MADV_HUGEPAGE);
	}
	return memory;
}

// malloc has written its header before we could advise, and a stretch with one small page gets only such.
static void join_first_pages(void *memory, size_t bytes)
{
#ifdef MADV_COLLAPSE
	size_t into_page = (uintptr_t)memory % HUGE_PAGE;
	if (bytes >= HUGE_PAGE_WORTHWHILE && into_page < MALLOC_OVERHEAD)
		madvise((char *)memory - into_page, HUGE_PAGE, MADV_COLLAPSE); // fails before Linux 6.1
#endif
}

// The kernel aligns a mapping to huge pages only if it fills them, and one that moves otherwise loses those it has.
static size_t bytes_for(size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
		out_of_memory();
	if (bytes < HUGE_PAGE_WORTHWHILE)
		return bytes ? bytes : 1;
	return align_up(bytes + MALLOC_OVERHEAD, HUGE_PAGE) - MALLOC_OVERHEAD;
}

void *allocate(size_t count, size_t size)
{
	return with_huge_pages(calloc(bytes_for(count, size), 1), count * size, false);
}

void prepare_pages(void *memory, size_t bytes)
{
	size_t page = getpagesize();
	if (bytes < HUGE_PAGE_WORTHWHILE)
		return;
	join_first_pages(memory, bytes);
#pragma omp parallel for schedule(dynamic)
	for (size_t part = 0; part < bytes; part += HUGE_PAGE)
		for (size_t at = part; at < bytes && at < part + HUGE_PAGE; at += page)
			((volatile char *)memory)[at] = 0;
}

void *allocate_in_full(size_t count, size_t size)
{
	void *memory = allocate(count, size);
	prepare_pages(memory, count * size);
	return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return with_huge_pages(realloc(memory, bytes_for(count, size)), count * size, true);
}

char *string_copy(const char *text)
{
	size_t size = strlen(text) + 1;
	return memcpy(allocate(size, 1), text, size);
}

char *string_vformat(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *string_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = string_vformat(format, arguments);
	va_end(arguments);
	return text;
}
