#include "structures/growth.h"

struct group_change {
	uint64_t now, gained; // `gained` is the sum over the parts that grew
};

static bool is_counted(const struct structure *structure)
{
	return structure->kind == STRUCTURE_PART && structure->state != STATE_GARBAGE;
}

struct weights weights_of_growth(const struct structures *now, const struct structures *before)
{
	AUTO_MAP by_part = {0}, by_group = {0};
	vector_each(part, &before->list) {
		if (!is_counted(part) || !part->shallow)
			continue;
		uint64_t group = group_key(before->grouping, part->group);
		map_put(&by_part, part->key, part->shallow);
		map_put(&by_group, group, map_get(&by_group, group) + part->shallow);
	}
	struct weights weights = weights_of_live(now);
	AUTO_FREE struct group_change *changes = NEW_ARRAY(struct group_change, now->grouping->count);
	for (size_t id = 0; id < now->list.count; id++) {
		const struct structure *part = structure_at(now, id);
		if (!is_counted(part))
			continue;
		weights.shallow[id] = part->shallow - min_u64(part->shallow, map_get(&by_part, part->key));
		changes[part->group].now += part->shallow;
		changes[part->group].gained += weights.shallow[id];
	}
	for (size_t id = 0; id < now->list.count; id++) {
		if (!weights.shallow[id])
			continue;
		uint32_t group = structure_at(now, id)->group;
		const struct group_change *change = &changes[group];
		uint64_t net =
			change->now - min_u64(change->now, map_get(&by_group, group_key(now->grouping, group)));
		if (net < change->gained)
			weights.shallow[id] =
				(uint64_t)((double)weights.shallow[id] * (double)net / (double)change->gained);
	}
	weights_sum(&weights);
	return weights;
}
