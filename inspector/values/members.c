#include "values/members.h"

#include "base/text.h"

/** Bounds the depth and the work, whatever damaged DWARF says. */
enum { MAX_VISITED_RECORDS = 256 };

bool type_find_path(struct type_table *types, struct type *record, const char *path, struct member *ret)
{
	AUTO_FREE char *copy = string_copy(path);
	*ret = (struct member){.name = "", .type = record};
	for (char *rest = copy; rest;) {
		uint64_t offset = ret->offset;
		char *name = strsep(&rest, ".");
		name[strcspn(name, "[")] = '\0';
		if (!type_find_member(types, ret->type, name, ret))
			return false;
		ret->offset += offset;
	}
	return true;
}

// A macro that pastes the same first members into many structs is C's other way to derive.
static bool repeats_members(struct type_table *types, struct type *outer, struct type *inner)
{
	if (outer->kind != TYPE_STRUCT || inner->kind != TYPE_STRUCT || outer->size < inner->size ||
	    inner->language != LANGUAGE_C)
		return false;
	const struct composition *all = type_composition(types, outer), *first = type_composition(types, inner);
	if (!first->members.count || first->members.count >= all->members.count)
		return false;
	for (size_t i = 0; i < first->members.count; i++) {
		const struct member *one = &first->members.items[i], *other = &all->members.items[i];
		if (one->type != other->type || one->offset != other->offset || !equal(one->name, other->name))
			return false;
	}
	return first->members.count > 1 || first->members.items[0].type->kind == TYPE_ENUM;
}

static bool contains(struct type_table *types, struct type *outer, uint64_t offset, struct type *inner,
                     unsigned *budget)
{
	if (!offset && (outer == inner || (outer->name == inner->name && inner->kind == TYPE_OPAQUE)))
		return true;
	if (outer->kind == TYPE_ARRAY)
		return outer->target->size && (!outer->count || offset < outer->size) &&
		       contains(types, outer->target, offset % outer->target->size, inner, budget);
	if (!type_is_record(outer) || !*budget)
		return false;
	--*budget;
	if (!offset && repeats_members(types, outer, inner))
		return true;
	members_each(member, types, outer) {
		bool is_open = member->type->kind == TYPE_ARRAY && !member->type->count;
		if (!member->is_virtual_base && offset >= member->offset &&
		    (is_open || offset - member->offset + inner->size <= member->type->size) &&
		    contains(types, member->type, offset - member->offset, inner, budget))
			return true;
	}
	return false;
}

bool type_contains(struct type_table *types, struct type *outer, uint64_t offset, struct type *inner)
{
	unsigned budget = MAX_VISITED_RECORDS;
	return contains(types, outer, offset, inner, &budget);
}

bool type_is_system(const struct type *type)
{
	return type->origin.module && module_is_system(type->origin.module);
}

bool type_is_library(const struct type *type)
{
	static const char *const prefixes[] = {
		"std::", "__gnu_cxx::", "alloc::", "core::", "hashbrown::", "absl::", "*const ", "*mut ", "&"};
	for (size_t i = 0; type->language != LANGUAGE_C && i < LENGTH(prefixes); i++)
		if (starts_with(type->name, prefixes[i]))
			return !starts_with(type->name, "std::pair<");
	return false;
}

static bool is_empty(struct type_table *types, struct type *type)
{
	return !type->size || (type_is_record(type) && !type_composition(types, type)->members.count);
}

const struct member *union_only_arm(struct type_table *types, struct type *type)
{
	const struct member *only = NULL;
	members_each(member, types, type) {
		if (is_empty(types, member->type))
			continue;
		if (only)
			return NULL;
		only = member;
	}
	return only;
}

uint64_t member_value(const struct graph *graph, uint32_t node, uint64_t offset, const struct member *member)
{
	unsigned first = member->bit_offset, count = member->bit_size;
	uint64_t size = count ? (first + count + 7) / 8 : min_u64(member->type->size, sizeof(uint64_t));
	uint64_t bits = graph_number(graph, node, offset + member->offset, size);
	return count ? low_bits(bits >> first, count) : bits;
}

static uint64_t covered_bits(struct type_table *types, struct type *type, unsigned *budget)
{
	if (type->kind == TYPE_ARRAY)
		return type->count * covered_bits(types, type->target, budget);
	if (type->kind != TYPE_STRUCT || type_is_library(type) || type_composition(types, type)->has_variants ||
	    !*budget)
		return 8 * type->size;
	--*budget;
	uint64_t bits = 0;
	members_each(member, types, type)
		bits += member->bit_size ? member->bit_size : covered_bits(types, member->type, budget);
	return bits;
}

uint64_t type_padding(struct type_table *types, struct type *type)
{
	unsigned budget = MAX_VISITED_RECORDS;
	return type->size - min_u64(type->size, (covered_bits(types, type, &budget) + 7) / 8);
}
