// What follows from a type's members and enumerators, which are read from DWARF on first use.
#include "base/text.h"
#include "debuginfo/program.h"

enum { MAX_SEARCHED_MEMBERS = 4096 };

static uint32_t alignment_of(struct type_table *table, struct type *type, unsigned depth)
{
	if (type->alignment || depth > MAX_TYPE_DEPTH)
		return type->alignment ?: 1;
	if (type->kind == TYPE_ARRAY)
		return alignment_of(table, type->target, depth + 1);
	if (!type_is_record(type))
		return scalar_alignment(table, type->size);
	type->alignment = 1; // in case damage makes it a member of itself
	uint64_t widest = 1, allowed = type->size ? type->size & -type->size : UINT32_MAX;
	members_each(member, table, type) {
		uint64_t wanted = alignment_of(table, member->type, depth + 1);
		widest = max_u64(widest, wanted);
		if (member->offset % wanted && !member->bit_size && !member->is_virtual_base) // it is packed
			allowed = min_u64(allowed, member->offset & -member->offset);
	}
	return type->alignment = max_u64(min_u64(widest, allowed), type->composition.declared_alignment);
}

uint64_t type_alignof(struct type_table *table, struct type *type)
{
	return alignment_of(table, type, 0);
}

// Breadth first, so that the nearest member of that name wins.
bool type_find_member(struct type_table *table, struct type *type, const char *name, struct member *ret)
{
	VECTOR(struct member) queue = {0};
	vector_push(&queue, (struct member){.name = "", .type = type});
	bool found = false;
	for (size_t next = 0; !found && next < queue.count && next < MAX_SEARCHED_MEMBERS; next++) {
		struct member outer = queue.items[next];
		members_each(member, table, outer.type) {
			if (found || member->is_virtual_base)
				continue;
			*ret = *member;
			ret->offset += outer.offset;
			found = equal(member->name, name);
			if (type_is_record(member->type))
				vector_push(&queue, *ret);
		}
	}
	vector_free(&queue);
	return found;
}

const char *type_enumerator(struct type_table *table, struct type *type, uint64_t value)
{
	const struct composition *composition = type_composition(table, type);
	if (value < composition->enumerators.count && composition->enumerators.items[value].value == value)
		return composition->enumerators.items[value].name;
	vector_each(enumerator, &composition->enumerators)
		if (enumerator->value == value)
			return enumerator->name;
	return NULL;
}
