// Each object's type. docs/types.md tells how they are decided.
#pragma once

#include "values/contents.h"
#include "values/reader.h"

/** In rising order of trust. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_INFERRED,
	EVIDENCE_DECLARED,
	EVIDENCE_EXACT,
	EVIDENCE_HINT,
	EVIDENCE_COUNT
};

enum form {
	FORM_NONE,
	FORM_PART,    // the type lies at the offset, and the rest is unknown: the object counts as untyped
	FORM_ONE,     // it fills the object from the offset on
	FORM_TAILED,  // likewise, with a flexible array or other bytes after it
	FORM_ARRAY,   // it is repeated
	FORM_STORAGE, // a container's block, in which only the container knows where the values are
	FORM_RUNTIME, // a walker named it, and there is no type
};

/** What is known about an object. Objects of which the same is known share one. */
struct label {
	struct type *type;
	enum form form;
	enum evidence evidence;
	uint64_t offset;
	const char *name;   // NULL while it counts as untyped
	const char *reason; // why, as the end of a sentence
	bool is_certain;    // a container, a vtable or a hint vouches for the whole object
	bool is_storage;    // a container has reported it as its storage, and reports what is in use
	bool is_index;      // storage that has no elements, as a hash table's buckets
	bool is_standalone; // storage that can be read without its container, by typing_whole_values()
};

/** A container's buffer, of which only [start, end) is in use. Of a table, that tells only how much. */
struct partly_used {
	uint32_t object;
	uint32_t start, end;
};

typedef VECTOR(struct partly_used) partly_used_vector;

struct typing {
	struct graph *graph;
	struct type_table *types;
	struct packed label_of; // by object; 0 is the empty label
	VECTOR(struct label) labels;
	partly_used_vector partly_used; // by object

	VECTOR(struct value_run) parts; // values that no label stands for, such as the structs in an arena
	struct values *values;

	struct map label_ids;
	struct map field_names;
	struct pool pool;
};

/** `hints` may be NULL. The caller owns the result. */
struct typing *typing_decide(struct graph *graph, const struct hints *hints);
void typing_destroy(struct typing *typing);

static inline uint32_t typing_label_id(const struct typing *typing, uint32_t object)
{
	return packed_get(&typing->label_of, object);
}

static inline const struct label *typing_label(const struct typing *typing, uint32_t object)
{
	return &typing->labels.items[typing_label_id(typing, object)];
}

static inline enum evidence label_evidence(const struct label *label)
{
	return label->name ? label->evidence : EVIDENCE_NONE;
}

const char *evidence_name(enum evidence evidence);

/** The part of the object that is in use, as offsets. */
struct range typing_used_part(const struct typing *typing, uint32_t object);

/**
 * The values that make up a typed object or root: one, an array, or a struct and its tail. The result is how many
 * of the two runs there are. Of a container's table it gives every slot, in use or not.
 */
size_t typing_whole_values(struct typing *typing, uint32_t node, struct value_run ret[2]);
/** The one of those values that has the offset. */
bool typing_value_at(struct typing *typing, uint32_t node, uint64_t offset, struct typed_value *ret);

/** Where in its holder the pointer is: ".queue.first", "[]", "[+16]", or "" for a variable that is just a pointer.
 */
const char *typing_field_name(struct typing *typing, uint32_t holder, const struct pointer *pointer);
/** The same with the indexes of arrays: "[3].text". */
const char *typing_field_place(struct typing *typing, uint32_t holder, const struct pointer *pointer);
/** The pointer as a hint would name it, "struct cell.value"; NULL if it is in no struct. */
const char *typing_field_declaration(struct typing *typing, uint32_t holder, const struct pointer *pointer);

/** Appends the fields of an object or a root, with their values. New strings go in the pool. */
void typing_describe(struct typing *typing, uint32_t node, struct pool *pool, field_vector *ret);

/** Calls `visit` for each field of a typed object that is declared as a pointer and is sure to be in use. */
void typing_each_pointer_field(struct typing *typing, uint32_t object,
                               void (*visit)(void *context, uint64_t offset), void *context);
