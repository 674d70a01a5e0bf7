// Modules, as far as their names and types go. The constants are tags and places in the compiler's own records.
#pragma once

#include "heapwalkers/ocaml/types/catalog.h"

/** The tag of a signature's item. Its first field is its identifier. */
enum item_kind { ITEM_VALUE, ITEM_TYPE, ITEM_EXTENSION, ITEM_MODULE, ITEM_MODULE_TYPE, ITEM_CLASS };

enum { IDENTIFIER_GLOBAL = 2, IDENTIFIER_PREDEFINED = 3 };
enum { PATH_IDENTIFIER, PATH_DOT, PATH_APPLY };
enum { STRUCTURE_ITEMS, STRUCTURE_SIGNATURE };
enum { PHRASE_MODULE = 6, PHRASE_RECURSIVE_MODULES = 7, PHRASE_OPEN = 9, PHRASE_INCLUDE = 12 };
enum { MODULE_PATH, MODULE_STRUCTURE, MODULE_FUNCTOR, MODULE_APPLY };

/** One view of a module or functor. Without a signature, only its name is known. */
struct scope {
	const char *name; // "Cache.Names"
	struct ocaml_unit *unit;
	struct scope *outer; // where identifiers that it does not define are looked up; NULL for a whole unit

	const struct datum *signature;
	const struct datum *phrases; // the source of a structure

	// A functor, or in `argument` the value of its parameter.
	const struct datum *parameter, *body;
	bool is_body_source; // a module expression, not a module type
	struct scope *argument;

	// How it was come by, which leads to the view behind it.
	struct scope *holder;
	const struct datum *item;
	struct scope *functor, *applied_to;

	bool has_looked_behind;
	struct scope *behind;
};

/** An item, and the scope in which its identifiers have their meaning. Either may be NULL. */
struct scoped_item {
	struct scope *scope;
	const struct datum *item;
};

static inline const char *identifier_name(const struct datum *identifier)
{
	return datum_text(datum_at(identifier, 0));
}

static inline const char *item_name(const struct datum *item)
{
	return identifier_name(datum_at(item, 0));
}

static inline bool identifiers_equal(const struct datum *a, const struct datum *b)
{
	return datum_at(a, 1) && datum_at(a, 1) == datum_at(b, 1);
}

// All of these take NULL for a scope, and give NULL for what the files do not tell.

struct scope *scope_of_unit(struct catalog *catalog, struct ocaml_unit *unit);
/** The module that one of the scope's items declares. */
struct scope *scope_of_item(struct catalog *catalog, struct scope *scope, const struct datum *item);
/** The module that an expression in the scope's source stands for, whatever signature constrains it. */
struct scope *scope_of_source(struct catalog *catalog, struct scope *scope, const struct datum *expression,
                              const char *name);
/** The structure, which is written somewhere within the scope's source. */
struct scope *scope_of_structure(struct catalog *catalog, struct scope *outer, const char *name,
                                 const struct datum *structure);
/** The same module with less hidden: its implementation. */
struct scope *scope_behind(struct catalog *catalog, struct scope *scope);

const struct datum *scope_signature(struct catalog *catalog, struct scope *scope);
/** Its last item of that kind and name. */
const struct datum *scope_find(struct catalog *catalog, struct scope *scope, enum item_kind kind, const char *name);
/** The same among the modules that its source includes. */
struct scoped_item scope_find_included(struct catalog *catalog, struct scope *scope, enum item_kind kind,
                                       const char *name);
/** What a path that is written in the scope leads to. */
struct scoped_item scope_resolve(struct catalog *catalog, struct scope *scope, enum item_kind kind,
                                 const struct datum *path);
