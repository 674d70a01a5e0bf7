// Applying the user's hints.
#pragma once

#include "typing/hints.h"
#include "typing/typer.h"

/** A hint whose names have been found. */
struct rule {
	const struct hint *hint;
	struct type *record;
	struct member field, tag; // the tag's type is NULL if there is none
	uint64_t tag_value;

	struct type *type; // of the objects, or of their elements
	uint64_t inset;    // from their start to where the pointer points
	uint64_t fits, misfits;
};

/** Finds the names, before any layout is made, and warns of those that name nothing. */
void hinted_prepare(struct typing *typing, const struct hints *hints);
/** Adds a step for each hint about one of the layout's own fields. */
void hinted_add_steps(struct typing *typing, struct layout *layout);
void hinted_follow(struct visit *visit, const struct step *step, uint64_t offset);
/** Applies the hints about single objects. */
void hinted_label_objects(struct typer *typer);
/** Warns of the hints that applied to nothing, or did not fit. */
void hinted_report(const struct typing *typing);
