// Words for objects that have no type, from what they point at, how they are linked and what they hold. This is
// what an engineer finds with a debugger and `strings`. A description is never a type. docs/descriptions.md shows
// the kinds.
//
// All works on samples, so the cost does not depend on the size of the heap, and none of it needs ownership.
#pragma once

#include "typing/typing.h"

/** Of a longer array of objects, this many are looked at, evenly spread. */
enum { SAMPLE_SIZE = 64 };

/** Remembers what addresses have turned out to be, and owns every string that the functions below return. */
struct describer;

/** The caller owns the result, which must not outlive the typing. */
struct describer *describer_create(struct typing *typing);
void describer_destroy(struct describer *describer);

/** It has no text from the heap, so --no-values leaves it. */
struct description {
	/** To follow a count: `list nodes of 48 B with the handler on_read()`. */
	const char *phrase;
	/** The same without the size, or NULL if it would say no more than "blocks". */
	const char *summary;
	/** The part of it that says whose they are, by a name, a class, a function or a library; or NULL. */
	const char *label;
	/** The one that most of them point into; or NULL. */
	const struct module *module;
};

/** Describes what most of the objects have in common. One object gives the singular. */
struct description describe_objects(struct describer *describer, const uint32_t *objects, size_t count);

/**
 * The text that the objects share, typed or not, with `*` for the parts that vary: `session:*:token=*`. NULL if
 * there is none. It may be a secret, so findings and exports show only its text_quote(), and with --no-values
 * nothing.
 */
const char *describe_text(struct describer *describer, const uint32_t *objects, size_t count);

/** Appends that text, their others, and those of minorities, such as the other keys of many small dictionaries. */
void describe_texts(struct describer *describer, const uint32_t *objects, size_t count, name_vector *ret);

/** Appends the same for the strings that they point at, which may be interned, and so belong to a table elsewhere.
 */
void describe_target_texts(struct describer *describer, const uint32_t *objects, size_t count, name_vector *ret);

/**
 * A word for one untyped object, to name a step of a path: a class, a table of methods, `on_read()` for a handler,
 * or `"name"` for a constant string. NULL if it has none. It is never heap text.
 */
const char *describe_label(struct describer *describer, uint32_t object);

/**
 * Appends the names that the program has given one object, where members hold or point at single words: that of a
 * queue, a client, a file or a script's variable. They are heap text, cut as by text_quote().
 */
void describe_given_names(struct describer *describer, uint32_t object, name_vector *ret);

/** What lies at an address in a module, for a reader: `"name"`, `on_read()`, `libz.so.1+0x1d0a0`. Else NULL. */
const char *describe_address(struct describer *describer, uint64_t address);

/** The part of a heap text that findings and exports may show, ending in `*` if it is cut; NULL if none is left. */
const char *text_quote(struct pool *pool, const char *text);

/** Whether the text, which is not empty, is anywhere in the object's bytes. This reads all of them. */
bool object_contains(const struct graph *graph, uint32_t object, const char *text);
