// The roots. Each word outside the heaps goes by the best name that it has: a variable's, else its frame's, its
// module's or its mapping's.
#include "base/text.h"
#include "scan/scan.h"

static void add_noted_roots(struct root_scan *scan)
{
	const struct notes *notes = &scan->graph->heaps->notes;
	AUTO_FREE struct draft *drafts = NEW_ARRAY(struct draft, notes->roots.count);
	vector_each(reference, &notes->root_references) {
		drafts[reference->holder].root = notes->roots.items[reference->holder];
		root_scan_add(scan, &drafts[reference->holder],
		              (uint64_t)reference->slot << scan->graph->word_shift,
		              (struct pointer){.target = reference->target,
		                               .link = reference->link,
		                               .is_start = true,
		                               .is_precise = true});
	}
}

static bool holds_a_thread_pointer(const struct snapshot *snapshot, const struct area *area)
{
	vector_each(thread, &snapshot->threads)
		if (thread->thread_pointer >= area->start && thread->thread_pointer < area->end)
			return true;
	return false;
}

static void scan_other_area(struct root_scan *scan, const struct area *area)
{
	struct range range = {area->start, area->end};
	const char *name = area->mapping->path[0] ? area->mapping->path : "shared memory";
	if (area->kind == AREA_LOADER) {
		name = "dynamic loader";
	} else if (area->kind == AREA_IDLE_STACK && holds_a_thread_pointer(scan->snapshot, area)) {
		name = "suspended stack"; // its thread runs on another for now
	} else if (area->kind == AREA_IDLE_STACK) {
		name = "ended thread"; // only its control block still means anything
		range.start = max_u64(range.start, range.end - SMALLEST_PAGE);
	} else if (area->kind != AREA_FILE && area->kind != AREA_SHARED) {
		return;
	}
	struct draft draft = {.root = {.name = name,
	                               .kind = ROOT_MAPPING,
	                               .rank = RANK_RAW,
	                               .address = area->start,
	                               .size = area->end - area->start}};
	root_scan_memory(scan, &draft, range);
}

// A compiler at run time writes addresses into instructions, at any byte. So many chances ask for an exact match.
static void scan_generated_code(struct root_scan *scan, const struct area *area)
{
	const struct heaps *heaps = scan->graph->heaps;
	unsigned word = scan->graph->word_size;
	struct range rest = {area->start, area->end};
	struct draft draft = {.root = {.name = "generated code",
	                               .kind = ROOT_MAPPING,
	                               .rank = RANK_RAW,
	                               .address = area->start,
	                               .size = area->end - area->start}};
	struct pointer pointer;
	for (struct extent stored; snapshot_next_stored(scan->snapshot, &rest, &stored);)
		for (uint64_t at = 0; at + word <= stored.end - stored.start; at++)
			if (scan_word(heaps, load_number(stored.bytes + at, word), &pointer) && pointer.is_start &&
			    (stored.start + at) % word && !heaps_is_mapping(heaps, pointer.target))
				root_scan_add(scan, &draft, stored.start + at - area->start, pointer);
}

// Nothing needs to point at a mapping for it to be in use, so each is held by a root of its own.
static void add_mapping_roots(struct root_scan *scan)
{
	const struct heaps *heaps = scan->graph->heaps;
	vector_each(mapping, &heaps->unclaimed) {
		uint32_t object = heaps_object_at(heaps, mapping->start);
		if (object == NO_OBJECT || !heaps_is_mapping(heaps, object))
			continue;
		struct draft draft = {.root = {.name = "anonymous mapping",
		                               .kind = ROOT_MAPPING,
		                               .rank = RANK_RAW,
		                               .address = block_start(&heaps->objects, object)}};
		root_scan_add(scan, &draft, 0,
		              (struct pointer){.target = object, .link = LINK_PLAIN, .is_start = true});
	}
}

// A counting sort by root, which keeps each one's pointers in the order in which they were found.
static void join_roots(struct root_scan *scan)
{
	struct graph *graph = scan->graph;
	graph->node_count = graph->object_count + graph->roots.count;
	graph->first = reallocate(graph->first, (size_t)graph->node_count + 2, sizeof *graph->first);
	uint32_t *first = graph->first + graph->object_count;
	memset(first, 0, (graph->roots.count + 2) * sizeof *first);
	first[0] = first[1] = graph->pointers.count;
	vector_each(found, &scan->found)
		first[found->root + 2]++;
	for (size_t i = 0; i < graph->roots.count; i++)
		first[i + 2] += first[i + 1];
	graph->pointers.count += scan->found.count;
	vector_reserve(&graph->pointers, graph->pointers.count);
	vector_each(found, &scan->found)
		graph->pointers.items[first[found->root + 1]++] = found->pointer;
}

void scan_roots(struct graph *graph)
{
	struct root_scan scan = {
		.graph = graph, .program = graph->heaps->program, .snapshot = graph->heaps->snapshot};
	add_noted_roots(&scan);
	scan_statics(&scan);
	scan_stacks(&scan);
	vector_each(area, &graph->heaps->areas) {
		if (area->kind == AREA_ANONYMOUS && area->mapping->flags & MAPPING_EXECUTE)
			scan_generated_code(&scan, area);
		else
			scan_other_area(&scan, area);
	}
	scan_kernel(&scan);
	add_mapping_roots(&scan);
	join_roots(&scan);
	vector_free(&scan.found);
	vector_free(&scan.named);
}
