#include "base/map.h"

#include "base/alloc.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

uint64_t hash_string(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static struct map_entry *place_for(const struct map *map, uint64_t key)
{
	for (size_t at = hash_number(key);; at++) {
		struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
		if (!entry->value || entry->key == key)
			return entry;
	}
}

static void grow(struct map *map)
{
	struct map old = *map;
	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->entries = NEW_ARRAY(struct map_entry, map->capacity);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			*place_for(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
	if (3 * map->count >= 2 * map->capacity)
		grow(map);
	struct map_entry *entry = place_for(map, key);
	map->count += !entry->value;
	*entry = (struct map_entry){.key = key, .value = value};
}

void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){0};
}
