#include "base/packed.h"

#include <string.h>

static unsigned shift_for(uint32_t largest)
{
	return (largest > UINT8_MAX) + (largest > UINT16_MAX);
}

struct packed packed_new(size_t count, uint32_t largest)
{
	unsigned shift = shift_for(largest);
	return (struct packed){.items = allocate(count, 1U << shift), .count = count, .shift = shift};
}

struct packed packed_new_in_full(size_t count, uint32_t largest)
{
	struct packed packed = packed_new(count, largest);
	prepare_pages(packed.items, count << packed.shift);
	return packed;
}

void packed_resize(struct packed *packed, size_t count)
{
	packed->items = reallocate(packed->items, count, 1U << packed->shift);
	packed->count = count;
}

void packed_widen(struct packed *packed, uint32_t largest)
{
	struct packed wide = packed_new(packed->count, largest);
	for (size_t i = 0; i < packed->count; i++)
		packed_set(&wide, i, packed_get(packed, i));
	free(packed->items);
	*packed = wide;
}

void packed_fill(struct packed *packed, size_t from, size_t count, uint32_t number)
{
	if (!packed->shift)
		memset((uint8_t *)packed->items + from, (int)number, count);
	else
		for (size_t i = from; i < from + count; i++)
			packed_set(packed, i, number);
}

void packed_move(struct packed *packed, size_t to, size_t from, size_t count)
{
	char *bytes = packed->items;
	memmove(bytes + (to << packed->shift), bytes + (from << packed->shift), count << packed->shift);
}

size_t packed_find(const struct packed *packed, size_t from, uint32_t number)
{
	const struct packed copy = *packed; // which stays in registers
	while (from < copy.count && packed_get(&copy, from) != number)
		from++;
	return from;
}

void packed_free(struct packed *packed)
{
	free(packed->items);
	*packed = (struct packed){0};
}
