// The state of the pass that notes references and roots. references.c explains it.
#pragma once

#include "heapwalkers/python/python.h"

/** A word that holds an object's address, but may be stale or borrowed. */
struct guess {
	uint32_t holder, target;
	uint32_t offset;
	bool is_root; // the holder is one
};

struct tally {
	struct python *python;
	const struct heaps *heaps;
	struct notes *notes;
	uint32_t *unexplained; // by object: its reference count, less the references found
	VECTOR(struct guess) guesses;
	struct map root_ids;
	struct map own_modules; // those outside the standard library, by the hash of their name and by their dict
	struct map named_types; // of what is named after a function, by the class and that name
};

/** The object whose id() that is; or NO_OBJECT. */
uint32_t tally_object(const struct tally *tally, uint64_t address);
/** Counts the reference that a word is sure to hold, and returns the block that it leads to; or NO_OBJECT. */
uint32_t tally_count(struct tally *tally, uint64_t word);

/** Whether the object is a loaded module or its dict, which nothing but the list of modules owns. */
static inline bool tally_is_loaded(const struct tally *tally, uint32_t object)
{
	return object != NO_OBJECT && tally->python->roles[object] >= ROLE_MODULE;
}

// types.c

/** Tells the program's own modules, and those that it has installed, from the standard library's. */
void tally_classify_module(struct tally *tally, uint64_t dict, const char *name, const char *library);
/** These two need the modules. */
void tally_set_type(struct tally *tally, uint32_t object, const struct instance *instance);
void tally_set_part_type(struct tally *tally, uint32_t object, struct class_info *class, enum part part);

// roots.c

/** If the module is `sys`, gives the modules that it lists their roles, and makes roots of their variables. */
void tally_find_modules(struct tally *tally, uint64_t module);
/** Makes roots of the variables of each thread's frames, and of what its state holds. */
void tally_add_threads(struct tally *tally);
