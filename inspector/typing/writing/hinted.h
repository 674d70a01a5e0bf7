// Applying the user's hints.
#pragma once

#include "typing/writing/writer.h"

struct rule_use {
	uint64_t fits, misfits;
};

struct hinted {
	struct writer *writer;
	struct rule_use *uses; // by rule
};

/** Also applies the hints about single objects, so it comes before all else. */
void hinted_begin(struct hinted *hinted, struct writer *writer);
/** For a field whose step has a rule. */
void hinted_follow(struct hinted *hinted, const struct pointer_field *field, struct route route);
/** Warns of the hints that applied to nothing, or did not fit. */
void hinted_end(struct hinted *hinted);
