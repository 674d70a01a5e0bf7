#include "analysis/analysis.h"

#include "analysis/damage.h"
#include "base/bitmap.h"
#include "base/pattern.h"
#include "base/text.h"
#include "links/declared.h"
#include "links/leftovers.h"
#include "links/links.h"
#include "pools/find.h"
#include "pools/settle.h"

#include <ctype.h>
#include <errno.h>
#include <malloc.h>

struct error *analysis_open(struct snapshot *snapshot, const struct settings *settings, struct journal *journal,
                            struct analysis **ret)
{
	struct analysis *analysis = NEW(struct analysis);
	*analysis = (struct analysis){.settings = settings, .journal = journal, .snapshot = snapshot};
	journal->hides_values = settings->hides_values;
	struct error *error = program_open(snapshot, &settings->paths, journal, &analysis->program);
	if (!error) {
		journal_phase(journal, "walking the heaps");
		error = heaps_walk(analysis->program, settings->walkers, &analysis->heaps);
	}
	journal_phase(journal, NULL);
	if (error)
		analysis_destroy(analysis);
	else
		*ret = analysis;
	return error;
}

static struct error *find_ignored_roots(const struct analysis *analysis, uint64_t *ret)
{
	name_vector names = {0}, group_names = {0};
	vector_each(root, &analysis->graph->roots) {
		vector_push(&names, root->name);
		vector_push(&group_names, root->group_name);
	}
	struct error *error = NULL;
	vector_each(pattern, &analysis->settings->ignored_roots) {
		AUTO_FREE uint64_t *matches = NULL;
		error = pattern_match_either("--ignore-root", *pattern, &names, &group_names, &matches);
		if (error)
			break;
		bitmap_each(root, matches, names.count)
			bitmap_set(ret, root);
		if (bitmap_next(matches, names.count, 0) == names.count)
			journal_warn(analysis->journal,
			             "--ignore-root '%s' matches no root; --view roots lists them", *pattern);
	}
	vector_free(&names);
	vector_free(&group_names);
	return error;
}

static struct error *find_pointers_and_types(struct analysis *analysis)
{
	TRY(graph_scan(analysis->heaps, &analysis->graph));
	journal_phase(analysis->journal, "finding types");
	analysis->typing = typing_decide(analysis->graph, analysis->settings->hints);
	links_declare(analysis->typing);
	return NULL;
}

// The values in pools become objects, which gives all objects new indexes. So what was made of the old ones goes.
static struct error *look_inside_pools(struct analysis *analysis)
{
	journal_phase(analysis->journal, "looking inside pools");
	analysis->late = pools_find(analysis->typing, analysis->settings->hints);
	if (!analysis->late)
		return NULL;
	usage_destroy(analysis->usage);
	typing_destroy(analysis->typing);
	graph_destroy(analysis->graph);
	heaps_destroy(analysis->heaps);
	analysis->usage = NULL;
	analysis->typing = NULL;
	analysis->graph = NULL;
	analysis->heaps = NULL;
	TRY(heaps_walk_again(analysis->program, analysis->settings->walkers, analysis->late, &analysis->heaps));
	return find_pointers_and_types(analysis);
}

struct error *analysis_complete(struct analysis *analysis)
{
	if (analysis->ownership)
		return NULL;
	TRY(find_pointers_and_types(analysis));
	TRY(look_inside_pools(analysis));
	AUTO_FREE uint64_t *ignored = bitmap_new(analysis->graph->roots.count);
	TRY(find_ignored_roots(analysis, ignored));
	journal_phase(analysis->journal, "finding owners");
	links_doubt_leftovers(analysis->typing);
	pools_settle(analysis->typing, &analysis->referrals);
	object_groups_find(&analysis->grouping, analysis->typing);
	AUTO_FREE uint64_t *may_be_shared = links_decide(&analysis->grouping);
	malloc_trim(0); // the tables are about to be at their largest
	analysis->ownership = ownership_decide(analysis->graph, may_be_shared, ignored);
	journal_phase(analysis->journal, "grouping");
	retainers_find(&analysis->retainers, analysis->ownership, &analysis->grouping);
	classes_find(&analysis->classes, analysis->typing, &analysis->retainers);
	damage_find(analysis);
	journal_phase(analysis->journal, NULL);
	return NULL;
}

void analysis_destroy(struct analysis *analysis)
{
	if (!analysis)
		return;
	usage_destroy(analysis->usage);
	tree_destroy(analysis->tree);
	structures_destroy(analysis->structures);
	classes_free(&analysis->classes);
	retainers_free(&analysis->retainers);
	ownership_destroy(analysis->ownership);
	object_groups_free(&analysis->grouping);
	referrals_free(&analysis->referrals);
	typing_destroy(analysis->typing);
	graph_destroy(analysis->graph);
	heaps_destroy(analysis->heaps);
	late_pools_destroy(analysis->late);
	if (analysis->program)
		program_destroy(analysis->program);
	snapshot_destroy(analysis->snapshot);
	free(analysis);
}

const struct usage *analysis_usage(struct analysis *analysis)
{
	if (!analysis->usage)
		analysis->usage = usage_measure(analysis->heaps);
	return analysis->usage;
}

const struct tree *analysis_tree(struct analysis *analysis)
{
	if (!analysis->tree)
		analysis->tree = tree_merge(&analysis->classes, TREE_OF_DOMINATORS);
	return analysis->tree;
}

struct structures *analysis_structures(struct analysis *analysis)
{
	if (!analysis->structures)
		analysis->structures =
			structures_find(analysis->ownership, &analysis->grouping, analysis->classes.describer);
	return analysis->structures;
}

uint64_t *analysis_structures_named(struct analysis *analysis, const char *path)
{
	bool may_be_path = *path == '('; // as the names of unreachable memory begin
	vector_each(root, &analysis->graph->roots)
		may_be_path |= starts_with(path, root->name);
	return may_be_path ? structures_named(analysis_structures(analysis), path) : NULL;
}

const char *analysis_type_name(struct analysis *analysis, uint32_t node)
{
	const struct root *root = graph_root(analysis->graph, node);
	return root ? root->type_name
	            : class_at(&analysis->classes, ownership_place(analysis->ownership, node))->name;
}

uint64_t analysis_address(const struct analysis *analysis, uint32_t node)
{
	const struct root *root = graph_root(analysis->graph, node);
	return root ? root->address : block_address(&analysis->heaps->objects, node);
}

static uint32_t first_target(const struct graph *graph, uint32_t root)
{
	pointers_each(pointer, graph, root)
		if (!link_is_weak(pointer->link))
			return pointer->target;
	return graph->pointers.items[graph->first[root]].target;
}

static bool find_by_path(struct analysis *analysis, const char *path, uint32_t *ret)
{
	AUTO_FREE uint64_t *named = analysis_structures_named(analysis, path);
	const struct structures *structures = analysis->structures;
	uint32_t id = named ? bitmap_next(named, structures->list.count, 0) : 0;
	if (!id || structure_at(structures, id)->kind != STRUCTURE_FIELD)
		return false;
	*ret = structure_node(structures, id);
	return true;
}

struct error *analysis_find(struct analysis *analysis, const char *address_or_name, uint32_t *ret)
{
	const struct graph *graph = analysis->graph;
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct root *root = graph_root(graph, node);
		if (equal(root->name, address_or_name) || equal(root->group_name, address_or_name)) {
			*ret = first_target(graph, node);
			return NULL;
		}
	}
	char *end;
	errno = 0;
	uint64_t address = strtoull(address_or_name, &end, 16);
	if (*end || errno || !isdigit((unsigned char)address_or_name[0]))
		return find_by_path(analysis, address_or_name, ret)
		               ? NULL
		               : error_new("'%s' is neither an address nor a variable that points into the heap; "
		                           "--view roots lists the variables",
		                           address_or_name);
	*ret = heaps_object_at(analysis->heaps, address);
	if (*ret == NO_OBJECT)
		return error_new("no allocated object holds %s; --view objects lists them", address_or_name);
	return NULL;
}
