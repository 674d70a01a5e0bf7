#include "base/pool.h"

#include "base/numbers.h"

enum { BLOCK_SIZE = 64 << 10 };

void *pool_allocate(struct pool *pool, size_t size)
{
	size = align_up(size ? size : 1, 8);
	if (size > BLOCK_SIZE / 4)
		return *vector_push(&pool->blocks, allocate(size, 1));
	if (size > pool->available) {
		pool->next = *vector_push(&pool->blocks, allocate(BLOCK_SIZE, 1));
		pool->available = BLOCK_SIZE;
	}
	void *memory = pool->next;
	pool->next += size;
	pool->available -= size;
	return memory;
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	void *copy = pool_allocate(pool, size);
	return size ? memcpy(copy, bytes, size) : copy;
}

const char *pool_intern_part(struct pool *pool, const char *text, size_t length)
{
	length = strnlen(text, length);
	uint64_t key = hash_bytes(text, length);
	for (const char *known; (known = map_get_pointer(&pool->strings, key)); key++)
		if (strncmp(known, text, length) == 0 && !known[length])
			return known;
	char *copy = memcpy(pool_allocate(pool, length + 1), text, length);
	map_put_pointer(&pool->strings, key, copy);
	return copy;
}

const char *pool_intern(struct pool *pool, const char *text)
{
	return pool_intern_part(pool, text, strlen(text));
}

const char *pool_format(struct pool *pool, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = string_vformat(format, arguments);
	va_end(arguments);
	return pool_intern(pool, text);
}

void pool_free(struct pool *pool)
{
	vector_each(block, &pool->blocks)
		free(*block);
	vector_free(&pool->blocks);
	map_free(&pool->strings);
	*pool = (struct pool){0};
}
