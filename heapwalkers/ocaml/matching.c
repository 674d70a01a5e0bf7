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

struct ocaml_type *ocaml_known_type(struct ocaml *ocaml, uint64_t value)
{
	uint32_t object = ocaml_object(ocaml, value);
	return object == NO_OBJECT ? NULL : ocaml->labels.items[ocaml->label_of[object]].type;
}

static bool is_known_as(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value)
{
	const struct ocaml_type *known = type->is_standard ? NULL : ocaml_known_type(ocaml, value);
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

int ocaml_match_near(struct ocaml *ocaml, struct ocaml_type *type, uint64_t value)
{
	return match(&(struct match){.ocaml = ocaml, .words_left = MATCH_WORDS}, type, value, MATCH_DEPTH - 1);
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
