// A pointer to one element of an array does not own the array, but to C the first element and the whole look alike.
// Where a global points at the start of an array of structs, we take the array to be the global's, and a struct
// that points into it to mean an element. A struct that also keeps the array's count means the whole, and shares
// it.
#include "base/bitmap.h"
#include "links/declared.h"

/** A count is looked for so many bytes before and after the pointer. */
enum { NEIGHBOURHOOD = 24 };

/** A bitmap of those arrays; NULL if there are none. */
static uint64_t *find_global_arrays(const struct typing *typing)
{
	const struct graph *graph = typing->graph;
	uint64_t *arrays = NULL;
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		if (graph_root(graph, node)->kind != ROOT_GLOBAL || !graph_root(graph, node)->type)
			continue;
		pointers_each(pointer, graph, node) {
			const struct label *label = typing_label(typing, pointer->target);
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

static bool keeps_count(const struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	const struct label *label = typing_label(typing, pointer->target);
	const struct graph *graph = typing->graph;
	if (pointer_depth(graph, holder, pointer) != label->offset)
		return false;
	uint64_t offset = pointer_offset(graph, pointer),
		 least = heaps_smallest_request(graph->heaps, pointer->target);
	for (uint64_t at = offset - min_u64(offset, NEIGHBOURHOOD); at <= offset + NEIGHBOURHOOD;
	     at += sizeof(uint32_t)) {
		uint64_t count = graph_number(graph, holder, at, sizeof(uint32_t)),
			 end = label->offset + count * label->type->size;
		if (count >= 2 && end >= least && end <= graph_span(graph, pointer->target))
			return true;
	}
	return false;
}

void links_lend_elements(struct typing *typing)
{
	AUTO_FREE uint64_t *arrays = find_global_arrays(typing);
	for (uint32_t holder = 0; arrays && holder < typing->graph->object_count; holder++) {
		enum form form = typing_label(typing, holder)->form;
		pointers_each(pointer, typing->graph, holder)
			if ((form == FORM_ONE || form == FORM_TAILED) && pointer->link == LINK_PLAIN &&
			    bitmap_get(arrays, pointer->target) && !keeps_count(typing, holder, pointer))
				pointer->link = LINK_BORROWED;
	}
}
