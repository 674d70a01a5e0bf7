// The program's structs, found by their size, by what they contain and by how they begin.
//
// A small program's are all read at once. Those of a large one are read size by size, as blocks of that size turn
// up.
#pragma once

#include "typing/candidates/outline.h"
#include "values/layout.h"

/** A struct that has some type in it. */
struct embedding {
	struct type *outer;
	uint64_t inset;
	const struct embedding *next;
};

struct catalog {
	struct values *values;
	struct type_table *types;
	bool is_complete;
	type_vector tailed;   // structs that end in an open array
	type_vector variable; // types that have been found as arrays, or with bytes after them

	VECTOR(const struct outline *) outlines; // by type id
	struct map added, noted, sizes_read, containment;
	struct map by_size, by_member, by_beginning; // lists of embeddings
	struct map derived_counts, files;            // by type id
	struct pool pool;
};

void catalog_begin(struct catalog *catalog, struct values *values);
void catalog_end(struct catalog *catalog);

const struct outline *catalog_build_outline(struct catalog *catalog, struct type *type);

static inline const struct outline *catalog_outline(struct catalog *catalog, struct type *type)
{
	const struct outline *outline =
		type->id < catalog->outlines.count ? catalog->outlines.items[type->id] : NULL;
	return outline ? outline : catalog_build_outline(catalog, type);
}

/** A hash of the name of the file that declares a struct of C; else 0. */
uint32_t catalog_file(struct catalog *catalog, const struct type *type);

/** Reads from the DWARF the structs whose size is in [least, most]. Call it before asking about that size. */
void catalog_read(struct catalog *catalog, uint64_t least, uint64_t most);
/** Records that blocks of varying size hold the type. */
void catalog_note_variable(struct catalog *catalog, struct type *type);

/** Appends the structs whose size is in [least, most]. */
void catalog_of_size(struct catalog *catalog, uint64_t least, uint64_t most, type_vector *ret);
/** The structs that have the type in them, at any depth. */
const struct embedding *catalog_embeddings(const struct catalog *catalog, const struct type *inner);
/** The structs whose first member is named like the type's. That is C's other way to derive. */
const struct embedding *catalog_siblings(struct catalog *catalog, struct type *type);
/** Whether several structs begin with all of the type, so that a pointer to it often means one of those. */
bool catalog_is_base(struct catalog *catalog, struct type *type);

/** The size of the base that the struct has as its first member; 0 if it has none. */
uint64_t catalog_base_size(struct catalog *catalog, struct type *type);

/** As layout_contains(), but remembered. A struct also contains one whose members it repeats at its start. */
bool catalog_contains(struct catalog *catalog, struct type *outer, uint64_t offset, struct type *inner);
/** Whether `inner` is at the start of `outer` as a member, and not merely as a base class. */
bool catalog_wraps(struct catalog *catalog, struct type *outer, struct type *inner);
/** Whether the two begin with a few of the same members, or `one` with all of `other`. */
bool catalog_begin_alike(struct catalog *catalog, struct type *one, struct type *other);
