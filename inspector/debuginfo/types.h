// Our own compact types. They are made from DWARF on first use, or by hand for what has no DWARF.
//
// A type's identity is its name, its layout and what its members lead to. Every unit's copy of one struct is one
// `struct type`, and pointers to types can be compared. Typedefs and qualifiers are looked through.
#pragma once

#include "base/pool.h"

enum type_kind {
	TYPE_VOID,
	TYPE_OPAQUE, // known only by name
	TYPE_BOOL,
	TYPE_CHAR,
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_FUNCTION,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST };

/** A place in a module's DWARF. Zeroed, it is none. */
struct origin {
	struct module *module;
	void *entry, *unit;
};

struct member {
	const char *name; // "" if it has none
	struct type *type;
	uint64_t offset;
	uint8_t bit_offset, bit_size; // of a bit-field, counted from `offset`
	bool is_base;
	bool is_virtual_base; // whose offset only the vtable knows: it is `offset` bytes before the address point
	bool is_borrowed;     // a pointer that owns nothing, such as a C++ reference
	bool has_tag;         // an arm of a Rust enum that one value of the discriminant selects
	uint64_t tag;
};

struct enumerator {
	const char *name;
	uint64_t value; // cut to the size of its type
};

/** What a struct, a union or an enum is made of. */
struct composition {
	VECTOR(struct member) members;
	VECTOR(struct enumerator) enumerators;
	struct member discriminant; // of a Rust enum, whose members are its arms; else its type is NULL
	bool has_variants;
	uint32_t declared_alignment; // the greatest that the source asks for, of the whole or of a member; else 0
};

struct type {
	uint32_t id; // small, for side tables
	enum type_kind kind;
	enum language language;
	bool is_signed;
	const char *name; // interned
	uint64_t size;
	struct type *target; // what a pointer points at; an array's element
	uint64_t count;      // of an array; 0 if it is open
	struct origin origin;

	bool is_composed;
	uint32_t alignment;             // use type_alignof()
	struct composition composition; // use type_composition()
	struct type *pointer;           // use type_pointer_to()
};

typedef VECTOR(struct type *) type_vector;

struct type_table {
	struct program *program;
	unsigned word_size;
	type_vector all; // by id
	struct type *void_type, *char_type, *byte_type, *word_type;
	struct map by_identity, by_entry, by_name, named_stems, full_names, agreeing_pairs;
	struct pool pool;
};

/** Nesting beyond this is taken for damage, and whatever lies deeper is opaque. */
enum { MAX_TYPE_DEPTH = 64 };

void types_warn_of_depth(struct type_table *table);

void type_table_init(struct type_table *table, struct program *program, unsigned word_size);
void type_table_free(struct type_table *table);

/** The one type of the model's kind, name and size, with `layout` to tell namesakes apart. */
struct type *type_intern(struct type_table *table, const struct type *model, uint64_t layout);

struct type *type_pointer_to(struct type_table *table, struct type *target);
struct type *type_array_of(struct type_table *table, struct type *element, uint64_t count);
/** A type of which only the name is known. */
struct type *type_opaque(struct type_table *table, const char *name);

/** The name without `struct`, `union` or `enum`. */
const char *type_bare_name(const struct type *type);

const struct composition *type_composition(struct type_table *table, struct type *type);

#define members_each(item, table, type)                                                                            \
	for (const struct member *item = type_composition(table, type)->members.items;                             \
	     (item) && (item) < (type)->composition.members.items + (type)->composition.members.count; (item)++)

/** As `alignof`: a power of two, and at least 1. A packed struct whose members lie as usual passes for a plain one.
 */
uint64_t type_alignof(struct type_table *table, struct type *type);
/** The alignment of a number or a pointer of that size. */
uint32_t scalar_alignment(const struct type_table *table, uint64_t size);

/** The member of that name, in the type or at any depth of its members, with its offset in the type. */
bool type_find_member(struct type_table *table, struct type *type, const char *name, struct member *ret);

/** The name of the enumerator with that value, or NULL. */
const char *type_enumerator(struct type_table *table, struct type *type, uint64_t value);

/** Its index-th template argument that is a type; or NULL. */
struct type *type_argument(struct type_table *table, struct type *type, unsigned index);

/** The name of the source file that declares what is there, else of its unit; or NULL. */
const char *origin_file(const struct origin *origin);

static inline const char *type_file(const struct type *type)
{
	return origin_file(&type->origin);
}

/** Appends every definition of `struct node`, `node`, `app::Order` or a typedef's name. */
void types_find_all(struct type_table *table, const char *name, type_vector *ret);
/** The first of those, or NULL. */
struct type *types_find(struct type_table *table, const char *name);

/** Appends each struct and union whose size is in [smallest, largest]. */
void types_of_size(struct type_table *table, uint64_t smallest, uint64_t largest, type_vector *ret);
/** Appends each struct that ends in an array which may run on past its end. */
void types_with_tail(struct type_table *table, type_vector *ret);

static inline bool type_is_record(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}
