// One snapshot, taken through the stages as far as a question needs, and the groupings that the views share.
#pragma once

#include "analysis/classes.h"
#include "analysis/retainers.h"
#include "analysis/totals.h"
#include "analysis/tree.h"
#include "analysis/usage.h"
#include "pools/referred.h"
#include "structures/structures.h"

/** All of it must outlive the analysis. */
struct settings {
	struct search_paths paths;
	const struct heap_walker *const *walkers; // ends with NULL
	const struct hints *hints;                // may be NULL
	bool hides_values;
	name_vector ignored_roots; // patterns
};

struct analysis {
	const struct settings *settings;
	struct journal *journal;
	struct snapshot *snapshot;
	struct program *program;
	struct heaps *heaps; // analysis_complete() may replace them

	// NULL or empty until analysis_complete().
	struct graph *graph;
	struct typing *typing;
	struct late_pools *late; // NULL too if nothing was found late
	struct referrals referrals;
	struct object_groups grouping;
	struct ownership *ownership;
	struct retainers retainers;
	struct classes classes;

	// Made on first use: see the functions below.
	struct tree *tree;
	struct structures *structures;
	struct usage *usage;
	struct totals totals;
	bool has_totals;
};

/** Finds modules and objects. Takes the snapshot over, even if it fails. On success the caller owns *ret. */
struct error *analysis_open(struct snapshot *snapshot, const struct settings *settings, struct journal *journal,
                            struct analysis **ret);
/** Finds roots, types and ownership, unless that is done. */
struct error *analysis_complete(struct analysis *analysis);
void analysis_destroy(struct analysis *analysis);

const struct usage *analysis_usage(struct analysis *analysis);

// The rest needs a complete analysis.

const struct totals *analysis_totals(struct analysis *analysis);

/** The dominator tree, merged. */
const struct tree *analysis_tree(struct analysis *analysis);

struct structures *analysis_structures(struct analysis *analysis);

/** As structures_named(), but quick for a text that begins with no root's name. */
uint64_t *analysis_structures_named(struct analysis *analysis, const char *path);

/** The type's name for an object or a root; NULL for a root that has none. */
const char *analysis_type_name(struct analysis *analysis, uint32_t node);

/** The pointer by which the program knows an object; a root's address, or 0. */
uint64_t analysis_address(const struct analysis *analysis, uint32_t node);

/** The object that holds the address, or the largest that the variable or the path of that name holds. */
struct error *analysis_find(struct analysis *analysis, const char *address_or_name, uint32_t *ret);
