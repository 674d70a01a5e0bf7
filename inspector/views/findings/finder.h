// What the kinds of findings share. A finding must be large both in bytes and as a share, so that a small healthy
// process has none.
#pragma once

#include "base/text.h"
#include "views/view.h"

enum { NOTABLE_BYTES = 1 << 20, MOST_OF_A_KIND = 3 };

struct finder {
	const struct query *query;
	struct analysis *analysis;
	struct table *table;
	struct pool *pool;
	const struct tree *tree;
	struct totals totals;
};

/** The command to run next. */
struct next_step {
	const struct view *view;       // NULL for the default
	const char *option, *argument; // may be NULL
};

struct finding {
	const char *kind;
	uint64_t bytes;
	const char *subject, *explanation;
	struct next_step next;
	const struct branch *branch;
};

void finder_add(struct finder *finder, struct finding finding);

static inline bool is_notable(uint64_t bytes, uint64_t least, uint64_t whole, unsigned percent)
{
	return bytes >= least && bytes >= whole / 100 * percent;
}

static inline struct next_step tree_of_root(const char *root)
{
	return (struct next_step){&tree_view, "--root", root};
}

static inline bool finder_is_shared(const struct finder *finder, const struct branch *branch)
{
	return finder->analysis->holdings.list.items[branch->holding].root.kind == ROOT_SHARED;
}

// paths.c

/** Appends the path to a branch. A long one has ... for its middle. */
void finder_name_branch(const struct finder *finder, const struct branch *branch, struct text *ret);

// owners.c: what the ownership of objects shows.
struct error *find_growth(struct finder *finder);
void find_piles(struct finder *finder);
struct error *find_leaks(struct finder *finder);
void find_mappings(struct finder *finder);

// resident.c: memory that is in no live object.
void find_free_memory(struct finder *finder);
struct error *find_other_memory(struct finder *finder);

// advice.c: what would make the answer better. Advice has no bytes of its own, so it comes last.
void advise_on_problems(struct finder *finder);
void advise_on_types(struct finder *finder);
struct error *advise_on_debug_information(struct finder *finder);
