// Names as a person writes them, the same from every compiler and from the demangler.
#pragma once

#include "base/text.h"
#include "debuginfo/types.h"

/** Plain spellings of the built-in types, no inline namespaces, none of the standard library's default arguments.
 */
const char *name_normalise(struct pool *pool, const char *name, enum language language);

/** A long name with ... for its template arguments; any other as it is. */
const char *name_abridge(struct pool *pool, const char *name);

/** The last component of a qualified name, without its template arguments: *length bytes from the result. */
const char *name_stem(const char *name, size_t *length);

/** Appends the index-th argument of the name's last template. False if there is none. */
bool name_argument(const char *name, unsigned index, struct text *ret);

/** The template arguments of the last component, from their `<` on; the name's end if it has none. */
const char *name_arguments(const char *name);
/** The place after the list that the bracket at `opening` begins; the text's end if nothing closes it. */
const char *name_after_arguments(const char *opening);
/** Whether the name is the pattern, in which one `...` stands for any text. Without one, it may go on. */
bool name_is_like(const char *name, const char *pattern);
/** The first place of the mark that is in no list of template arguments; or NULL. */
const char *name_find_outside_arguments(const char *text, const char *mark);

/** A variable's name as the source has it: `app::CACHE` for the one that Rust's thread_local! hides within that. */
const char *name_of_variable(struct pool *pool, const char *name);
