// Knows the standard containers by their invariants, which needs none of the compiler's files.
#include "heapwalkers/ocaml/inference.h"

/** The number of fields of a block with tag 0; else 0. */
static uint64_t plain_size(struct ocaml *ocaml, uint64_t value)
{
	uint64_t header = ocaml_header(ocaml, value);
	return header_tag(header) == 0 ? header_fields(header) : 0;
}

static bool is_power_of_two(uint64_t number)
{
	return number && !(number & (number - 1));
}

static bool is_hash_table(struct ocaml *ocaml, uint64_t value)
{
	enum { SIZE, BUCKETS, SEED, INITIAL_SIZE, FEWEST_BUCKETS = 16 };
	uint64_t buckets = plain_size(ocaml, ocaml_field(ocaml, value, BUCKETS));
	int64_t initial = (int64_t)ocaml_field(ocaml, value, INITIAL_SIZE) >> 1; // negated during a traversal
	return buckets >= FEWEST_BUCKETS && is_power_of_two(buckets) &&
	       is_power_of_two(initial < 0 ? -initial : initial);
}

static bool is_queue(struct ocaml *ocaml, uint64_t value)
{
	enum { COUNT, FIRST, LAST };
	uint64_t count = ocaml_field(ocaml, value, COUNT), first = ocaml_field(ocaml, value, FIRST);
	uint64_t last = ocaml_field(ocaml, value, LAST);
	return value_is_integer(count) && count >> 1 > 1 && plain_size(ocaml, first) == 2 &&
	       plain_size(ocaml, ocaml_field(ocaml, first, 1)) == 2 && plain_size(ocaml, last) == 2 &&
	       ocaml_field(ocaml, last, 1) == 1;
}

// A node's first field is its left child, and its last two are its right child and its height.
static bool is_balanced_tree(struct ocaml *ocaml, uint64_t value, uint64_t size)
{
	enum { LEAST_HEIGHT = 2, MOST_IMBALANCE = 2 };
	uint64_t children[] = {ocaml_field(ocaml, value, 0), ocaml_field(ocaml, value, size - 2)}, heights[2];
	for (size_t i = 0; i < LENGTH(children); i++) {
		if (children[i] != 1 && plain_size(ocaml, children[i]) != size)
			return false;
		heights[i] = children[i] == 1 ? 0 : ocaml_field(ocaml, children[i], size - 1) >> 1;
	}
	uint64_t height = max_u64(heights[0], heights[1]) + 1;
	return ocaml_field(ocaml, value, size - 1) == 2 * height + 1 && height >= LEAST_HEIGHT &&
	       height - 1 - min_u64(heights[0], heights[1]) <= MOST_IMBALANCE;
}

/** What values of one type have in common, unless that is a variant or an array. */
static uint64_t outline(struct ocaml *ocaml, uint64_t value)
{
	uint64_t header = header_without_colour(ocaml_header(ocaml, value));
	return header_tag(header) >= TAG_FORCING ? header_tag(header) : header;
}

// Nested pairs that end in 0 have the same cells as a short list, but seldom first parts that are all alike.
static bool is_list(struct ocaml *ocaml, uint64_t value)
{
	enum { FEWEST_CELLS = 3, ENOUGH_CELLS = 16 };
	uint64_t first = outline(ocaml, ocaml_field(ocaml, value, 0));
	bool are_alike = true;
	unsigned cells = 0;
	for (; cells < ENOUGH_CELLS && plain_size(ocaml, value) == 2; cells++) {
		are_alike = are_alike && outline(ocaml, ocaml_field(ocaml, value, 0)) == first;
		value = ocaml_field(ocaml, value, 1);
	}
	return cells == ENOUGH_CELLS || (cells >= FEWEST_CELLS && value == 1 && are_alike);
}

/** NULL if it is none. */
static const char *name_container(struct ocaml *ocaml, uint64_t value)
{
	enum { LIST_FIELDS = 2, QUEUE_FIELDS, SET_FIELDS, MAP_FIELDS, LONGEST_RECORD = 128 };
	uint64_t size = plain_size(ocaml, value);
	switch (size) {
	case LIST_FIELDS:
		return is_list(ocaml, value) ? "list" : NULL;
	case QUEUE_FIELDS:
		return is_queue(ocaml, value) ? "Queue.t" : NULL;
	case SET_FIELDS:
		return is_hash_table(ocaml, value)            ? "Hashtbl.t"
		       : is_balanced_tree(ocaml, value, size) ? "Set"
		                                              : NULL;
	case MAP_FIELDS:
		return is_balanced_tree(ocaml, value, size) ? "Map" : NULL;
	default:
		return size > LONGEST_RECORD ? "array" : NULL;
	}
}

struct ocaml_type *ocaml_recognise_container(struct ocaml *ocaml, uint64_t value)
{
	const char *name = name_container(ocaml, value);
	return name ? builtin_without_arguments(&ocaml->catalog, name) : NULL;
}
