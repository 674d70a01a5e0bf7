// A growable array of any type. Zeroed, it is empty. A push may move the items.
#pragma once

#include "base/alloc.h"

#define VECTOR(type)                                                                                               \
	struct {                                                                                                   \
		type *items;                                                                                       \
		size_t count, capacity;                                                                            \
	}

#define vector_reserve(vector, wanted)                                                                             \
	((vector)->items = vector_grown((vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items))

/** Appends a value, and gives its new place. */
#define vector_push(vector, ...)                                                                                   \
	({                                                                                                         \
		__typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                              \
		vector_reserve(vector, (vector)->count + 1);                                                       \
		(vector)->items[(vector)->count] = pushed_;                                                        \
		&(vector)->items[(vector)->count++];                                                               \
	})

/** Appends the items of another vector, which is then empty. */
#define vector_move_all(vector, other)                                                                             \
	do {                                                                                                       \
		vector_each(moved_, other)                                                                         \
			vector_push(vector, *moved_);                                                              \
		(other)->count = 0;                                                                                \
	} while (0)

#define vector_pop(vector) ((vector)->items[--(vector)->count])
#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/** Runs with `item` pointing at each element in turn. */
#define vector_each(item, vector)                                                                                  \
	for (__auto_type item = (vector)->items; (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                                               \
	((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) : (void)0)

#define vector_free(vector)                                                                                        \
	(free((void *)(vector)->items), (vector)->items = NULL, (void)((vector)->count = (vector)->capacity = 0))

typedef VECTOR(uint8_t) byte_vector;
typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;
typedef VECTOR(const char *) name_vector;

static inline void *vector_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	size_t doubled = *capacity ? 2 * *capacity : 8;
	*capacity = wanted > doubled ? wanted : doubled;
	return reallocate(items, *capacity, item_size);
}
