// The numbers and offsets of one build of V8, from the `v8dbg_` symbols that it exports for debuggers.
#pragma once

#include "debuginfo/program.h"

/** What we need to tell apart of V8's several hundred instance types. */
enum shape {
	SHAPE_OTHER, // its words are values, and if its size varies, the first of them counts the others
	SHAPE_STRING,
	SHAPE_BYTES,   // a length in bytes, and data
	SHAPE_DOUBLES, // a length in words, and data
	SHAPE_DATA,    // no references, and no size that we can read
	SHAPE_NUMBER,
	SHAPE_FILLER,
	SHAPE_FREE_SPACE,
	SHAPE_ARRAY, // a length and exactly that many values, as in all hash tables
	SHAPE_EPHEMERONS,
	SHAPE_PROPERTIES,
	SHAPE_DESCRIPTORS,
	SHAPE_CONTEXT,
	SHAPE_SCOPE,
	SHAPE_MAP,
	SHAPE_SYMBOL,
	SHAPE_ODDBALL,
	SHAPE_CELL, // a box with its value first
	SHAPE_PROPERTY_CELL,
	SHAPE_WEAK_CELL,
	SHAPE_FOREIGN,
	SHAPE_BYTECODE,
	SHAPE_CODE,
	SHAPE_INSTRUCTIONS,
	SHAPE_SHARED_FUNCTION,
	SHAPE_UNCOMPILED,
	SHAPE_SCRIPT,
	SHAPE_MODULE,
	// The program's own objects
	SHAPE_OBJECT,
	SHAPE_WRAPPER, // of an object of C++
	SHAPE_GLOBAL,
	SHAPE_FUNCTION,
	SHAPE_GENERATOR,
	SHAPE_JS_MAP,
	SHAPE_JS_SET,
	SHAPE_WEAK_COLLECTION,
	SHAPE_WEAK_REF,
	SHAPE_ARRAY_BUFFER,
	SHAPE_TYPED_ARRAY,
};

/** V8's major versions in Node.js 20 to 26. */
enum { OLDEST_V8 = 11, NEWEST_V8 = 14, INSTANCE_TYPES = 4096 };

struct schema {
	struct module *module;
	unsigned major, minor;

	uint8_t shapes[INSTANCE_TYPES];         // by instance type
	const char *type_names[INSTANCE_TYPES]; // of V8's classes; NULL for those without a symbol

	uint32_t function_shared, function_context, shared_name, shared_script, backing_store, bytecode_header;
	uint32_t descriptors_header, scope_names, property_index_mask, property_index_shift;
};

/** False if the process has no V8. Sets the module and the version. */
bool v8_identify(struct program *program, struct schema *ret);
/** Sets the rest. False if a symbol is missing, or pointers are compressed. */
bool v8_read_schema(struct program *program, struct pool *pool, struct schema *schema);
