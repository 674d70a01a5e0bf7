// A hash table from 64-bit keys to non-zero 64-bit values, by open addressing. Zeroed, it is empty.
#pragma once

#include "base/alloc.h"

struct map_entry {
	uint64_t key, value;
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

static inline uint64_t hash_number(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
	value = (value ^ value >> 29) * 0xd6e8feb86659fd93U;
	return value ^ value >> 32;
}

/** One key for two values. Two pairs share a key with a chance of 2^-64, which we accept. */
static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	return hash_number(hash_number(first + 1) + second);
}

uint64_t hash_bytes(const void *bytes, size_t size);
/** The same as hash_bytes() of the text without its terminator. */
uint64_t hash_string(const char *text);

/** The key's value, or 0. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	if (!map->count)
		return 0;
	for (size_t at = hash_number(key);; at++) {
		const struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
		if (!entry->value || entry->key == key)
			return entry->value;
	}
}

void map_put(struct map *map, uint64_t key, uint64_t value);
void map_free(struct map *map);

#define AUTO_MAP AUTO(map_free) struct map

/** For a map that serves as a set: adds the key, and tells whether it was new. */
static inline bool map_claim(struct map *map, uint64_t key)
{
	if (map_get(map, key))
		return false;
	map_put(map, key, true);
	return true;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
	return (void *)(uintptr_t)map_get(map, key);
}

static inline void map_put_pointer(struct map *map, uint64_t key, const void *value)
{
	map_put(map, key, (uintptr_t)value);
}
