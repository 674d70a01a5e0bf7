// The names of structures, and the structures of a name.
#include "base/bitmap.h"
#include "debuginfo/type_names.h"
#include "structures/steps.h"
#include "structures/structures.h"

static bool is_unnamed_step(const char *step)
{
	return step_is_offset(step) || equal(step, "[]");
}

// Where members have no names, what an object is says more than where its pointer was.
static const char *word_for_part(struct structures *structures, uint32_t id, const char *next_step)
{
	const struct structure *part = structure_at(structures, id);
	const struct label *label = group_label(structures->grouping, part->group);
	if (!label)
		return describe_label(structures->describer, structure_node(structures, id));
	const struct graph *graph = structures->ownership->graph;
	if (part->is_array || graph_runtime_type(graph, structure_node(structures, id))->is_builtin)
		return NULL;
	const struct structure *field = structure_at(structures, part->parent);
	bool has_holder = structure_at(structures, field->parent)->largest; // the head of a leak has none
	const struct root *root = has_holder ? graph_root(graph, structure_node(structures, field->parent)) : NULL;
	bool follows_offset = step_is_offset(field->name) || (root && root->rank == RANK_RAW);
	bool lacks_names = !label->type || !label->type->origin.entry;
	return follows_offset || (lacks_names && is_unnamed_step(next_step))
	               ? name_abridge(&structures->pool, label->type ? type_bare_name(label->type) : label->name)
	               : NULL;
}

// A control block is storage too, but it has one value and leads to no other.
static bool is_node_of_container(const struct structures *structures, uint32_t id)
{
	const struct structure *part = structure_at(structures, id);
	const struct label *label = group_label(structures->grouping, part->group);
	return label && label->is_storage && part->count > part->direct;
}

static const char *spell(struct structures *structures, uint32_t above, uint32_t id, const char *last_step,
                         const char *root)
{
	u32_vector chain = {0};
	for (; id > above; id = structure_at(structures, id)->parent)
		vector_push(&chain, id);
	struct path path = {.root = root};
	while (chain.count) {
		id = vector_pop(&chain);
		const struct structure *structure = structure_at(structures, id);
		const char *next_step =
			chain.count ? structure_at(structures, *vector_last(&chain))->name : last_step;
		if (structure->kind == STRUCTURE_FIELD) {
			path_add_step(&path, structure->name);
		} else if (next_step) {
			const char *word = word_for_part(structures, id, next_step);
			if (word)
				path_name_object(&path, &structures->pool, word);
			path.is_in_array |= structure->is_array || is_node_of_container(structures, id);
		}
	}
	vector_free(&chain);
	if (last_step)
		path_add_step(&path, last_step);
	return path_finish(&path, &structures->pool);
}

const char *structure_path(struct structures *structures, uint32_t id, const char *step)
{
	uint32_t root = structure_root(structures, id);
	return spell(structures, root, id, step, structure_at(structures, root)->name);
}

const char *structure_path_from(struct structures *structures, uint32_t above, uint32_t id)
{
	const char *path = spell(structures, above, id, NULL, "");
	return path + strspn(path, " >");
}

uint64_t *structures_named(struct structures *structures, const char *path)
{
	AUTO_FREE uint64_t *is_under_root = bitmap_new(structures->list.count);
	uint64_t *named = NULL;
	for (uint32_t id = 1; id < structures->list.count; id++) {
		const struct structure *structure = structure_at(structures, id);
		if (structure->parent ? !bitmap_get(is_under_root, structure->parent)
		                      : !starts_with(path, structure->name))
			continue;
		bitmap_set(is_under_root, id);
		if ((named && bitmap_get(named, structure->parent)) ||
		    (structure->kind != STRUCTURE_PART && equal(structure_path(structures, id, NULL), path))) {
			named = named ? named : bitmap_new(structures->list.count);
			bitmap_set(named, id);
		}
	}
	return named;
}
