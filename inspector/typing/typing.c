#include "typing/typing.h"

struct typing *typing_decide(struct graph *graph, const struct hints *hints)
{
	struct typing *typing = NEW(struct typing);
	*typing = (struct typing){graph, &graph->heaps->program->types, NEW_ARRAY(uint32_t, graph->object_count)};
	vector_push(&typing->labels, (struct label){0});
	const struct notes *notes = &graph->heaps->notes;
	for (size_t i = 1; i < notes->types.count; i++)
		vector_push(&typing->labels,
		            (struct label){NULL, FORM_RUNTIME, EVIDENCE_EXACT, 0, notes->types.items[i].name,
		                           "its runtime records its type"});
	if (notes->type_of)
		memcpy(typing->label_of, notes->type_of, graph->object_count * sizeof *typing->label_of);
	return typing;
}

void typing_destroy(struct typing *typing)
{
	if (!typing)
		return;
	free(typing->label_of);
	vector_free(&typing->labels);
	pool_free(&typing->pool);
	free(typing);
}

const char *evidence_name(enum evidence evidence)
{
	static const char *const names[] = {"none", "inferred", "declared", "exact", "hint"};
	return names[evidence];
}

struct range typing_used_part(const struct typing *typing, uint32_t object)
{
	return (struct range){0, graph_span(typing->graph, object)};
}

static struct heap *author_of(const struct typing *typing, uint32_t node)
{
	const struct notes *notes = &typing->graph->heaps->notes;
	return node < typing->graph->object_count && notes->type_of && notes->type_of[node]
	               ? notes->types.items[notes->type_of[node]].author
	               : NULL;
}

const char *typing_field_name(struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	if (graph_root(typing->graph, holder))
		return pointer->is_precise ? typing->graph->heaps->notes.via_names.items[pointer->slot] : "";
	struct heap *author = author_of(typing, holder);
	const char *name =
		author && author->walker->name_reference
			? author->walker->name_reference(author, holder, pointer_offset(typing->graph, pointer))
			: NULL;
	return pool_intern(&typing->pool, name ? name : "[]");
}

const char *typing_field_place(struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	return typing_field_name(typing, holder, pointer);
}

const char *typing_field_declaration(struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	return NULL;
}

void typing_describe(struct typing *typing, uint32_t node, struct pool *pool, field_vector *ret)
{
	struct heap *author = author_of(typing, node);
	if (author && author->walker->describe)
		author->walker->describe(author, node, pool, ret);
}

uint64_t type_padding(struct type_table *types, struct type *type)
{
	return 0;
}
