// Holds a value against a type, a few blocks deep. Unlike a declared type, which only must not contradict a block,
// a guess must be borne out, so each word that is as the type predicts earns points: the more, the less likely it
// is by chance.
#include "base/text.h"
#include "heapwalkers/ocaml/inference.h"

enum { MATCH_DEPTH = 4, MATCH_FIELDS = 24, MATCH_ELEMENTS = 3, MATCH_WORDS = 160 };
enum { FINGERPRINT_DEPTH = 3, FINGERPRINT_FIELDS = 8 };

enum {
	POINTS_IMMEDIATE = 1,
	POINTS_COMMON_BLOCK = 1, // tag 0 and up to two fields, as lists, pairs, options and refs have
	POINTS_OTHER_BLOCK = 3,
	POINTS_TAGGED = 2,     // a string, a float, a closure and the like
	POINTS_SAME_TYPE = 10, // a block that is known to be of the type
};

struct match {
	struct ocaml *ocaml;
	unsigned words_left;
};

static int match(struct match *state, struct ocaml_type *type, uint64_t value, unsigned depth);

static int match_immediate(const struct ocaml_type *type, uint64_t value)
{
	uint64_t number = value >> 1;
	switch (type->kind) {
	case OCAML_ABSTRACT:
		return 0;
	case OCAML_INT:
		return POINTS_IMMEDIATE;
	case OCAML_CHAR:
		return number <= UINT8_MAX ? POINTS_IMMEDIATE : MISMATCH;
	case OCAML_BLOCKS:
		return number < type->constant_count ? POINTS_IMMEDIATE : MISMATCH;
	case OCAML_POLYMORPHIC: // which may be open to more constructors
		for (size_t i = 0; i < type->constant_count; i++)
			if (ocaml_variant_hash(type->constants[i]) == value)
				return POINTS_OTHER_BLOCK;
		return 0;
	default:
		return MISMATCH;
	}
}

static int match_fields(struct match *state, const struct ocaml_type *type, uint64_t value, uint64_t most,
                        unsigned depth)
{
	struct ocaml *ocaml = state->ocaml;
	uint64_t header = ocaml_header(ocaml, value);
	bool is_common = header_tag(header) == 0 && (header_fields(header) <= 2 || type->kind == OCAML_ARRAY);
	int points = is_common ? POINTS_COMMON_BLOCK : POINTS_OTHER_BLOCK;
	for (uint64_t i = 0; header_tag(header) < TAG_ABSTRACT && i < min_u64(header_fields(header), most); i++) {
		int more = match(state, ocaml_field_of(ocaml, type, value, i).type, ocaml_field(ocaml, value, i),
		                 depth + 1);
		if (more == MISMATCH)
			return MISMATCH;
		points += more;
	}
	return points;
}

static int match_abstract(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value)
{
	static const char *const boxed[][2] = {{"int32", "_i"}, {"int64", "_j"}, {"nativeint", "_n"}};
	for (size_t i = 0; i < LENGTH(boxed); i++)
		if (equal(type->name, boxed[i][0]))
			return header_tag(ocaml_header(ocaml, value)) == TAG_CUSTOM &&
			                       equal(ocaml_custom_identifier(ocaml, value), boxed[i][1])
			               ? POINTS_OTHER_BLOCK
			               : MISMATCH;
	return 0;
}

static bool is_known_as(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value)
{
	uint32_t object = type->is_standard ? NO_OBJECT : ocaml_object(ocaml, value);
	const struct ocaml_type *known =
		object == NO_OBJECT ? NULL : ocaml->labels.items[ocaml->label_of[object]].type;
	return known && type->head && known->head == type->head;
}

static int match_block(struct match *state, const struct ocaml_type *type, uint64_t value, unsigned depth)
{
	struct ocaml *ocaml = state->ocaml;
	unsigned tag = header_tag(ocaml_header(ocaml, value));
	if (is_known_as(ocaml, type, value))
		return POINTS_SAME_TYPE;
	switch (type->kind) {
	case OCAML_ABSTRACT:
		return match_abstract(ocaml, type, value);
	case OCAML_FUNCTION:
		return tag == TAG_CLOSURE || tag == TAG_INFIX ? POINTS_TAGGED : MISMATCH;
	case OCAML_OBJECT:
		return tag == TAG_OBJECT ? POINTS_TAGGED : MISMATCH;
	case OCAML_FLOAT:
		return tag == TAG_FLOAT ? POINTS_TAGGED : MISMATCH;
	case OCAML_STRING:
	case OCAML_LAZY:
		return ocaml_fits(ocaml, type, value) ? POINTS_TAGGED : MISMATCH;
	case OCAML_ARRAY:
		if (tag != TAG_FLOAT_ARRAY)
			return tag == 0 ? match_fields(state, type, value, MATCH_ELEMENTS, depth) : MISMATCH;
		if (!type->arguments[0] || type->arguments[0]->kind == OCAML_ABSTRACT)
			return 0;
		return type->arguments[0]->kind == OCAML_FLOAT ? POINTS_OTHER_BLOCK : MISMATCH;
	default:
		return ocaml_constructor_of(ocaml, type, value)
		               ? match_fields(state, type, value, MATCH_FIELDS, depth)
		               : MISMATCH;
	}
}

static int match(struct match *state, struct ocaml_type *type, uint64_t value, unsigned depth)
{
	type = depth <= MATCH_DEPTH && state->words_left ? ocaml_represented_type(state->ocaml, type, value) : NULL;
	if (!type)
		return 0;
	state->words_left--;
	return value_is_integer(value) ? match_immediate(type, value) : match_block(state, type, value, depth);
}

int ocaml_match(struct ocaml *ocaml, struct ocaml_type *type, uint64_t value)
{
	return match(&(struct match){.ocaml = ocaml, .words_left = MATCH_WORDS}, type, value, 0);
}

static uint64_t fingerprint(struct ocaml *ocaml, uint64_t value, unsigned depth)
{
	uint64_t header = ocaml_header(ocaml, value), hash = header_tag(header) + 1;
	if (value_is_integer(value))
		return value == 1 ? 0 : UINT64_MAX; // a list or a table can end in the first, but in no other
	if (header_tag(header) >= TAG_FORCING)
		return hash;
	hash = hash_pair(hash, min_u64(header_fields(header), MATCH_FIELDS));
	for (uint64_t i = 0; depth < FINGERPRINT_DEPTH && i < min_u64(header_fields(header), FINGERPRINT_FIELDS);
	     i++)
		hash = hash_pair(hash, fingerprint(ocaml, ocaml_field(ocaml, value, i), depth + 1));
	return hash;
}

uint64_t ocaml_fingerprint(struct ocaml *ocaml, uint64_t value)
{
	return fingerprint(ocaml, value, 1);
}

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
	enum { SIZE, BUCKETS, SEED, INITIAL_SIZE, FIELDS, FEWEST_BUCKETS = 16 };
	uint64_t buckets = plain_size(ocaml, ocaml_field(ocaml, value, BUCKETS));
	int64_t initial = (int64_t)ocaml_field(ocaml, value, INITIAL_SIZE) >> 1; // negated during a traversal
	return plain_size(ocaml, value) == FIELDS && buckets >= FEWEST_BUCKETS && is_power_of_two(buckets) &&
	       is_power_of_two(initial < 0 ? -initial : initial);
}

static bool is_queue(struct ocaml *ocaml, uint64_t value)
{
	enum { COUNT, FIRST, LAST, FIELDS };
	uint64_t count = ocaml_field(ocaml, value, COUNT), first = ocaml_field(ocaml, value, FIRST);
	uint64_t last = ocaml_field(ocaml, value, LAST);
	return plain_size(ocaml, value) == FIELDS && value_is_integer(count) && count >> 1 > 1 &&
	       plain_size(ocaml, first) == 2 && plain_size(ocaml, ocaml_field(ocaml, first, 1)) == 2 &&
	       plain_size(ocaml, last) == 2 && ocaml_field(ocaml, last, 1) == 1;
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
	return plain_size(ocaml, value) == size && ocaml_field(ocaml, value, size - 1) == 2 * height + 1 &&
	       height >= LEAST_HEIGHT && height - 1 - min_u64(heights[0], heights[1]) <= MOST_IMBALANCE;
}

static bool is_list(struct ocaml *ocaml, uint64_t value)
{
	enum { FEWEST_CELLS = 3, ENOUGH_CELLS = 16 };
	unsigned cells = 0;
	for (; cells < ENOUGH_CELLS && plain_size(ocaml, value) == 2; cells++)
		value = ocaml_field(ocaml, value, 1);
	return cells == ENOUGH_CELLS || (cells >= FEWEST_CELLS && value == 1);
}

struct ocaml_type *ocaml_recognise_container(struct ocaml *ocaml, uint64_t value)
{
	enum { SET_FIELDS = 4, MAP_FIELDS, LONGEST_RECORD = 128 };
	struct catalog *catalog = &ocaml->catalog;
	if (is_hash_table(ocaml, value))
		return builtin_type(catalog, "Hashtbl.t", &(struct ocaml_type){.argument_count = 2});
	if (is_balanced_tree(ocaml, value, MAP_FIELDS) || is_balanced_tree(ocaml, value, SET_FIELDS))
		return builtin_tree(catalog, plain_size(ocaml, value) == MAP_FIELDS);
	const char *name = is_queue(ocaml, value)                      ? "Queue.t"
	                   : is_list(ocaml, value)                     ? "list"
	                   : plain_size(ocaml, value) > LONGEST_RECORD ? "array"
	                                                               : NULL;
	return name ? builtin_type(catalog, name, &(struct ocaml_type){.argument_count = 1}) : NULL;
}
