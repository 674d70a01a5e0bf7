// Most of a large heap hangs on a few fields whose targets are all alike. Those are followed in bulk.
#pragma once

#include "base/bitmap.h"
#include "typing/typer.h"

/** Fewer pointers than this are not worth sorting. */
enum { SMALLEST_BULK = 8192 };

/** Whether the unlabelled object, to whose start the step leads, is like the step's other targets. */
static inline bool step_finds_usual(const struct graph *graph, const struct step_notes *step, uint32_t target)
{
	if (!step->usual_label || bitmap_get(graph->begins_in_module, target))
		return false;
	return step->usual_size ? graph->objects->sizes[target] == step->usual_size
	                        : !graph_has_pointers(graph, target);
}

/** Whether a pointer of that type to the start of an object with that label tells nothing new. */
static inline bool label_explains(const struct label *label, const struct type *type)
{
	return label->form == FORM_RUNTIME ||
	       (label_is_whole(label) && (label->type == type || type->kind <= TYPE_OPAQUE));
}

/** Keeps the current step's pointer for the next round. It points at its target's start. */
void bulk_add(const struct visit *visit, const struct pointer *pointer);
/** Follows the waiting pointers, of which there are some. That leaves more of them, and work. */
void bulk_run_round(struct typer *typer);
void bulk_destroy(struct bulk *bulk);
