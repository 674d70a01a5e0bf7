// One quick pass over a module's DWARF that notes where things are, so that only what is needed is ever decoded.
#pragma once

#include "debuginfo/die.h"
#include "debuginfo/program.h"

enum { NO_SCOPE = 0 }; // the first scope of an index stands for none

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
};

struct indexed_unit {
	uint32_t first, count; // its scopes
	enum language language;
};

/** A function's code, or a variable. */
struct placed {
	uint64_t start, end; // a variable's end is only the start of the next
	void *entry, *unit;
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
	struct map definitions;             // key -> scope
	struct map stems;                   // hash of a stem -> the first scope of its chain
	struct map typedefs;                // entry of an unnamed type -> the typedef that names it
	VECTOR(struct sized_scope) records; // each distinct struct and union, by size
	placed_vector functions, variables, tls_variables;
};

/** Sets module->index if the module has DWARF. Touches nothing but the module. */
void dwarf_index_build(struct module *module);
void dwarf_index_destroy(struct dwarf_index *index);

/** The innermost scope that is the entry or holds it. */
uint32_t dwarf_index_scope_at(const struct dwarf_index *index, const Dwarf_Die *die);
enum language dwarf_index_language(const struct dwarf_index *index, const Dwarf_Die *die);

static inline Dwarf_Die scope_die(const struct scope *scope)
{
	return die_at(scope->entry, scope->unit);
}

/** variables.c: the function whose code holds the address, and its module. NULL if DWARF describes none. */
struct module *program_function_at(struct program *program, uint64_t address, Dwarf_Die *ret);

// dwarf_types.c

/** `app::Registry::instance`, or `schedule()::overdue`. The type table owns the result. */
const char *die_qualified_name(struct type_table *table, struct module *module, Dwarf_Die *die);

/** The type that the entry is. A function's type is its signature. */
struct type *die_as_type(struct type_table *table, struct module *module, Dwarf_Die *die);
/** The type that the entry has; void if it has none. */
struct type *die_type(struct type_table *table, struct module *module, Dwarf_Die *die);
