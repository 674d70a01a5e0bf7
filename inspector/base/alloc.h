// Allocation that cannot fail, and variables that clean up after themselves.
// Out of memory goes to one handler, which the program supplies, so no caller has a branch for it.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/** A pass over fewer items than this is not worth starting threads for. */
enum { FEWEST_FOR_THREADS = 100000 };

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

#define NEW(type) ((type *)allocate(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)allocate(count, sizeof(type)))
#define NEW_FULL_ARRAY(type, count) ((type *)allocate_in_full(count, sizeof(type)))

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_indirect)
#define AUTO_CLOSE AUTO(close_indirect)

/** It may run on any thread, and must neither allocate nor return. Without one, a failure aborts. */
void set_out_of_memory_handler(void (*handler)(void));

/** Zeroed memory, released with free(). */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
/** The same, with prepare_pages(). */
__attribute__((returns_nonnull)) void *allocate_in_full(size_t count, size_t size);
/** Has the kernel supply the pages, which is slow, on all threads. It writes zeros to some of the bytes. */
void prepare_pages(void *memory, size_t bytes);
/** As realloc(): the added part is not zeroed. */
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);

__attribute__((returns_nonnull)) char *string_copy(const char *text);
__attribute__((returns_nonnull)) char *string_format(const char *format, ...) PRINTF(1, 2);
__attribute__((returns_nonnull)) char *string_vformat(const char *format, va_list arguments) PRINTF(1, 0);

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_indirect(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
