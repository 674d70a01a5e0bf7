#include "views/query.h"

#include "base/bitmap.h"
#include "base/pattern.h"
#include "base/text.h"

// A name in only one of two snapshots is a name in both, and no expression. So the other's names follow our own.
static struct error *match_classes(const struct query *query, uint64_t **ret)
{
	name_vector names = {0}, compilers_names = {0};
	const struct analysis *both[] = {query->analysis, query->baseline};
	for (size_t i = 0; i < LENGTH(both) && both[i]; i++) {
		vector_each(class, &both[i]->classes.list) {
			const struct type *type = class->label ? class->label->type : NULL;
			vector_push(&names, class->name ? class->name : "");
			vector_push(&compilers_names,
			            type ? values_compilers_name(both[i]->typing->values, type) : NULL);
		}
	}
	struct error *error = pattern_match_either("--type", query->type, &names, &compilers_names, ret);
	vector_free(&names);
	vector_free(&compilers_names);
	if (!error)
		bitmap_clear(*ret, ROOT_CLASS);
	return error;
}

static struct error *match_retainers(const struct query *query, uint64_t **ret)
{
	name_vector names = {0}, group_names = {0};
	const struct analysis *both[] = {query->analysis, query->baseline};
	for (size_t i = 0; i < LENGTH(both) && both[i]; i++) {
		vector_each(retainer, &both[i]->retainers.list) {
			vector_push(&names, retainer->root.name);
			vector_push(&group_names, retainer->root.group_name);
		}
	}
	struct error *error = pattern_match_either("--root", query->root, &names, &group_names, ret);
	vector_free(&names);
	vector_free(&group_names);
	return error;
}

/**
 * Whether --root is the path of a structure in either snapshot. Then sets *ret to a bitmap of our structures in it.
 */
static bool match_path(const struct query *query, uint64_t **ret)
{
	vector_each(retainer, &query->analysis->retainers.list)
		if (equal(retainer->root.name, query->root))
			return false;
	*ret = analysis_structures_named(query->analysis, query->root);
	AUTO_FREE uint64_t *earlier = !*ret && query->baseline && query->baseline->ownership
	                                      ? analysis_structures_named(query->baseline, query->root)
	                                      : NULL;
	if (earlier)
		*ret = bitmap_new(analysis_structures(query->analysis)->list.count);
	return *ret;
}

static bool contains(const struct query *query, uint32_t place)
{
	const struct ownership *ownership = query->analysis->ownership;
	return ownership_is_object(ownership, place) &&
	       object_contains(ownership->graph, ownership->nodes[place], query->containing);
}

struct error *query_select(const struct query *query, uint64_t **ret)
{
	const struct analysis *analysis = query->analysis;
	AUTO_FREE uint64_t *classes = NULL, *retainers = NULL, *structures = NULL;
	*ret = NULL;
	if (query->type)
		TRY(match_classes(query, &classes));
	if (query->root && !match_path(query, &structures))
		TRY(match_retainers(query, &retainers));
	if (!query_has_filter(query))
		return NULL;
	AUTO_FREE uint32_t *retainer_of = retainers ? retainers_by_place(&analysis->retainers) : NULL;
	*ret = bitmap_new(analysis->ownership->count);
	for (uint32_t place = 1; place < analysis->ownership->count; place++)
		if ((!classes || bitmap_get(classes, class_id_at(&analysis->classes, place))) &&
		    (!retainers || bitmap_get(retainers, retainer_of[place])) &&
		    (!structures || bitmap_get(structures, analysis->structures->of_place[place])) &&
		    (!query->containing || contains(query, place)))
			bitmap_set(*ret, place);
	return NULL;
}

struct error *query_select_retained(const struct query *query, uint64_t **ret)
{
	TRY(query_select(query, ret));
	const struct ownership *ownership = query->analysis->ownership;
	for (uint32_t place = 1; *ret && place < ownership->count; place++)
		if (bitmap_get(*ret, ownership->dominators[place]))
			bitmap_set(*ret, place);
	return NULL;
}

struct error *query_root_totals(const struct query *query, struct total **ret)
{
	const struct retainers *retainers = &query->analysis->retainers;
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select_retained(query, &selected));
	*ret = retainers_totals(retainers, selected);
	(*ret)[retainers->garbage] = (*ret)[retainers->leaks] = (*ret)[retainers->unknown] = (struct total){0};
	return NULL;
}

struct error *query_node(const struct query *query, uint32_t *ret)
{
	if (query->node) {
		*ret = query->node - 1;
		return NULL;
	}
	if (!query->address)
		return error_new("this view is about one object; name it with --address");
	return analysis_find(query->analysis, query->address, ret);
}

const char *query_pointer_name(const struct query *query, uint32_t holder, const struct pointer *pointer)
{
	const struct graph *graph = query->analysis->graph;
	struct heap *author = graph_runtime_type(graph, holder)->author;
	const char *name = author && author->walker->name_element && !query->hides_values
	                           ? author->walker->name_element(author, holder, pointer_offset(graph, pointer))
	                           : NULL;
	return name ? name : typing_field_place(query->analysis->typing, holder, pointer);
}

void query_warnings(const struct query *query, struct pool *pool, name_vector *ret)
{
	if (query->baseline)
		vector_each(warning, &query->baseline->journal->warnings)
			vector_push(ret, pool_format(pool, "baseline: %s", *warning));
	vector_each(warning, &query->analysis->journal->warnings)
		vector_push(ret, *warning);
}
