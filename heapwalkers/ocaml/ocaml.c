// The walker for OCaml 4.13 to 5.4 on x86-64, native code and bytecode.
//
// Every block has a header with its size and a tag, so the heaps can be read from end to end: each domain's minor
// heap (minor.c), and a major heap of malloc'd chunks in OCaml 4 (chunks.c) or of pools and large blocks in OCaml 5
// (pools.c). The roots are the collector's own: the fields of modules (variables.c), the slots that the compiler's
// frame tables call live (stacks.c, threads.c), and the runtime's tables (roots.c, collector.c). References
// (references.c) are exact too, and lead into the malloc heap from Bigarrays and other custom blocks.
//
// A block does not say what type it has, and the executable does not either. The compiler's .cmi and .cmt files do
// (types/): they give each variable's type, which labels.c pushes down through the blocks, checking at each step
// that the block has the shape which the type calls for. What stack frames and closures hold gets its type by
// matching its shape against the likely ones (inference.c), and so does garbage (garbage.c). Without the files,
// the code still tells which functions use a variable (users.c) and which build a shape (builders.c).
//
// While the collector is moving blocks, pointers and headers are half rewritten (activity.c). Then, and for any
// other version, the walker says so and leaves the heap to the malloc level.
#include "heapwalkers/ocaml/ocaml.h"

#include "base/bitmap.h"

static bool give_up_for_now(struct ocaml *ocaml, const char *cause)
{
	ocaml_give_up(ocaml, cause, "take another snapshot");
	ocaml->heap->journal->was_bad_moment = true;
	return false;
}

static bool walk(struct heap *heap)
{
	struct ocaml *ocaml = heap->state = NEW(struct ocaml);
	*ocaml = (struct ocaml){
		.heap = heap, .reader = {.snapshot = heap->snapshot}, .catalog.program = heap->program};
	if (!ocaml_find_runtime(ocaml))
		return false;
	const char *collection = ocaml_find_activity(ocaml);
	if (collection)
		return give_up_for_now(ocaml, pool_format(&heap->pool, "was in the middle of a %s", collection));
	vector_each(domain, &ocaml->domains)
		if (!ocaml_walk_minor_heap(ocaml, domain))
			return give_up_for_now(
				ocaml, "has a minor heap that is damaged, or in the middle of a collection");
	if (ocaml->version->has_domains)
		ocaml_walk_pools(ocaml);
	else
		ocaml_walk_chunks(ocaml);
	ocaml_find_mapped_files(ocaml);
	heap_explain_module(heap, ocaml->runtime);
	return true;
}

static void annotate(struct heap *heap, struct notes *notes)
{
	struct ocaml *ocaml = heap->state;
	ocaml->notes = notes;
	ocaml->first_root_reference = notes->root_references.count;
	ocaml->is_variable = bitmap_new(heap->all->objects.count);
	ocaml->is_module_code = bitmap_new(heap->all->objects.count);
	if (ocaml->global_data)
		ocaml_find_bytecode_units(ocaml);
	ocaml_add_variables(ocaml);
	ocaml_add_global_roots(ocaml);
	ocaml_add_collector_roots(ocaml);
	ocaml_add_threads(ocaml);
	ocaml_add_references(ocaml);
	ocaml_add_runtime_blocks(ocaml);
	ocaml_add_types(ocaml);
	free(ocaml->first_reference);
}

static void destroy(struct heap *heap)
{
	struct ocaml *ocaml = heap->state;
	if (ocaml->stacks)
		stacks_destroy(ocaml->stacks, ocaml->thread_count);
	catalog_free(&ocaml->catalog);
	vector_free(&ocaml->domains);
	vector_free(&ocaml->units);
	vector_free(&ocaml->by_code);
	vector_free(&ocaml->descriptors);
	vector_free(&ocaml->variables);
	vector_free(&ocaml->locals);
	vector_free(&ocaml->labels);
	map_free(&ocaml->captured_names);
	vector_free(&ocaml->function_bounds);
	map_free(&ocaml->builders);
	map_free(&ocaml->classes);
	map_free(&ocaml->functions);
	map_free(&ocaml->customs);
	map_free(&ocaml->special_blocks);
	free(ocaml->is_variable);
	free(ocaml->is_module_code);
	free(ocaml->label_of);
	free(ocaml);
}

const struct heap_walker ocaml_walker = {
	.name = "ocaml",
	.is_collected = true,
	.moves_objects = true,
	.walk = walk,
	.annotate = annotate,
	.destroy = destroy,
	.name_reference = ocaml_name_reference,
	.describe = ocaml_describe,
};
