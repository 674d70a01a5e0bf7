// Which structures are pools, and what a sentence calls them.
#include "heap/pools.h"
#include "views/findings/pools.h"

bool is_pool(const struct heaps *heaps, uint32_t object)
{
	const struct memory_pool *pool = heaps_pool_of(heaps, object);
	return pool && pool->object == object;
}

bool is_part_of_pools(const struct structures *structures, uint32_t id)
{
	return structure_at(structures, id)->kind == STRUCTURE_PART &&
	       is_pool(structures->ownership->graph->heaps, structure_node(structures, id));
}

const char *name_pools(struct finder *finder, uint32_t part, uint64_t count)
{
	if (!is_part_of_pools(finder->structures, part))
		return NULL;
	const struct memory_pool *pool =
		heaps_pool_of(finder->analysis->heaps, structure_node(finder->structures, part));
	const char *name = part_type_name(finder->structures, part);
	return equal(name, pool->type_name)
	               ? pool_format(finder->pool, "%s%s%s", pool->kind, plural(count), name + strlen(pool->kind))
	               : name;
}
