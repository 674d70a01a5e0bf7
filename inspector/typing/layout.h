// What the typer learns about types and fields while it runs. Layouts themselves never change.
#pragma once

#include "typing/typing.h"

struct step_notes {
	int8_t prefix_balance; // its inner targets that follow a size prefix, less those that do not
	uint32_t usual_label;  // what its targets of the usual size turn out to be; 0 while that is not known
	uint32_t usual_size;   // 0 for strings, which have any size but no pointers
	uint16_t usual_count;  // of its first targets, how many got that label
	uint16_t checked,
		failed; // likewise, how many were looked at, and how many did not look like the step's type
};

enum { MAX_PRECEDENTS = 12 };

struct precedent {
	uint32_t object, size, offset;
};

struct type_notes {
	uint16_t file; // a hash of the name of the file that declares a struct of C; else 0
	const struct expectations *expectations; // made on first use
	struct precedent precedents[MAX_PRECEDENTS];
	unsigned precedent_count;
};

struct step_notes *step_notes_of(struct typing *typing, const struct step *step);
struct type_notes *type_notes_of(struct typing *typing, const struct type *type);

/** Whether it is little more than pointers to its own kind, and so probably a member of what it links. */
static inline bool layout_is_link(struct typing *typing, struct type *type)
{
	return layout_of(typing->values, type)->is_recursive &&
	       type->size <= 4 * (uint64_t)typing->graph->word_size;
}
