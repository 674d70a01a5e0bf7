// The names that V8 keeps for functions, variables and properties.
#pragma once

#include "heapwalkers/v8/values.h"

/** The variables that closures have captured from one scope. */
struct v8_scope {
	const char **names; // by slot of a context; NULL for the slots of its header
	uint32_t slot_count;
	const char *function; // whose scope it is; or NULL

	// For variables.c
	const char *script;
	uint32_t context_count;
	uint64_t identity;
};

/** Any context but the native one around all others, which holds the language's own objects. */
static inline bool is_inner_context(struct v8_reader *reader, struct v8_object object)
{
	return has_shape(object, SHAPE_CONTEXT) && is_strong(v8_word(reader, object, CONTEXT_PREVIOUS));
}

struct v8_scope *v8_scope_of(struct v8_reader *reader, struct v8_object context);

/** NULL if it has none. */
const char *v8_function_name(struct v8_reader *reader, struct v8_object function);
/** The file that it comes from, without most of its path; or NULL. */
const char *v8_script_name(struct v8_reader *reader, struct v8_object function);
/** The line at which it begins; 0 if that is not known. */
uint32_t v8_function_line(struct v8_reader *reader, struct v8_object function);

/** Fills in the names of the class's properties, and returns it. */
const struct v8_class *v8_properties(struct v8_reader *reader, struct v8_class *class);
/** The object's own property of that name, if it is among its first ones. */
struct v8_object v8_property(struct v8_reader *reader, struct v8_object object, const char *name);

// A dictionary of properties has a key, a value and flags for each.
enum { DICTIONARY_ENTRIES = 64, DICTIONARY_ENTRY = 24 };
