// The order of the evidence, from the most trusted to the least:
//   1. what walkers and hints say;
//   2. declared pointers from globals and thread-locals, through containers, with vtables refining what they reach;
//   3. the same from local variables, which may be stale;
//   4. inference for what those pointers reach but do not explain;
//   5. vtables, allocation sites and at last mere contents, for what nothing typed points at.
// Each new type is followed at once, so later steps see all that earlier ones revealed.
#include "links/declared.h"
#include "typing/bulk.h"
#include "typing/hinted.h"
#include "typing/inference.h"
#include "typing/match.h"

static struct label runtime_label(const struct runtime_type *type)
{
	struct label label = {NULL, FORM_RUNTIME, EVIDENCE_EXACT, 0, type->name, "its runtime records its type",
	                      true};
	if (type->name[0] == '?') {
		label.evidence = EVIDENCE_NONE;
		label.reason = "no declaration reaches it";
	} else if (type->is_inferred) {
		label.evidence = EVIDENCE_INFERRED;
		label.reason = "it, or what holds it, has the shape of that type and of no other";
	} else if (type->is_declared) {
		label.evidence = EVIDENCE_DECLARED;
		label.reason = "a variable or field of that type holds it";
	}
	return label;
}

// A runtime's type keeps its number as a label.
static void take_runtime_types(struct typing *typing)
{
	const struct notes *notes = &typing->graph->heaps->notes;
	for (size_t i = 1; i < notes->types.count; i++)
		vector_push(&typing->labels, runtime_label(&notes->types.items[i]));
	if (notes->type_of)
		memcpy(typing->label_of, notes->type_of, typing->graph->object_count * sizeof *typing->label_of);
}

static void follow_roots(struct typer *typer, enum rank rank)
{
	const struct graph *graph = typer->graph;
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct root *root = graph_root(graph, node);
		if (root->rank != rank || !root->type)
			continue;
		struct route route = {node, (uint32_t)hash_bytes(root->name, strlen(root->name)) << 3};
		struct value_run values[2];
		if (typing_whole_values(typer->typing, node, values))
			typer_add_work(typer,
			               (struct work){node, route, values->count, .is_unsure = rank != RANK_GLOBAL,
			                             .type = values->type});
	}
	typer_propagate(typer);
}

static void follow_runtime_parts(struct typer *typer)
{
	const struct notes *notes = &typer->graph->heaps->notes;
	for (uint32_t object = 0; notes->type_of && object < typer->graph->object_count; object++)
		for (const struct type_part *part = notes->types.items[notes->type_of[object]].parts; part;
		     part = part->next)
			typer_add_part(
				typer,
				(struct work){object, {NO_NODE}, 1, .offset = part->offset, .type = part->type});
	typer_propagate(typer);
}

static void sweep_vtables(struct typer *typer)
{
	bitmap_each(object, typer->graph->begins_in_module, typer->graph->object_count) {
		if (!typing_label(typer->typing, object)->form) {
			typer_place_by_vtable(typer, object, (struct route){NO_NODE});
			typer_propagate(typer);
		}
	}
}

static uint64_t site_key(const struct graph *graph, uint32_t object)
{
	return (uint64_t)graph->heaps->notes.site_of[object] << 32 | graph->objects->sizes[object];
}

// If all typed blocks of one size from one place in the code agree, the untyped ones are taken to be the same.
static void sweep_sites(struct typer *typer)
{
	const uint64_t mixed = UINT64_MAX;
	const struct graph *graph = typer->graph;
	const uint32_t *site_of = graph->heaps->notes.site_of;
	struct typing *typing = typer->typing;
	AUTO_MAP labels = {0};
	for (uint32_t object = 0; site_of && object < graph->object_count; object++) {
		uint64_t key = site_key(graph, object), known = map_get(&labels, key);
		const struct label *label = typing_label(typing, object);
		if (!site_of[object] || !label_is_whole(label) || !label->type || known == mixed)
			continue;
		bool agrees = !known || typing->labels.items[known].name == label->name;
		map_put(&labels, key, agrees && label->form != FORM_STORAGE ? typing->label_of[object] : mixed);
	}
	for (uint32_t object = 0; site_of && object < graph->object_count; object++) {
		uint64_t known = map_get(&labels, site_key(graph, object));
		if (!known || known == mixed || typer_is_typed(typer, object))
			continue;
		struct label label = typing->labels.items[known];
		label.evidence = EVIDENCE_INFERRED;
		label.reason = "the other blocks from the same place in the code have that type";
		label.is_certain = false;
		if (!match_one(typer, label.type, object, label.offset).contradictions)
			typer_label(typer, object, label, (struct route){NO_NODE});
	}
}

static void typer_free(struct typer *typer)
{
	vector_free(&typer->work);
	vector_free(&typer->later);
	bulk_destroy(typer->bulk);
	map_free(&typer->followed_parts);
	free(typer->rule_uses);
	map_free(&typer->disproved);
	map_free(&typer->vtables);
	map_free(&typer->candidates);
	map_free(&typer->wider);
	pool_free(&typer->pool);
}

struct typing *typing_decide(struct graph *graph, const struct hints *hints)
{
	struct typing *typing = NEW(struct typing);
	*typing = (struct typing){graph, &graph->heaps->program->types,
	                          NEW_FULL_ARRAY(uint32_t, graph->object_count)};
	vector_push(&typing->labels, (struct label){0});
	take_runtime_types(typing);
	typing->values = values_create(graph, hints);

	AUTO(typer_free) struct typer typer = {typing, graph, typing->types, graph->heaps->program};
	inference_begin(&typer);
	typer_survey_prefixes(&typer);
	hinted_label_objects(&typer);
	follow_roots(&typer, RANK_GLOBAL);
	follow_runtime_parts(&typer);
	follow_roots(&typer, RANK_LOCAL);
	journal_phase(typer.program->journal, "inferring types");
	inference_run(&typer);
	sweep_vtables(&typer);
	sweep_sites(&typer);
	inference_run(&typer);
	inference_sweep(&typer);
	inference_end(&typer);
	hinted_report(&typer);
	values_report(typing->values);
	typing_sort_partly_used(typing);
	links_declare(typing);
	return typing;
}

void typing_destroy(struct typing *typing)
{
	if (!typing)
		return;
	values_destroy(typing->values);
	vector_free(&typing->step_notes);
	vector_free(&typing->type_notes);
	vector_free(&typing->parts);
	vector_free(&typing->labels);
	vector_free(&typing->partly_used);
	map_free(&typing->label_ids);
	map_free(&typing->field_names);
	pool_free(&typing->pool);
	free(typing->label_of);
	free(typing);
}
