// What the walkers of languages' runtimes add to the findings.
#include "debuginfo/type_names.h"
#include "views/findings/finder.h"

enum {
	MOST_ENTRIES_FOLLOWED = 16,
	MOST_OBJECTS_OF_AN_ENTRY = 48,
	MOST_KEYS_TRIED = 64,
	HEADROOM_PERCENT = 120, // of the live data: OCaml's default, and a little above Go's
};

static const struct runtime_type *type_of_part(const struct finder *finder, uint32_t part)
{
	return graph_runtime_type(finder->analysis->graph, structure_node(finder->structures, part));
}

static bool is_programs_own(const struct runtime_type *type)
{
	return type->name && !type->is_unknown && !type->is_builtin;
}

static bool is_new_to(struct text *sentence, const char *name)
{
	return !strstr(text_string(sentence), name);
}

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
	if (odd && equal(odd->name, pile->makeup.entries.name))
		sentence_add(sentence, " %s", odd->remark);
	else if (odd)
		sentence_add(sentence, ", through %s %s %s", human_count(count).text, odd->name, odd->remark);
}

// Paths merge the entries of a map, but a map is often used as a record, and then its key is the pile's name.
static void remark_on_key(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct ownership *ownership = finder->analysis->ownership;
	uint32_t place = structure_at(finder->structures, pile->makeup.entries.part)->largest;
	for (uint32_t holder, tried = 0; tried < MOST_KEYS_TRIED && (holder = ownership_holder(ownership, place));
	     place = holder) {
		if (!explains_most(ownership_retained(ownership, place), pile->bytes))
			continue;
		tried++;
		uint32_t node = ownership->nodes[holder];
		const struct pointer *pointer = ownership_pointer(ownership->graph, node, ownership->nodes[place]);
		const char *step = pointer ? query_pointer_name(finder->query, node, pointer) : NULL;
		if (starts_with(step, "['") || starts_with(step, "[\"")) {
			sentence_add(sentence, ", under the key %.*s", (int)(strrchr(step, step[1]) - step),
			             step + 1);
			return;
		}
	}
}

// A path of `self._queue` or `self.19` says little until one knows what `self` is.
static void remark_on_own_holder(struct finder *finder, uint32_t structure, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	for (uint32_t id = structure; (id = structure_at(structures, id)->parent);) {
		if (structure_at(structures, id)->kind != STRUCTURE_PART ||
		    !is_programs_own(type_of_part(finder, id)))
			continue;
		const char *name = name_abridge(finder->pool, type_of_part(finder, id)->name);
		const char *last_word = strchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
		if (!type_of_part(finder, id)->remark && is_new_to(sentence, last_word))
			sentence_add(sentence, ", held by %s", name);
		return;
	}
}

/** Appends the program's types that the entry and its nearest objects point at, each once and nearest first. */
static void list_own_targets(struct finder *finder, uint32_t entry, name_vector *ret)
{
	struct structures *structures = finder->structures;
	const struct graph *graph = finder->analysis->graph;
	AUTO_MAP seen = {0};
	uint32_t queue[MOST_OBJECTS_OF_AN_ENTRY] = {entry};
	for (size_t next = 0, count = 1; next < count; next++) {
		pointers_each(pointer, graph, queue[next]) {
			const struct runtime_type *type = graph_runtime_type(graph, pointer->target);
			if (pointer->link == LINK_STALE || count == LENGTH(queue))
				continue;
			if (is_programs_own(type) && map_claim(&seen, (uintptr_t)type))
				vector_push(ret, type->name);
			uint32_t place = ownership_place(structures->ownership, pointer->target);
			if (structures->ownership->nodes[ownership_holder(structures->ownership, place)] ==
			    queue[next])
				queue[count++] = pointer->target;
		}
	}
}

// A library's timers or tasks in a library's queue: all that is the program's may be the one function that they
// call.
static void remark_on_own_target(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const u32_vector *sample = &pile->makeup.entries.sample;
	size_t followed = min_u64(sample->count, MOST_ENTRIES_FOLLOWED);
	name_vector names = {0};
	AUTO_MAP counts = {0};
	for (size_t i = 0; i < followed; i++)
		list_own_targets(finder, sample->items[i * sample->count / followed], &names);
	vector_each(name, &names)
		map_put(&counts, (uintptr_t)*name, map_get(&counts, (uintptr_t)*name) + 1);
	vector_each(name, &names) {
		const char *abridged = name_abridge(finder->pool, *name);
		if (followed > 1 && map_get(&counts, (uintptr_t)*name) > followed / 2 &&
		    is_new_to(sentence, abridged)) {
			sentence_add(sentence, " that refer to %s", abridged);
			break;
		}
	}
	vector_free(&names);
}

// Where no type has a name, the code that makes the objects is the nearest thing to one.
static void remark_on_makers(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	uint32_t best = 0;
	for (uint32_t id = pile->structure; id < structures->list.count; id++) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind == STRUCTURE_PART && part->count >= MANY && part->bytes >= pile->bytes / 4 &&
		    type_of_part(finder, id)->makers && structure_is_within(structures, id, pile->structure) &&
		    (!best || part->shallow > structure_at(structures, best)->shallow))
			best = id;
	}
	if (best)
		sentence_add(sentence, "; it has %s blocks %s",
		             human_count(structure_at(structures, best)->count).text,
		             type_of_part(finder, best)->makers);
}

static bool ends_in_number(const char *path)
{
	const char *last = strrchr(path, '.');
	return last && last[1] && !last[1 + strspn(last + 1, "0123456789")];
}

void remark_on_runtime_names(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct runtime_type *type = type_of_part(finder, pile->makeup.entries.part);
	if (!type->author || !type->author->walker->name_reference)
		return;
	if (!is_programs_own(type))
		remark_on_own_target(finder, pile, sentence);
	remark_on_key(finder, pile, sentence);
	if (!is_programs_own(type)) {
		remark_on_own_holder(finder, pile->makeup.entries.part, sentence);
		remark_on_makers(finder, pile, sentence);
	} else if (ends_in_number(structure_path(finder->structures, pile->structure, NULL))) {
		remark_on_own_holder(finder, pile->structure, sentence);
	}
}

static bool has_remark_on_free_memory(const struct finder *finder, const struct heap *heap)
{
	vector_each(remarks, &finder->analysis->heaps->notes.heap_remarks)
		if (remarks->heap == heap)
			return true;
	return false;
}

uint64_t garbage_in_room_to_copy(const struct finder *finder, const struct heap *heap)
{
	if (!has_remark_on_free_memory(finder, heap))
		return 0;
	const struct ownership *ownership = finder->analysis->ownership;
	uint64_t all = finder->totals.by_state[STATE_GARBAGE], passing = 0;
	for (uint32_t place = ownership->garbage_start; place < ownership->leaks_start; place++) {
		uint32_t node = ownership->nodes[place];
		if (ownership_is_object(ownership, place) && heaps_heap_of(finder->analysis->heaps, node) == heap &&
		    !graph_runtime_type(ownership->graph, node)->remark)
			passing += ownership_size(ownership, place);
	}
	return explains_most(passing, all) ? all : 0;
}

bool is_collectors_headroom(const struct finder *finder, const struct heap *heap, uint64_t bytes)
{
	return heap->walker->is_collected && !has_remark_on_free_memory(finder, heap) &&
	       bytes <= totals_live_bytes(&finder->totals) / 100 * HEADROOM_PERCENT;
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

// A pile that has no path but the runtime's name, and most of its bytes, would say the same again.
static void drop_repeats(struct finder *finder, uint32_t root, uint64_t bytes)
{
	const char *name = structure_at(finder->structures, root)->name;
	size_t kept = 0;
	vector_each(finding, &finder->findings) {
		bool is_same_pile = equal(finding->kind, "retention") && equal(finding->subject, name) &&
		                    explains_most(finding->bytes, bytes);
		if (!(is_same_pile || equal(finding->kind, "mapping")) ||
		    !structure_is_within(finder->structures, finding->structure, root))
			finder->findings.items[kept++] = *finding;
	}
	finder->findings.count = kept;
}

// A runtime that is linked with its program has no root that leads to all of its memory, which may be any of the
// heap.
static void add_unread(struct finder *finder, const struct unread_runtime *runtime)
{
	uint32_t root = root_named(finder->structures, runtime->name);
	const struct totals *totals = &finder->totals;
	AUTO(weights_free) struct weights weights = weights_of_live(finder->structures);
	weights_drop_untouched(&weights);
	uint64_t bytes = root ? weights.bytes[root] : totals_live_bytes(totals);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "%s %s, which %s", root ? "is held by" : "is in the heaps of a program on",
	            runtime->name, runtime->obstacle);
	sentence_add(&sentence, "; %s", runtime->next_step);
	if (!remark_on_mapped_texts(finder, root, &sentence))
		remark_on_largest_pile(finder, root, bytes, &sentence);
	if (root)
		drop_repeats(finder, root, bytes);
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
