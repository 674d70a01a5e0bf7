// What the walkers of languages' runtimes add to the findings.
#include "views/findings/finder.h"

// Of several such parts, as in a chain of thunks that each hold another, the innermost is nearest to the program.
void remark_on_runtime_types(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	const struct notes *notes = &finder->analysis->heaps->notes;
	const struct runtime_type *odd = NULL;
	uint64_t count = 0;
	for (uint32_t id = pile->structure; notes->type_of && id < structures->list.count; id++) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind != STRUCTURE_PART || part->count < MANY || part->bytes < pile->bytes / 2)
			continue;
		const struct runtime_type *type =
			&notes->types.items[notes->type_of[structure_node(structures, id)]];
		if (type->remark && structure_is_within(structures, id, pile->structure)) {
			odd = type;
			count = part->count;
		}
	}
	if (odd)
		sentence_add(sentence, ", through %s %s %s", human_count(count).text, odd->name, odd->remark);
}

void remark_on_free_memory(struct finder *finder, const struct heap *heap, struct text *sentence)
{
	struct analysis *analysis = finder->analysis;
	uint32_t largest = finder->findings.count ? finder->findings.items[0].place : 0;
	vector_each(remarks, &analysis->heaps->notes.heap_remarks) {
		if (remarks->heap != heap)
			continue;
		sentence_add(sentence, "; %s", remarks->free_memory);
		if (largest && ownership_is_object(analysis->ownership, largest) &&
		    heaps_heap_of(analysis->heaps, analysis->ownership->nodes[largest]) == heap)
			sentence_add(sentence, ", led by %s", class_at(&analysis->classes, largest)->name);
	}
}

static uint32_t root_named(const struct structures *structures, const char *name)
{
	structure_children_each(child, structures, 0)
		if (equal(structure_at(structures, *child)->name, name))
			return *child;
	return 0;
}

static void drop_mappings_under(struct finder *finder, uint32_t root)
{
	size_t kept = 0;
	vector_each(finding, &finder->findings)
		if (!root || !equal(finding->kind, "mapping") ||
		    !structure_is_within(finder->structures, finding->structure, root))
			finder->findings.items[kept++] = *finding;
	finder->findings.count = kept;
}

// A runtime that is linked with its program has no root that leads to all of its memory, which may be any of the
// heap.
static void add_unread(struct finder *finder, const struct unread_runtime *runtime)
{
	uint32_t root = root_named(finder->structures, runtime->name);
	const struct totals *totals = &finder->totals;
	uint64_t bytes = root ? structure_at(finder->structures, root)->bytes : totals_live_bytes(totals);
	drop_mappings_under(finder, root);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "%s %s, which %s", root ? "is held by" : "is in the heaps of a program on",
	            runtime->name, runtime->obstacle);
	sentence_add(&sentence, "; %s", runtime->next_step);
	remark_on_largest_pile(finder, bytes, &sentence);
	finder_add(finder, (struct finding){0});
	struct finding *findings = finder->findings.items;
	memmove(findings + 1, findings, (finder->findings.count - 1) * sizeof *findings);
	findings[0] = (struct finding){.kind = "runtime",
	                               .bytes = bytes,
	                               .subject = runtime->name,
	                               .explanation = sentence_finish(finder, &sentence),
	                               .next = root ? tree_of_root(runtime->name)
	                                            : (struct next_step){.view = &memory_view},
	                               .structure = root};
}

void find_unread_runtimes(struct finder *finder)
{
	vector_each(runtime, &finder->analysis->heaps->unread)
		add_unread(finder, runtime);
}
