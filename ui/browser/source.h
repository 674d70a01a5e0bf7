// The answers of the views, each asked for once, and the indexes that let the browser walk the tree of owners.
#pragma once

#include "ui/browser/progress.h"
#include "ui/browser/row.h"
#include "views/overview.h"
#include "views/view.h"

struct source {
	struct query query;
	struct analysis *analysis;
	struct progress *progress;

	struct overview overview;
	struct table findings;
	struct table tables[TOPIC_COUNT]; // without columns until they are asked for
	name_vector warnings;

	const struct tree *tree;
	uint32_t *row_of_branch;            // in the table of TOPIC_ROOTS, as are the next three; or NO_ROW
	uint32_t *subtree_ends;             // by row
	uint32_t *first_owner, *next_owner; // by class and by row: the rows of one class, as a list
	uint32_t *largest_of_class;         // places

	struct pool pool;
	struct pool scratch; // emptied after each key
};

/** Does all that the first screen needs. *ret begins zeroed, and the caller frees it whatever the result. */
struct error *source_open(const struct query *query, struct progress *progress, struct source *ret);
void source_free(struct source *source);

/** NULL if it was stopped. A view that fails gives an empty table, with the reason as its `if_empty`. */
const struct table *source_table(struct source *source, enum topic_id topic);
void source_answer(struct source *source, const struct view *view, const struct query *query, struct table *ret);

/** The first row with that text in that column; else 0. */
uint32_t source_find_row(const struct table *table, const char *column, const char *text);

static inline const struct branch *source_branch(const struct source *source, uint32_t branch)
{
	return &source->tree->branches.items[branch];
}

static inline const struct retainer *source_retainer(const struct source *source, const struct branch *branch)
{
	return &source->analysis->retainers.list.items[branch->retainer];
}

/** 0 for NO_NODE. */
uint32_t source_place(const struct source *source, uint32_t node);

/** The variable and the fields that lead to a branch: "cache.buckets[].pixels". */
const char *source_branch_path(struct source *source, uint32_t branch);
