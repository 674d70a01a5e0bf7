// Groups for the objects that no typed pointer reaches, such as leaks. They share only their size and shape.
#include "base/bitmap.h"
#include "typing/groups.h"

// What a module without DWARF holds is most likely of a type that we have never seen.
static uint64_t *find_foreign(const struct typer *typer)
{
	const struct graph *graph = typer->graph;
	uint64_t *is_foreign = bitmap_new(graph->object_count);
	u32_vector stack = {0};
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct module *module = graph_root_module(graph, node);
		if (module && !module->dwarf)
			vector_push(&stack, node);
	}
	while (stack.count) {
		uint32_t node = vector_pop(&stack);
		pointers_each(pointer, graph, node)
			if (!typer_is_typed(typer, pointer->target) && bitmap_claim(is_foreign, pointer->target))
				vector_push(&stack, pointer->target);
	}
	vector_free(&stack);
	return is_foreign;
}

void inference_sweep(struct typer *typer)
{
	const struct graph *graph = typer->graph;
	AUTO_FREE uint64_t *is_foreign = find_foreign(typer);
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (typing_label(typer->typing, object)->form || heaps_is_mapping(graph->heaps, object))
			continue;
		struct room room = typer_room(typer, object, 0);
		uint64_t start = typer_usual_prefix(typer, object, &room);
		uint64_t key = hash_number(start << 56 ^ (2 * room.most + bitmap_get(is_foreign, object)));
		struct group *group = map_get_pointer(&typer->inference->by_key, key);
		if (!group) {
			struct question question = {start, room, typer->types->void_type,
			                            .needs_strong_proof = true,
			                            .looks_ahead = !bitmap_get(is_foreign, object)};
			group = group_add(
				typer,
				&(struct group){
					key, question, group_field(typer, key), {NO_NODE}, .is_split = true});
		}
		group_add_member(typer, group, object);
	}
	inference_run(typer);
}
