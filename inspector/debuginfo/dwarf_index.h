// One quick pass over a module's DWARF that notes where things are, so that only what is needed is ever decoded.
#pragma once

#include "debuginfo/split_units.h"

enum { NO_SCOPE = 0 }; // the first scope of an index stands for none

/** Of the different types in a module that have one name, we tell this many apart. */
enum { MAX_NAMESAKES = 64 };

/** A namespace, type, typedef or function: anything that is named, or that others are named after. */
struct scope {
	void *entry, *unit;
	const void *last; // the last entry inside it
	const char *name; // NULL if it has none
	uint64_t key;     // a hash of its qualified name, as the compiler spelt it
	uint32_t parent;  // the scope that it lies in
	uint32_t owner;   // the scope that it is named after
	uint32_t next;    // the next definition with the same stem
	uint16_t tag;
	bool is_name_partial; // only while the index is built; see template_names.h
};

struct indexed_unit {
	uint32_t first, count; // its scopes
	enum language language;
	void *skeleton, *skeleton_unit; // of a split unit that libdw could not tie to its lines in the binary
};

/** A function's code, a variable, or one piece of a variable. */
struct placed {
	uint64_t start, end; // a whole variable's end is only the start of the next
	void *entry, *unit;
	bool is_piece;
};

typedef VECTOR(struct placed) placed_vector;

struct sized_scope {
	uint64_t size;
	uint32_t scope;
};

struct dwarf_index {
	VECTOR(struct scope) scopes;
	VECTOR(struct indexed_unit) units;
	struct map units_by_handle;
	struct map definitions;             // use dwarf_index_definition()
	struct map stems;                   // hash of a stem -> the first scope of its chain
	struct map typedefs;                // entry of an unnamed type -> the typedef that names it
	VECTOR(struct sized_scope) records; // each distinct struct and union, by size
	placed_vector functions, variables, tls_variables;
	placed_vector externals;      // the variables that have a global symbol, also those that are only declared
	struct map externals_by_name; // hash of the symbol's name -> one more than the index
	joined_dwo_vector joined_dwos;
	struct pool pool;
};

/** Sets module->index if the module has DWARF. Touches nothing but the module. */
void dwarf_index_build(struct module *module);
void dwarf_index_destroy(struct dwarf_index *index);

/** The nth definition that has the key, counted from 0; or NO_SCOPE. */
static inline uint32_t dwarf_index_definition(const struct dwarf_index *index, uint64_t key, unsigned nth)
{
	return index ? map_get(&index->definitions, key + nth) : NO_SCOPE;
}

static inline Dwarf_Die scope_die(const struct scope *scope)
{
	return die_at(scope->entry, scope->unit);
}

/** What stands for the name of a scope that has none. */
static inline const char *scope_placeholder(int tag)
{
	return tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
}

// dwarf_scopes.c

/** NULL if the entry's unit is not indexed. */
const struct indexed_unit *dwarf_index_unit(const struct dwarf_index *index, const Dwarf_Die *die);
enum language dwarf_index_language(const struct dwarf_index *index, const Dwarf_Die *die);
/** The innermost scope that is the entry or holds it. */
uint32_t dwarf_index_scope_at(const struct dwarf_index *index, const Dwarf_Die *die);
/** The scope that is the entry; or NO_SCOPE. */
uint32_t dwarf_index_scope_of(const struct dwarf_index *index, const Dwarf_Die *die);

/** `app::Registry::instance`, or `schedule()::overdue`. The type table owns the result. */
const char *die_qualified_name(struct type_table *table, struct module *module, Dwarf_Die *die);

// dwarf_types.c

/** The type that the entry is. A function's type is its signature. */
struct type *die_as_type(struct type_table *table, struct module *module, Dwarf_Die *die);
/** The type that the entry has; void if it has none. */
struct type *die_type(struct type_table *table, struct module *module, Dwarf_Die *die);

/** variables.c: the function whose code holds the address, and its module. NULL if DWARF describes none. */
struct module *program_function_at(struct program *program, uint64_t address, Dwarf_Die *ret);
