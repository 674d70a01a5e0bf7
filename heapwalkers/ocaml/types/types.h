// OCaml types, with their parameters filled in and their abbreviations expanded. NULL is a type that is unknown.
#pragma once

#include "heapwalkers/ocaml/types/scopes.h"

enum ocaml_kind {
	OCAML_ABSTRACT,
	OCAML_FUNCTION,
	OCAML_OBJECT,
	OCAML_INT,
	OCAML_CHAR,
	OCAML_STRING,
	OCAML_FLOAT,
	OCAML_ARRAY,
	OCAML_LAZY,
	OCAML_BLOCKS,       // a record, a tuple or a variant: a block's tag is the index of its constructor
	OCAML_FLOAT_RECORD, // its one constructor has the floats themselves
	OCAML_UNBOXED,      // it is represented as the one field of its one constructor
	OCAML_POLYMORPHIC,  // a polymorphic variant: a block's first field is the hash of its constructor
};

struct ocaml_field {
	const char *label; // NULL if it has none
	struct ocaml_type *type;
};

struct constructor {
	const char *name; // NULL for a record or a tuple
	size_t count;
	struct ocaml_field *fields;
};

enum { MAX_TYPE_ARGUMENTS = 8 };

struct ocaml_type {
	enum ocaml_kind kind;
	const char *name;
	const char *module;            // that declares it; NULL if the language does
	const struct ocaml_unit *unit; // likewise, but NULL for any builtin
	const char *head;              // its name without the arguments, interned; NULL if it has none
	bool is_tuple;
	bool is_standard; // the language or its standard library defines it
	unsigned nesting;
	size_t argument_count;
	struct ocaml_type *arguments[MAX_TYPE_ARGUMENTS];

	// Filled in by ocaml_type_complete(), since types lead back to themselves.
	bool is_complete;
	size_t constructor_count, constant_count;
	struct constructor *constructors;
	const char **constants; // the constructors without arguments

	// Where that comes from.
	const struct builtin *builtin;
	const struct datum *definition;
	const struct bindings *bindings;
	bool is_expanding, was_met_again; // for an abbreviation, which with -rectypes may mention itself
};

// types.c

/** The type of a signature's value. */
struct ocaml_type *ocaml_type_of_value(struct catalog *catalog, struct scoped_item value);
/** The type that an expression of the compiler's stands for in the scope. Its variables are unknown. */
struct ocaml_type *ocaml_type_of_expression(struct catalog *catalog, struct scope *scope,
                                            const struct datum *expression);
/** The type that a signature's item declares, with unknown arguments. */
struct ocaml_type *ocaml_type_of_declaration(struct catalog *catalog, struct scoped_item declaration);
void ocaml_type_complete(struct catalog *catalog, struct ocaml_type *type);

/** The number that stands for a polymorphic variant's constructor, such as "`Red", as an OCaml value. */
uint64_t ocaml_variant_hash(const char *constructor);

/** The one type of the model's name and arguments, made if it is new. `origin` tells namesakes apart. */
struct ocaml_type *ocaml_type_intern(struct catalog *catalog, const void *origin, struct ocaml_type model);

// builtins.c. `arguments` is a model of which only the arguments count.

/** A type of the language or the standard library, such as "list" or "Hashtbl.t"; else NULL. */
struct ocaml_type *builtin_type(struct catalog *catalog, const char *name, const struct ocaml_type *arguments);
/** The same for the abstract `t` of a module that looks like a result of Map.Make, Set.Make or Hashtbl.Make. */
struct ocaml_type *builtin_container(struct catalog *catalog, struct scope *scope,
                                     const struct ocaml_type *arguments);
/** The builtin type with that head, such as "list" or "Map", and nothing known about its arguments. */
struct ocaml_type *builtin_without_arguments(struct catalog *catalog, const char *head);
void builtin_complete(struct catalog *catalog, struct ocaml_type *type);

/** For builtin_container(): the scope's type of that name, which has no parameters. */
struct ocaml_type *ocaml_type_named(struct catalog *catalog, struct scope *scope, const char *name);
/** "int list" from "list", with the model's arguments. */
const char *ocaml_type_spell(struct catalog *catalog, const char *name, const struct ocaml_type *arguments);
