// What walkers know about objects beyond where they are: types, precise references, roots and allocation sites.
#pragma once

#include "heap/link.h"
#include "heap/walker.h"

enum root_kind { ROOT_GLOBAL, ROOT_TLS, ROOT_STACK, ROOT_REGISTER, ROOT_MAPPING, ROOT_RUNTIME, ROOT_SHARED };

/** A later rank owns only what no earlier one reaches. */
enum rank {
	RANK_GLOBAL, // globals, thread-locals, a runtime's tables, unnamed data
	RANK_LOCAL,  // named locals and a runtime's stacks
	RANK_RAW,    // other mappings, raw stack words and registers
};

struct root {
	const char *name;
	enum root_kind kind;
	enum rank rank;
	const char *module, *type_name; // may be NULL
	uint64_t address;               // 0 if it has none
	int thread;                     // likewise

	// The rest is for the roots that the scan finds.
	struct type *type; // NULL if unknown
	uint64_t size;
	const uint8_t *bytes;   // its contents, if they are not simply at its address
	unsigned frame;         // of a root on a stack, counted from 1 at the innermost
	const char *group_name; // "data of libz.so.1": options and hints take it for all of a module's unnamed
	                        // variables. Or the compiler's name for one that we name as the source does
};

/** Registers count as the top of their thread's stack. */
static inline bool root_is_on_stack(const struct root *root)
{
	return root->kind == ROOT_STACK || root->kind == ROOT_REGISTER;
}

/** A struct from DWARF that lies in every object of a runtime's type. */
struct type_part {
	struct type *type;
	uint64_t offset;
	struct type_part *next;
};

struct runtime_type {
	const char *name;
	struct heap *author;
	bool is_unknown;    // it only describes them, and so its name begins with `?`
	bool is_declared;   // it follows from the program's declarations, and the objects themselves do not tell it
	bool is_inferred;   // it only fits their shape, better than any other
	bool is_builtin;    // a collection, string or box of the language itself, and not a type of the program
	const char *remark; // why a pile that such objects hold is odd, as in "that were never evaluated"; or NULL
	const char *makers; // if it has no name: its shape and the code that makes such objects; or NULL
	struct type_part *parts;
};

/** Where objects were allocated. Any part may be NULL. */
struct site {
	const char *function, *module, *source;
};

struct reference {
	uint32_t holder, target;
	uint32_t slot; // its offset in words; for a root, its index in `via_names`
	enum link_kind link;
};

typedef VECTOR(struct reference) reference_vector;

/** What a walker has to say about its heap as a whole. The strings must last as long as the heap. */
struct heap_remarks {
	const struct heap *heap;
	const char *size;        // in the runtime's own units, for the summary: "95 megablocks, at its peak 120"
	const char *free_memory; // why it keeps any; the sentence ends with its live objects
};

struct notes {
	const struct heaps *heaps;
	struct heap *author; // whose walker is annotating

	VECTOR(struct runtime_type) types; // from 1
	uint32_t *type_of;                 // by object; NULL while none has one
	VECTOR(struct site) sites;         // from 1
	uint32_t *site_of;                 // likewise
	const char *sites_caveat;          // a walker sets it if its sites are only an approximation
	VECTOR(struct heap_remarks) heap_remarks;
	uint64_t *is_precise;   // a bitmap, likewise
	uint64_t *is_collected; // likewise

	reference_vector references, root_references;
	VECTOR(struct root) roots;
	name_vector via_names;

	struct map type_ids, site_ids, via_ids;
	struct pool pool;
};

// All strings that are passed in are copied.

/** The number that stands for the type of that name, never 0. A name that begins with `?` counts as no type. */
uint32_t notes_type(struct notes *notes, const char *name);
/** The same for a builtin type. Findings look through such objects for the program's own. */
uint32_t notes_builtin_type(struct notes *notes, const char *name);
/** The same for objects whose type is a guess. They get another number than those that are known to have it. */
uint32_t notes_inferred_type(struct notes *notes, const char *name);
/** The part names the fields that it covers, and types what they point at. */
void notes_add_type_part(struct notes *notes, uint32_t type, uint64_t offset, struct type *part);
void notes_set_type(struct notes *notes, uint32_t object, uint32_t type);

/** The number that stands for the site, never 0. */
uint32_t notes_site(struct notes *notes, struct site site);
void notes_set_site(struct notes *notes, uint32_t object, uint32_t site);

/** The object's noted references are all that it has: its words are not scanned. */
void notes_set_precise(struct notes *notes, uint32_t object);

/** Treats the object as if its heap had `is_collected`: the noted references to it are all that there are. */
void notes_set_collected(struct notes *notes, uint32_t object);

/** The word at that offset from the holder's start refers to the target. NO_OBJECT is ignored. */
void notes_add_link(struct notes *notes, uint32_t holder, uint64_t offset, uint32_t target, enum link_kind link);
/** The same for a reference that a collector follows or counts. */
void notes_add_reference(struct notes *notes, uint32_t holder, uint64_t offset, uint32_t target);
/** The same for a reference that keeps its target from being a leak, but owns it only if nothing else does. */
void notes_add_weak_reference(struct notes *notes, uint32_t holder, uint64_t offset, uint32_t target);

/** Returns the root's number. A root that gets no reference is dropped. */
uint32_t notes_add_root(struct notes *notes, struct root root);
/** `via` names the part of the root, such as ".table", or is NULL. NO_OBJECT is ignored. */
void notes_add_root_link(struct notes *notes, uint32_t root, const char *via, uint32_t target, enum link_kind link);
/** The same for a reference that a collector follows or counts. */
void notes_add_root_reference(struct notes *notes, uint32_t root, const char *via, uint32_t target);

void notes_free(struct notes *notes);

const char *root_kind_name(enum root_kind kind);
