// Inference has four steps, and a folder for each:
//   facts/       record what is known of a block: its size, its pointers, that a `T *` points at this offset;
//   candidates/  list what it could be;
//   weighing/    scores each candidate, by the one table in weights.def;
//   writing/     judges groups of like blocks in rounds, labels them, and follows their pointers to further facts.
//
// This file feeds them, from the most trusted evidence to the least: walkers and hints; globals and thread-locals;
// local variables, which may be stale; and for what none of those reaches, vtables, allocation sites and mere
// contents.
#include "typing/writing/follow.h"

enum { UNREACHED_AT_ONCE = 1 << 16 };

struct typer {
	struct typing *typing;
	struct fact_store facts;
	struct vtables vtables;
	struct methods methods;
	struct catalog catalog;
	struct habits habits;
	struct ranker ranker;
	struct sources sources;
	struct writer writer;
	struct hinted hinted;
	struct groups groups;
	struct follower follower;
};

/** Keys for sources_origin(), beside those of roots, which are their nodes. */
enum origin_key { ORIGIN_RUNTIME = 1, ORIGIN_VTABLE, ORIGIN_SITE, ORIGIN_UNREACHED, ORIGIN_FOREIGN };

static struct label runtime_label(const struct runtime_type *type)
{
	struct label label = {.type = NULL,
	                      .form = FORM_RUNTIME,
	                      .evidence = EVIDENCE_EXACT,
	                      .offset = 0,
	                      .name = type->name,
	                      .reason = "its runtime records its type",
	                      .is_certain = true};
	if (type->is_unknown) {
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
	typing->label_of = packed_new_in_full(typing->graph->object_count, typing->labels.count);
	for (uint32_t object = 0; notes->type_of && object < typing->graph->object_count; object++)
		packed_set(&typing->label_of, object, notes->type_of[object]);
}

static void typer_begin(struct typer *typer, struct typing *typing)
{
	*typer = (struct typer){
		.typing = typing,
		.vtables.values = typing->values,
		.methods.graph = typing->graph,
		.habits = {.catalog = &typer->catalog, .typing = typing},
		.ranker.weigher = {.catalog = &typer->catalog,
	                           .facts = &typer->facts,
	                           .typing = typing,
	                           .habits = &typer->habits,
	                           .methods = &typer->methods},
		.writer = {.typing = typing, .weigher = &typer->ranker.weigher},
		.groups = {.writer = &typer->writer,
	                   .ranker = &typer->ranker,
	                   .sources = &typer->sources,
	                   .facts = &typer->facts},
		.follower = {.groups = &typer->groups,
	                     .vtables = &typer->vtables,
	                     .visitor = {.sources = &typer->sources,
	                                 .writer = &typer->writer,
	                                 .hinted = &typer->hinted},
	                     .containers.visitor = &typer->follower.visitor,
	                     .bulk = {.groups = &typer->groups,
	                              .container_holders = &typer->follower.containers.holders}},
	};
	fact_store_init(&typer->facts, typing->graph);
	catalog_begin(&typer->catalog, typing->values);
	sources_init(&typer->sources, &typer->catalog);
	groups_init(&typer->groups);
	hinted_begin(&typer->hinted, &typer->writer);
}

static void typer_end(struct typer *typer)
{
	rounds_explain_rest(&typer->groups);
	hinted_end(&typer->hinted);
	writer_finish(&typer->writer);
	follower_free(&typer->follower);
	groups_free(&typer->groups);
	sources_free(&typer->sources);
	ranker_free(&typer->ranker);
	habits_free(&typer->habits);
	catalog_end(&typer->catalog);
	vtables_free(&typer->vtables);
	methods_free(&typer->methods);
	fact_store_free(&typer->facts);
}

static void run_rounds(struct typer *typer, enum round last)
{
	do
		follow_all(&typer->follower);
	while (rounds_judge_next(&typer->groups, last) ||
	       (last == ROUND_LAST && writer_take_up_spare_work(&typer->writer)));
}

static uint32_t origin(struct typer *typer, enum origin_key key, uint32_t detail)
{
	struct circumstances circumstances = {.is_unreached = key >= ORIGIN_UNREACHED,
	                                      .is_foreign = key == ORIGIN_FOREIGN};
	return sources_origin(&typer->sources, (uint64_t)key << 32 | detail, &circumstances);
}

// Work is done last first, so the roots are taken backwards.
static void add_roots(struct typer *typer, enum rank rank)
{
	const struct graph *graph = typer->typing->graph;
	for (uint32_t node = graph->node_count; node-- > graph->object_count;) {
		struct value_run values[2];
		if (graph_root(graph, node)->rank != rank || !typing_whole_values(typer->typing, node, values))
			continue;
		const struct module *module = graph_root_module(graph, node);
		struct circumstances circumstances = {.is_system = rank == RANK_GLOBAL && module &&
		                                                   module_is_system(module)};
		struct route route = {.source = sources_origin(&typer->sources, node, &circumstances),
		                      .root = node};
		vector_push(&typer->writer.work,
		            (struct work){.run = values[0], .route = route, .is_unsure = rank != RANK_GLOBAL});
	}
}

static void follow_runtime_parts(struct typer *typer)
{
	const struct graph *graph = typer->typing->graph;
	const struct notes *notes = &graph->heaps->notes;
	for (uint32_t object = 0; notes->type_of && object < graph->object_count; object++) {
		for (const struct type_part *part = notes->types.items[notes->type_of[object]].parts;
		     part && graph_has_pointers(graph, object); part = part->next) {
			struct value_run run = {.node = object,
			                        .link = LINK_PLAIN,
			                        .offset = part->offset,
			                        .count = 1,
			                        .type = part->type};
			struct route route = {.source = origin(typer, ORIGIN_RUNTIME, notes->type_of[object]),
			                      .root = NO_NODE};
			vector_push(&typer->typing->parts, run);
			writer_follow_run(&typer->writer, &run, route, true);
		}
		follow_all(&typer->follower);
	}
}

static bool is_untouched(const struct typer *typer, uint32_t object)
{
	return !typing_label_id(typer->typing, object) && !groups_has_met(&typer->groups, object);
}

static void sweep_vtables(struct typer *typer)
{
	const struct graph *graph = typer->typing->graph;
	struct route route = {.source = origin(typer, ORIGIN_VTABLE, 0), .root = NO_NODE};
	bitmap_each(object, graph->begins_in_module, graph->object_count) {
		if (is_untouched(typer, object) && follow_vtable(&typer->follower, object, 0, route))
			follow_all(&typer->follower);
	}
}

static uint64_t site_key(const struct graph *graph, uint32_t object)
{
	return (uint64_t)graph->heaps->notes.site_of[object] << 32 | (uint32_t)block_span(graph->objects, object);
}

// If all typed blocks of one size from one place in the code agree, the untyped ones are taken to be the same.
static void sweep_sites(struct typer *typer)
{
	const uint64_t mixed = UINT64_MAX;
	struct typing *typing = typer->typing;
	const struct graph *graph = typing->graph;
	const uint32_t *site_of = graph->heaps->notes.site_of;
	AUTO_MAP labels = {0};
	for (uint32_t object = 0; site_of && object < graph->object_count; object++) {
		uint64_t key = site_key(graph, object), known = map_get(&labels, key);
		const struct label *label = typing_label(typing, object);
		if (!site_of[object] || !label->type || known == mixed)
			continue;
		bool agrees = !known || typing->labels.items[known].name == label->name;
		map_put(&labels, key,
		        agrees && label->form != FORM_STORAGE ? typing_label_id(typing, object) : mixed);
	}
	for (uint32_t object = 0; site_of && object < graph->object_count; object++) {
		uint64_t known = map_get(&labels, site_key(graph, object));
		if (!known || known == mixed || typing_label_id(typing, object))
			continue;
		const struct label *like = &typing->labels.items[known];
		struct label label = {.type = like->type,
		                      .form = like->form,
		                      .evidence = EVIDENCE_INFERRED,
		                      .offset = like->offset,
		                      .name = like->name,
		                      .reason = "the other blocks from the same place in the code have that type"};
		struct sample sample;
		sample_open(graph, object, &sample);
		if (!weigh_members(&typer->ranker.weigher, label.type, &sample, label.offset, sample.least)
		             .impossible)
			writer_label(&typer->writer, object, typing_intern_label(typing, label),
			             (struct route){.source = origin(typer, ORIGIN_SITE, site_of[object]),
			                            .root = NO_NODE});
	}
}

// In a stripped program a class, a pool or a library's struct on the way makes the rest no better known.
static bool passes_on_foreign(const struct typing *typing, uint32_t object)
{
	return !typing_label_id(typing, object) ||
	       (typing->graph->heaps->program->is_stripped && (typing_label(typing, object)->form != FORM_RUNTIME ||
	                                                       heaps_heap_of(typing->graph->heaps, object)->pools));
}

static bool is_handle(const struct label *label)
{
	return label->type && label->type->kind == TYPE_OPAQUE;
}

// What a module, a global or a handle without DWARF holds is most likely of a type that we have never seen.
static uint64_t *find_foreign(const struct typing *typing)
{
	const struct graph *graph = typing->graph;
	uint64_t *is_foreign = bitmap_new(graph->object_count);
	u32_vector stack = {0};
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct module *module = graph_root_module(graph, node);
		const struct root *root = graph_root(graph, node);
		if (module ? !module->dwarf || (!root->type && root->rank == RANK_GLOBAL)
		           : graph->heaps->program->is_stripped && root->rank == RANK_RAW)
			vector_push(&stack, node);
	}
	bool has_handles = false;
	vector_each(label, &typing->labels)
		has_handles |= is_handle(label);
	for (uint32_t object = 0; has_handles && object < graph->object_count; object++)
		if (is_handle(typing_label(typing, object)))
			vector_push(&stack, object);
	while (stack.count) {
		uint32_t node = vector_pop(&stack);
		pointers_each(pointer, graph, node)
			if (passes_on_foreign(typing, pointer->target) && bitmap_claim(is_foreign, pointer->target))
				vector_push(&stack, pointer->target);
	}
	vector_free(&stack);
	return is_foreign;
}

static void sweep_contents(struct typer *typer)
{
	const struct graph *graph = typer->typing->graph;
	AUTO_FREE uint64_t *is_foreign = find_foreign(typer->typing);
	uint32_t sources[] = {origin(typer, ORIGIN_UNREACHED, 0), origin(typer, ORIGIN_FOREIGN, 0)};
	AUTO_FREE struct unreached *blocks = NEW_ARRAY(struct unreached, UNREACHED_AT_ONCE);
	size_t count = 0;
	for (size_t object = 0; (object = packed_find(&typer->typing->label_of, object, 0)) < graph->object_count;
	     object++) {
		if (groups_has_met(&typer->groups, object) || heaps_is_mapping(graph->heaps, object))
			continue;
		blocks[count++] =
			(struct unreached){.object = object, .source = sources[bitmap_get(is_foreign, object)]};
		if (count == UNREACHED_AT_ONCE) {
			groups_add_unreached(&typer->groups, blocks, count);
			count = 0;
		}
	}
	groups_add_unreached(&typer->groups, blocks, count);
}

static void infer(struct typer *typer)
{
	add_roots(typer, RANK_GLOBAL);
	run_rounds(typer, ROUND_DECLARED);
	follow_runtime_parts(typer);
	add_roots(typer, RANK_LOCAL);
	run_rounds(typer, ROUND_DECLARED);
	journal_phase(typer->typing->types->program->journal, "inferring types");
	run_rounds(typer, ROUND_LAST);
	void (*const sweeps[])(struct typer *) = {sweep_vtables, sweep_sites, sweep_contents};
	for (size_t i = 0; i < LENGTH(sweeps); i++) {
		sweeps[i](typer);
		run_rounds(typer, ROUND_LAST);
		rounds_retry(&typer->groups);
		run_rounds(typer, ROUND_LAST);
	}
}

struct typing *typing_decide(struct graph *graph, const struct hints *hints)
{
	struct typing *typing = NEW(struct typing);
	*typing = (struct typing){.graph = graph, .types = &graph->heaps->program->types};
	vector_push(&typing->labels, (struct label){0});
	take_runtime_types(typing);
	typing->values = values_create(graph, hints);

	struct typer typer;
	typer_begin(&typer, typing);
	infer(&typer);
	typer_end(&typer);
	values_report(typing->values);
	return typing;
}

void typing_destroy(struct typing *typing)
{
	if (!typing)
		return;
	values_destroy(typing->values);
	vector_free(&typing->parts);
	vector_free(&typing->labels);
	vector_free(&typing->partly_used);
	map_free(&typing->label_ids);
	map_free(&typing->field_names);
	pool_free(&typing->pool);
	packed_free(&typing->label_of);
	free(typing);
}
