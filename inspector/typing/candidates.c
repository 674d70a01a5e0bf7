// The types that an object of some size could have. Each list is made once.
#include "typing/typer.h"

/** A struct beyond this size is not guessed at. */
enum { LARGEST_CANDIDATE = 1 << 20 };

static const type_vector *keep(struct typer *typer, uint64_t key, type_vector *found)
{
	size_t count = 0;
	vector_each(type, found)
		if (!type_is_library(*type) && (*type)->size)
			found->items[count++] = *type;
	type_vector *kept = POOL_NEW(&typer->pool, type_vector);
	kept->count = found->count = count;
	kept->items = pool_adopt(&typer->pool, found);
	map_put_pointer(&typer->candidates, key, kept);
	return kept;
}

const type_vector *typer_types_of_size(struct typer *typer, struct room room)
{
	if (room.least > LARGEST_CANDIDATE)
		room = (struct room){1, 0};
	uint64_t key = room.least << 32 | room.most;
	const type_vector *known = map_get_pointer(&typer->candidates, key);
	type_vector found = {0};
	if (!known)
		types_of_size(typer->types, room.least, room.most, &found);
	return known ? known : keep(typer, key, &found);
}

const type_vector *typer_types_with_tail(struct typer *typer)
{
	const type_vector *known = map_get_pointer(&typer->candidates, 0);
	type_vector found = {0};
	if (!known)
		types_with_tail(typer->types, &found);
	return known ? known : keep(typer, 0, &found);
}

static bool any_begins_with(struct typer *typer, const type_vector *candidates, struct type *type, struct room room)
{
	vector_each(wider, candidates)
		if ((*wider)->kind == TYPE_STRUCT && *wider != type && (*wider)->size <= room.most &&
		    type_contains(typer->types, *wider, 0, type))
			return true;
	return false;
}

bool typer_has_wider(struct typer *typer, struct type *type, struct room room)
{
	enum { NO = 1, YES };
	if (!type->origin.entry || type->language == LANGUAGE_RUST)
		return false;
	uint64_t key = (uint64_t)type->id << 32 | min_u64(room.most, UINT32_MAX),
		 answer = map_get(&typer->wider, key);
	if (answer)
		return answer == YES;
	answer = NO;
	room.least = max_u64(room.least, type->size + 1);
	if (any_begins_with(typer, typer_types_of_size(typer, room), type, room) ||
	    (room.least > type->size + 1 && any_begins_with(typer, typer_types_with_tail(typer), type, room)))
		answer = YES;
	map_put(&typer->wider, key, answer);
	return answer == YES;
}
