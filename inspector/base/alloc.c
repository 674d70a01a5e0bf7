#include "base/alloc.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_WORTHWHILE = 8 << 20 };

_Noreturn static void out_of_memory(void)
{
	fputs("heapinspect: out of memory; analyse a saved snapshot (--save) on a larger machine\n", stderr);
	exit(1);
}

// The per-object arrays are read at random, where a TLB miss costs as much as the cache miss.
static void *with_huge_pages(void *memory, size_t bytes)
{
	if (!memory)
		out_of_memory();
	if (bytes >= HUGE_PAGE_WORTHWHILE) {
		size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
		madvise((char *)memory - into_page, into_page + malloc_usable_size(memory), MADV_HUGEPAGE);
	}
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return with_huge_pages(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *allocate_in_full(size_t count, size_t size)
{
	char *memory = allocate(count, size);
	size_t page = getpagesize();
	if (count * size < HUGE_PAGE_WORTHWHILE)
		return memory;
#pragma omp parallel for schedule(static)
	for (size_t at = 0; at < count * size; at += page)
		((volatile char *)memory)[at] = 0;
	return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return with_huge_pages(reallocarray(memory, count ? count : 1, size), count * size);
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
