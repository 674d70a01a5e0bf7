// A pointer to one element of an array does not own the array, but to C the first element and the whole look alike.
// Where a global points at the start of an array of structs, we take the array to be the global's, and a struct
// that points into it to mean an element. A struct that also keeps the array's count means the whole, and shares
// it.
#include "base/bitmap.h"
#include "typing/typer.h"

/** A bitmap of those arrays; NULL if there are none. */
static uint64_t *find_global_arrays(const struct typer *typer)
{
	const struct graph *graph = typer->graph;
	uint64_t *arrays = NULL;
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		if (graph_root(graph, node)->kind != ROOT_GLOBAL || !graph_root(graph, node)->type)
			continue;
		pointers_each(pointer, graph, node) {
			const struct label *label = typing_label(typer->typing, pointer->target);
			if (link_is_weak(pointer->link) || label->form != FORM_ARRAY || label->is_certain ||
			    label->type->kind != TYPE_STRUCT ||
			    pointer_depth(graph, node, pointer) != label->offset)
				continue;
			arrays = arrays ? arrays : bitmap_new(graph->object_count);
			bitmap_set(arrays, pointer->target);
		}
	}
	return arrays;
}

static bool keeps_count(const struct typer *typer, uint32_t holder, const struct pointer *pointer)
{
	const struct label *label = typing_label(typer->typing, pointer->target);
	struct fact fact = {pointer->target, label->offset, label->type, .visit = &(struct visit){.node = holder},
	                    .holder_offset = pointer_offset(typer->graph, pointer)};
	return pointer_depth(typer->graph, holder, pointer) == label->offset &&
	       typer_count_beside(typer, &fact, typer_room(typer, pointer->target, label->offset));
}

void typer_doubt_element_pointers(struct typer *typer)
{
	AUTO_FREE uint64_t *arrays = find_global_arrays(typer);
	for (uint32_t holder = 0; arrays && holder < typer->graph->object_count; holder++) {
		enum form form = typing_label(typer->typing, holder)->form;
		pointers_each(pointer, typer->graph, holder)
			if ((form == FORM_ONE || form == FORM_TAILED) && bitmap_get(arrays, pointer->target) &&
			    !keeps_count(typer, holder, pointer))
				pointer->link = LINK_BORROWED;
	}
}
