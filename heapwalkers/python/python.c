// The walker for CPython 3.9 to 3.15 on 64-bit machines, free-threaded or not. It needs only symbols that the
// interpreter exports.
//
// Requests of up to 512 bytes are served from pymalloc's pools (pools.c), and larger ones by malloc. A
// free-threaded build takes all from a mimalloc of its own, which that allocator's walker reads. The collector's
// lists leave out strings, numbers and many containers, so we look at every block of both kinds, and take for an
// object each that has a reference count and a class where that class puts them (classes.c). An object may have
// parts, such as a list's items or a dict's table, which are blocks without a header (contents.c). Objects and
// parts that lie in malloc's blocks move to this heap (blocks.c).
//
// Then the references of each object are noted and set against its reference count (references.c). The roots are
// the variables of the loaded modules and of the running frames (roots.c, frames.c).
#include "heapwalkers/python/python.h"

static void warn_if_empty(struct python *python)
{
	struct journal *journal = python->heap->journal;
	if (python->is_running && !python->heap->blocks.count)
		journal_blind_spot(
			journal, BLIND_SPOT_HEAP,
			"CPython 3.%u keeps its objects in an allocator that heapinspect cannot walk, so they "
			"are not listed; run it with PYTHONMALLOC=pymalloc",
			python->layout.minor);
	else if (!python->is_running && (python->arenas.count || python->is_free_threaded))
		journal_warn(journal,
		             "CPython is not running, and frees its objects as it shuts down; to see them, "
		             "use -p, or end the program with os._exit()");
}

static bool walk(struct heap *heap)
{
	struct python *python = heap->state = NEW(struct python);
	*python = (struct python){.heap = heap, .reader = {.snapshot = heap->snapshot}};
	if (!python_identify(python))
		return false;
	python->malloc_arena = heap_add_arena(heap, (struct arena){.name = "from malloc"});
	python_find_frames(python);
	python_walk_pools(python);
	python_claim_large_objects(python);
	map_free(&python->claimed);
	warn_if_empty(python);
	struct module *executable = heap->program->executable;
	if (executable && starts_with(executable->name, "python"))
		heap_explain_module(heap, executable);
	return heap->spaces.count;
}

static void destroy(struct heap *heap)
{
	struct python *python = heap->state;
	vector_each(class, &python->classes)
		vector_free(&(*class)->attributes);
	vector_free(&python->classes);
	map_free(&python->classes_by_address);
	vector_free(&python->threads);
	vector_free(&python->frames);
	map_free(&python->is_active);
	vector_free(&python->arenas);
	vector_free(&python->runs);
	free(python->roles);
	free(python->owners);
	map_free(&python->item_names);
	free(python);
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	return size - min_u64(size, 16) + 1;
}

const struct heap_walker python_walker = {
	.name = "python",
	.walk = walk,
	.annotate = python_annotate,
	.destroy = destroy,
	.smallest_request = smallest_request,
	.name_reference = python_name_reference,
	.name_element = python_name_element,
	.describe = python_describe,
};
