// Which part of a type lies at an offset.
#include "values/container.h"
#include "values/layout.h"

static bool covers(const struct member *member, uint64_t offset)
{
	// A member whose type is known only by name reaches as far as the next.
	bool is_open = (member->type->kind == TYPE_ARRAY && member->type->count <= 1) ||
	               (member->type->kind == TYPE_OPAQUE && !member->type->size);
	return !member->is_virtual_base && offset >= member->offset &&
	       (is_open || offset - member->offset < member->type->size);
}

/** Of arms, only one that can have a pointer counts, and only if no other can. */
static bool find_member(struct values *values, const struct member *members, size_t count, bool are_arms,
                        uint64_t offset, struct member *ret)
{
	const struct member *found = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct member *member = &members[i];
		if (!covers(member, offset) || (are_arms && !layout_of(values, member->type)->steps.count))
			continue;
		if (found && are_arms)
			return false;
		if (!found || member->offset > found->offset || member->type->size > found->type->size)
			found = member;
	}
	if (found)
		*ret = *found;
	return found;
}

static bool find_in_clause(struct values *values, const struct clause *clause, uint64_t offset, struct member *ret)
{
	const struct expression *start = clause->at ? clause->at : clause->subject;
	if (start->operation != OP_THIS || offset < start->number)
		return false;
	uint64_t inset = offset - start->number;
	if (clause->form == CLAUSE_CHOICE) {
		bool is_found = find_member(values, clause->arms, clause->arm_count, true, inset, ret);
		*ret = (struct member){.name = "", .type = ret->type, .offset = ret->offset + start->number};
		return is_found;
	}
	bool is_array = clause->form == CLAUSE_ARRAY && !clause->is_pointer && clause->type->size;
	if (is_array ? inset >= clause->subject_size && !clause->reaches_beyond
	             : clause->form != CLAUSE_VALUE || inset >= clause->type->size)
		return false;
	*ret = (struct member){.name = "",
	                       .type = clause->type,
	                       .offset = offset - (is_array ? inset % clause->type->size : inset)};
	return true;
}

bool layout_part_at(struct values *values, struct type *type, uint64_t offset, struct member *ret)
{
	const struct layout *layout = layout_of(values, type);
	const struct composition *composition = type_composition(values->types, type);
	struct member member = {.name = ""};
	bool has_member =
		!layout->is_closed && find_member(values, composition->members.items, composition->members.count,
	                                          type->kind == TYPE_UNION, offset, &member);
	*ret = member;
	for (size_t i = layout->container ? layout->container->clauses.count : 0; i--;) {
		const struct clause *clause = &layout->container->clauses.items[i];
		bool adds_nothing = has_member &&
		                    (clause->may_dangle ||
		                     (clause->type && type_contains(values->types, member.type, 0, clause->type)));
		if (!adds_nothing && find_in_clause(values, clause, offset, ret)) {
			ret->name = member.name;
			return true;
		}
	}
	*ret = member;
	return has_member;
}

bool layout_contains(struct values *values, struct type *outer, uint64_t offset, struct type *inner)
{
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		struct member part;
		if (type_contains(values->types, outer, offset, inner))
			return true;
		if (outer->kind == TYPE_ARRAY && outer->target->size)
			part = (struct member){.type = outer->target,
			                       .offset = offset - offset % outer->target->size};
		else if (outer->language == LANGUAGE_C || !layout_part_at(values, outer, offset, &part))
			break;
		outer = part.type;
		offset -= part.offset;
	}
	return false;
}
