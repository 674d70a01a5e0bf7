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

// roots.c

/** If the module is `sys`, gives the modules that it lists their roles, and makes roots of their variables. */
void tally_find_modules(struct tally *tally, uint64_t module);
void tally_add_frames(struct tally *tally);
