// The catalog: what the compiler's .cmi and .cmt files say about a program's modules, variables and types.
// Everything in it is read or worked out on first use, and lasts as long as the catalog.
#pragma once

#include "debuginfo/program.h"
#include "heapwalkers/ocaml/types/marshal.h"

/** A compilation unit that the program was linked with, or whose interface it uses. */
struct ocaml_unit {
	const char *name;                                   // as the compiler has it: "Store__Cache"
	const char *shown_name;                             // as people write it: "Store.Cache"
	const struct datum *interface_digest, *code_digest; // NULL if unknown

	bool has_read_interface, has_read_structure;
	const struct datum *signature; // from its .cmi
	const struct datum *structure; // from its .cmt
	const char *structure_path;
	bool is_installed;     // its .cmi is in a library folder
	struct source *source; // the variables of its functions; NULL until needed
	struct scope *scope;
	uint64_t nameless_bytes; // what its variables without names lead to
};

/** What differs between the compilers' files. */
struct file_format {
	const char *number;          // the end of the files' magic
	unsigned variant_tag;        // of Type_variant; Type_record's is one less
	unsigned binding_expression; // the place of mb_expr
	unsigned constraint_tag;     // of Tmod_constraint
	bool has_labelled_tuples;    // from 5.4, which also tells whether a record's field is atomic
};

struct catalog_file {
	const char *path;
	bool is_installed;         // in a library folder, where files of other versions are no surprise
	struct catalog_file *next; // of the same name
};

struct catalog {
	struct program *program;
	const struct file_format *format;
	const char *program_path; // the executable, or the bytecode file

	struct map units; // by name
	bool has_listed_files;
	struct map files; // by name, in lower case
	struct map known; // whatever has been worked out, by a hash of the question
	unsigned depth;   // of the evaluation under way
	struct pool pool;
};

// units.c

/** Adds the unit unless it is there. */
struct ocaml_unit *catalog_add_unit(struct catalog *catalog, const char *name);
/** Adds the units of a list of (name, digest option). */
void catalog_add_interfaces(struct catalog *catalog, const struct datum *digests);
/** NULL if the program has none of that name. */
struct ocaml_unit *catalog_unit(const struct catalog *catalog, const char *name);
/** Whether it is of the standard library. */
bool ocaml_unit_is_standard(const struct ocaml_unit *unit);
/** "Store__Cache" becomes "Store.Cache"; the prefixes of the standard library and of dune's executables go. */
const char *catalog_shown_name(struct catalog *catalog, const char *name);

/** These two give NULL if there is no file that matches the program, and warn of one that is stale or damaged. */
const struct datum *catalog_signature(struct catalog *catalog, struct ocaml_unit *unit);
const struct datum *catalog_structure(struct catalog *catalog, struct ocaml_unit *unit);

void catalog_free(struct catalog *catalog);

// search.c

/** The files that may be the unit's, the likeliest first. `extension` is such as ".cmi". */
const struct catalog_file *catalog_files(struct catalog *catalog, const char *unit, const char *extension);
/** The path by which we reach one of the target's; the catalog owns it. */
const char *catalog_local_path(struct catalog *catalog, const char *path);
/** Fills an empty vector with all that a regular file holds. */
bool catalog_read_file(const char *path, byte_vector *ret);

/** Files can describe a module or a type in terms of itself, so each step of an evaluation asks first. */
static inline bool catalog_descend(struct catalog *catalog)
{
	enum { MAX_DEPTH = 100 };
	bool may = catalog->depth < MAX_DEPTH;
	catalog->depth += may;
	return may;
}

/** The key in `known` of a question about two things. */
static inline uint64_t catalog_key(const char *question, const void *first, const void *second)
{
	return hash_pair(hash_pair((uintptr_t)question, (uintptr_t)first), (uintptr_t)second);
}
