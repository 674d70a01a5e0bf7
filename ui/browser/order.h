// Sorting millions of rows, in a way that can be watched and stopped.
#pragma once

#include "ui/browser/progress.h"
#include "ui/browser/row.h"

enum { BY_NAME = FIGURES };

/** Figures come largest first and names in rising order, unless it is reversed. */
struct order {
	unsigned column; // a figure, or BY_NAME
	bool is_reversed;
};

/** Equal rows come by id. If it is stopped, the ids are left as they were. */
void order_sort(struct order order, struct page *page, const struct kind *kind, u32_vector *ids,
                struct progress *progress);
