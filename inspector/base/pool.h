// Many small allocations that end together, and interned strings. Zeroed, a pool is empty.
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct pool {
	VECTOR(char *) blocks;
	char *next;
	size_t available;
	struct map strings;
};

#define POOL_NEW(pool, type) ((type *)pool_allocate(pool, sizeof(type)))

/** Copies a vector's items into the pool and frees the vector. Its count is gone afterwards. */
#define pool_adopt(pool, vector)                                                                                   \
	({                                                                                                         \
		void *copy_ = pool_copy(pool, (vector)->items, (vector)->count * sizeof *(vector)->items);         \
		vector_free(vector);                                                                               \
		copy_;                                                                                             \
	})

/** Zeroed memory, aligned for any scalar of up to 8 bytes. */
__attribute__((returns_nonnull)) void *pool_allocate(struct pool *pool, size_t size);
__attribute__((returns_nonnull)) void *pool_copy(struct pool *pool, const void *bytes, size_t size);

/** The pool's one copy of the text: equal strings give equal pointers. */
__attribute__((returns_nonnull)) const char *pool_intern(struct pool *pool, const char *text);
__attribute__((returns_nonnull)) const char *pool_intern_part(struct pool *pool, const char *text, size_t length);
__attribute__((returns_nonnull)) const char *pool_format(struct pool *pool, const char *format, ...) PRINTF(2, 3);

void pool_free(struct pool *pool);
