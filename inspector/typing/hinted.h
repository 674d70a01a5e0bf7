// Applying the user's hints.
#pragma once

#include "typing/typer.h"

struct rule_use {
	uint64_t fits, misfits;
};

/** Applies the hints about single objects. It comes before the others. */
void hinted_label_objects(struct typer *typer);
/** For a field whose step has a rule. */
void hinted_follow(struct visit *visit, const struct pointer_field *field);
/** Warns of the hints that applied to nothing, or did not fit. */
void hinted_report(const struct typer *typer);
