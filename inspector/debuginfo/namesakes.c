#include "debuginfo/namesakes.h"

#include "base/text.h"

/** How many pairs of structs one comparison looks into. */
enum { MAX_PAIRS = 32 };

struct pair {
	Dwarf_Die first, second;
};

struct comparison {
	const struct map *agreed; // the pairs that earlier comparisons looked into
	struct pair pairs[MAX_PAIRS];
	unsigned count;
};

enum form { FORM_VOID, FORM_SCALAR, FORM_POINTER, FORM_ARRAY, FORM_RECORD };

static uint64_t pair_key(const struct pair *pair)
{
	return hash_pair((uintptr_t)pair->first.addr, (uintptr_t)pair->second.addr);
}

// Moves the entry on to its type, without typedefs and qualifiers.
static enum form follow_type(Dwarf_Die *die)
{
	if (!die_follow(die, DW_AT_type, die) || dwarf_peel_type(die, die) != 0)
		return FORM_VOID;
	*die = die_definition(die);
	int tag = dwarf_tag(die);
	if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
		return FORM_POINTER;
	return is_record_tag(tag) ? FORM_RECORD : tag == DW_TAG_array_type ? FORM_ARRAY : FORM_SCALAR;
}

static bool sizes_agree(struct pair *pair)
{
	int first = dwarf_bytesize(&pair->first), second = dwarf_bytesize(&pair->second);
	return first < 0 || second < 0 || first == second;
}

static void look_into(struct comparison *comparison, const struct pair *pair)
{
	for (unsigned i = 0; i < comparison->count; i++)
		if (comparison->pairs[i].second.addr == pair->second.addr)
			return;
	if (comparison->count < MAX_PAIRS && !map_get(comparison->agreed, pair_key(pair)))
		comparison->pairs[comparison->count++] = *pair;
}

// Compilers spell a template's arguments differently, so only the name before them counts.
static bool records_agree(struct comparison *comparison, struct pair *pair)
{
	const char *first = dwarf_diename(&pair->first), *second = dwarf_diename(&pair->second);
	size_t length = first ? strcspn(first, "<") : 0;
	if (first && second && (length != strcspn(second, "<") || memcmp(first, second, length) != 0))
		return false;
	// The linker keeps one of each instance of a template, unless an argument is local to a file or a function.
	bool is_unique = first && first[length] && !strpbrk(first, "({");
	if (!is_unique && pair->first.addr != pair->second.addr && !die_is_only_declared(&pair->first) &&
	    !die_is_only_declared(&pair->second))
		look_into(comparison, pair);
	return sizes_agree(pair);
}

static bool types_agree(struct comparison *comparison, struct pair pair)
{
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		enum form form = follow_type(&pair.first);
		if (form != follow_type(&pair.second))
			return false;
		if (form == FORM_RECORD)
			return records_agree(comparison, &pair);
		if (form == FORM_VOID || form == FORM_SCALAR)
			return form == FORM_VOID || sizes_agree(&pair);
	}
	return true;
}

static bool is_member(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inheritance ||
	       (die_is_data_member(die) && !dwarf_hasattr(die, DW_AT_artificial));
}

static bool is_type_argument(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_template_type_parameter;
}

// Moves on to the first entry that is wanted, from this one or from the next.
static bool seek(Dwarf_Die *die, bool from_next, bool (*wanted)(Dwarf_Die *))
{
	for (; from_next || !wanted(die); from_next = false)
		if (dwarf_siblingof(die, die) != 0)
			return false;
	return true;
}

static bool children_agree(struct comparison *comparison, struct pair parents, bool (*wanted)(Dwarf_Die *))
{
	struct pair pair;
	if (dwarf_child(&parents.first, &pair.first) != 0 || dwarf_child(&parents.second, &pair.second) != 0)
		return true;
	for (bool is_later = false; seek(&pair.first, is_later, wanted) && seek(&pair.second, is_later, wanted);
	     is_later = true) {
		const char *first = dwarf_diename(&pair.first), *second = dwarf_diename(&pair.second);
		if ((wanted == is_member && first && second && !equal(first, second)) ||
		    !types_agree(comparison, pair))
			return false;
	}
	return true;
}

bool namesakes_agree(struct type_table *table, Dwarf_Die *first, Dwarf_Die *second)
{
	struct comparison comparison = {.agreed = &table->agreeing_pairs, .pairs = {{*first, *second}}, .count = 1};
	for (unsigned i = 0; i < comparison.count; i++)
		if (!children_agree(&comparison, comparison.pairs[i], is_type_argument) ||
		    !children_agree(&comparison, comparison.pairs[i], is_member))
			return false;
	for (unsigned i = 0; i < comparison.count; i++)
		map_put(&table->agreeing_pairs, pair_key(&comparison.pairs[i]), true);
	return true;
}
