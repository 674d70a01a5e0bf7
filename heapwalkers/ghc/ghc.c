// The walker for the heap of GHC 8.10 to 9.14 on x86-64, threaded or not. It needs no symbols.
//
// The heap is a row of 1 MiB megablocks. Each begins with a descriptor for each of its 4 KiB blocks, which are
// handed out in groups (groups.c). The descriptors lead to the generations, and those to the threads and the weak
// pointers (runtime.c). The few tables that nothing leads to are found by their shape (statics.c).
//
// A group cannot be read from one closure to the next: an evaluated thunk leaves a hole of unknown size. So we do
// what the collector does, and trace from the roots (trace.c). Each closure points at an info table that tells its
// size and which of its words are pointers (closures.c, slots.c). What is in use and was not reached is reported as
// runs of garbage, without types (report.c).
//
// A top-level value (a CAF) is a root only while code that mentions it can still run; once collected, it keeps a
// dangling pointer. Each info table lists what its code mentions (its SRT), so the trace follows those lists too.
#include "heapwalkers/ghc/ghc.h"

#include "base/text.h"

static bool give_up(struct ghc *ghc, const char *obstacle)
{
	bool is_passing = equal(obstacle, GHC_IS_COLLECTING);
	ghc->heap->journal->was_bad_moment |= is_passing;
	AUTO_FREE char *name = string_format("GHC %s", ghc->version ? ghc->version : "(version unknown)");
	heap_report_unread(
		ghc->heap,
		(struct unread_runtime){
			.name = name,
			.obstacle = obstacle,
			.next_step = is_passing ? "take another snapshot"
	                                        : "use `+RTS -hT` or ghc-debug; heapinspect reads GHC 8.10 to 9.14 "
	                                          "on x86-64, with the default collector and no profiling",
			.module = ghc->runtime,
			.memory = ghc->megablocks});
	return false;
}

static bool identify(struct ghc *ghc)
{
	struct heap *heap = ghc->heap;
	ghc->runtime = ghc_find_runtime(heap->program);
	if (!ghc->runtime || !ghc->runtime->file.bytes) {
		journal_blind_spot(
			heap->journal, BLIND_SPOT_HEAP,
			"the GHC heap cannot be read without the program's files, so it shows as heap `mmap`; "
			"name the executable after the core, or use --sysroot");
		return false;
	}
	ghc->version = ghc_read_version(ghc->runtime, &heap->pool);
	ghc->series = ghc_series_of(ghc->version);
	if (!ghc->series)
		return give_up(ghc, "is not a version that heapinspect knows");
	if (heap->snapshot->machine->elf_machine != EM_X86_64)
		return give_up(ghc, pool_format(&heap->pool, "runs on %s here", heap->snapshot->machine->name));
	return true;
}

static bool walk(struct heap *heap)
{
	struct ghc *ghc = heap->state = NEW(struct ghc);
	*ghc = (struct ghc){.heap = heap, .reader = {.snapshot = heap->snapshot}};
	if (!ghc_find_megablocks(ghc) || !identify(ghc))
		return false;
	ghc_read_groups(ghc);
	const char *obstacle = ghc_read_runtime(ghc);
	if (obstacle)
		return give_up(ghc, obstacle);
	ghc_find_stable_pointers(ghc);
	ghc_read_running_threads(ghc);
	obstacle = ghc_trace(ghc);
	if (obstacle)
		return give_up(ghc, obstacle);
	ghc_report(ghc);
	ghc_find_provenance(ghc);
	ghc_exclude_counters(ghc);
	heap_explain_module(heap, ghc->runtime);
	return true;
}

static void destroy(struct heap *heap)
{
	struct ghc *ghc = heap->state;
	map_free(&ghc->infos);
	map_free(&ghc->provenance);
	vector_free(&ghc->groups);
	free(ghc->group_of);
	vector_free(&ghc->generations);
	vector_free(&ghc->capabilities);
	vector_each(thread, &ghc->threads)
		vector_free(&thread->loose);
	vector_free(&ghc->threads);
	map_free(&ghc->threads_by_tso);
	map_free(&ghc->running_frames);
	vector_free(&ghc->weaks);
	map_free(&ghc->weaks_by_key);
	vector_free(&ghc->cafs);
	free(ghc->starts);
	free(ghc->covered);
	free(ghc);
}

const struct heap_walker ghc_walker = {
	.name = "ghc",
	.is_collected = true,
	.moves_objects = true,
	.walk = walk,
	.annotate = ghc_annotate,
	.destroy = destroy,
	.name_reference = ghc_name_reference,
	.name_element = ghc_name_element,
	.describe = ghc_describe,
};
