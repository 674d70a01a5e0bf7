// One row of the view `findings`, as data, for whoever wants to follow it.
#pragma once

#include "views/view.h"

/** The command to run next. */
struct next_step {
	const struct view *view;       // NULL for the default
	const char *option, *argument; // may be NULL
};

struct finding {
	const char *kind;
	uint64_t bytes; // 0 for advice
	const char *subject, *explanation;
	struct next_step next;
	uint32_t structure; // that it is about; or 0
	uint32_t place;     // of the largest of the objects that it counts; or 0
};

/** The finding behind a row of the view's table. It lasts as long as the table. */
static inline const struct finding *finding_at(const struct table *findings, size_t row)
{
	return (const struct finding *)findings->source + findings->items.items[row];
}
