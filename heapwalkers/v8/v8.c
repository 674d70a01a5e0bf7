// The walker for V8 as Node.js 20 to 26 build it for x86-64, with any number of worker threads. It needs only the
// symbols that Node.js exports.
//
// Those give the numbers of the instance types and a few offsets (schema.c). The heap's pages are aligned, and are
// found by their headers (pages.c). A page cannot simply be read from its start, as the part that is being
// allocated from holds anything. So we first trace the reachable objects from the handles and stacks (outside.c,
// trace.c), and then read what lies between them.
//
// The objects are then named (types.c), the program's variables become the roots (variables.c), and the references
// are noted, also to memory outside the heap (references.c, native.c).
#include "heapwalkers/v8/v8.h"

static bool give_up(struct v8 *v8, const char *reason)
{
	const struct schema *schema = &v8->reader.schema;
	journal_blind_spot(
		v8->heap->journal, BLIND_SPOT_HEAP,
		"V8 %u.%u in %s %s, so JavaScript's objects are not listed and their memory shows as heap `mmap`; "
		"heapinspect reads Node.js 20 to 26 on x86-64, without pointer compression",
		schema->major, schema->minor, schema->module->name, reason);
	return false;
}

static bool walk(struct heap *heap)
{
	struct v8 *v8 = heap->state = NEW(struct v8);
	v8->heap = heap;
	v8->reader = (struct v8_reader){.memory = {.snapshot = heap->snapshot},
	                                .maps = {.snapshot = heap->snapshot},
	                                .program = heap->program,
	                                .pool = &heap->pool};
	struct schema *schema = &v8->reader.schema;
	if (!v8_identify(heap->program, schema))
		return false;
	if (schema->major < OLDEST_V8 || schema->major > NEWEST_V8 ||
	    heap->snapshot->machine->elf_machine != EM_X86_64 ||
	    !v8_read_schema(heap->program, &heap->pool, schema))
		return give_up(v8, "is not a version or build that heapinspect knows");
	v8_find_pages(v8);
	if (!v8->pages.count)
		return give_up(v8, "has no heap that heapinspect can find");
	v8_find_outside_references(v8);
	if (!v8_trace(v8)) {
		journal_blind_spot(heap->journal, BLIND_SPOT_MEMORY,
		                   "V8 was moving objects in a collection, so some are missing or count as "
		                   "garbage; take another snapshot");
		heap->journal->was_bad_moment = true;
	}
	v8_report_pages(v8);
	heap_explain_module(heap, schema->module);
	if (heap->program->executable && starts_with(heap->program->executable->name, "node"))
		heap_explain_module(heap, heap->program->executable);
	return true;
}

static void annotate(struct heap *heap, struct notes *notes)
{
	struct v8 *v8 = heap->state;
	size_t count = heap->all->objects.count;
	v8->notes = notes;
	v8->is_live = bitmap_new(count);
	v8->is_rooted = bitmap_new(count);
	v8->is_hub = bitmap_new(count);
	v8->owners = NEW_ARRAY(uint32_t, count);
	vector_each(address, &v8->reached) {
		uint32_t index = v8_index_of(v8, *address + STRONG_TAG);
		if (index != NO_OBJECT)
			bitmap_set(v8->is_live, index);
	}
	vector_free(&v8->reached);
	v8_note_types(v8);
	v8_note_variables(v8);
	v8_note_references(v8);
	v8_note_native_memory(v8);
}

static void destroy(struct heap *heap)
{
	struct v8 *v8 = heap->state;
	vector_each(page, &v8->pages) {
		free(page->sure);
		free(page->unsure);
	}
	vector_free(&v8->pages);
	vector_free(&v8->isolates);
	vector_free(&v8->wrappers);
	vector_free(&v8->outside);
	vector_free(&v8->reached);
	struct map *maps[] = {&v8->reader.classes,  &v8->reader.names, &v8->reader.scopes, &v8->reader.line_ends,
	                      &v8->pages_by_number, &v8->roots,        &v8->types,         &v8->dotted_names};
	for (size_t i = 0; i < LENGTH(maps); i++)
		map_free(maps[i]);
	free(v8->is_live);
	free(v8->is_rooted);
	free(v8->is_hub);
	free(v8->owners);
	free(v8);
}

const struct heap_walker v8_walker = {
	.name = "v8",
	.is_collected = true,
	.moves_objects = true,
	.walk = walk,
	.annotate = annotate,
	.destroy = destroy,
	.name_reference = v8_name_reference,
	.name_element = v8_name_element,
	.describe = v8_describe,
};
