// Chooses, from the stack of an allocation, the call that a person would name as its site.
#pragma once

#include "heap/notes.h"

/** Begin with {program, notes}. */
struct site_finder {
	struct program *program;
	struct notes *notes;
	struct map verdicts; // by return address
	VECTOR(struct verdict) list;
};

/** The site's number in the notes; 0 if no frame lies in known code. The innermost frame comes first. */
uint32_t site_of_stack(struct site_finder *finder, const uint64_t *returns, size_t depth);

void site_finder_free(struct site_finder *finder);
