// The walker for Go 1.19 to 1.26 on x86-64. It needs the program's binary, but no symbols.
//
// Go's runtime describes every type for reflection, and its own structs are among them, so their layouts come from
// the binary itself (types.c). With those we read the spans and their objects (spans.c), and the collector's
// bitmaps of pointers (objects.c). The roots are the globals (globals.c) and the goroutines (goroutines.c).
//
// A small object does not record its type. Types spread from the variables, which only DWARF declares, along the
// pointers (follow.c). What they do not reach is matched against all types of the binary (infer.c).
//
// The collector moves no object and runs beside the program, so the heap can be read at any point of a collection.
#include "heapwalkers/go/go.h"

#include "heapwalkers/common/object_queue.h"
#include "heapwalkers/common/search.h"

static bool give_up(struct go *go, const char *reason)
{
	journal_blind_spot(
		go->heap->journal, BLIND_SPOT_HEAP,
		"%s is a Go program %s, so its objects are not listed and their memory shows as heap `mmap`; "
		"heapinspect reads Go 1.%d to 1.%d on x86-64",
		go->binary.module->name, reason, OLDEST_GO, NEWEST_GO);
	return false;
}

static bool has_c_heap(const struct go *go)
{
	return go->heap->id > 0;
}

static bool walk(struct heap *heap)
{
	struct go *go = heap->state = NEW(struct go);
	*go = (struct go){.heap = heap,
	                  .reader = {.snapshot = heap->snapshot},
	                  .bitmap_reader = {.snapshot = heap->snapshot},
	                  .binary = {.program = heap->program, .pool = &heap->pool}};
	if (!go_identify(&go->binary))
		return false;
	if (heap->snapshot->machine->elf_machine != EM_X86_64)
		return give_up(go, pool_format(&heap->pool, "for %s", heap->snapshot->machine->name));
	if (go->binary.minor < OLDEST_GO || go->binary.minor > NEWEST_GO)
		return give_up(go, pool_format(&heap->pool, "built by %s",
		                               go->binary.minor ? go->binary.version : "an old version"));
	if (!go_read_module_data(&go->binary))
		return give_up(go, "whose tables are missing or damaged");
	go_types_init(&go->types, &go->binary);
	if (!go_read_layout(go) || !go_walk_spans(go))
		return give_up(go, "whose runtime is damaged or has not started");
	heap_explain_module(heap, go->binary.module);
	struct range statics = module_statics(go->binary.module);
	if (!has_c_heap(go)) // then the globals have no pointer that we do not note
		heap_exclude(heap, statics.start, statics.end);
	return true;
}

struct marker {
	struct go *go;
	uint64_t *is_seen;
	u32_vector queue;
	u64_vector slots;
};

static void enqueue(struct marker *marker, uint32_t object)
{
	if (bitmap_claim(marker->is_seen, object))
		vector_push(&marker->queue, object);
}

/** A number that is equal for the same field of like objects. */
static uint64_t place_of(struct go *go, const struct go_object *holder, uint64_t slot)
{
	const struct go_type *type = go->type_of[holder->index];
	uint64_t offset = slot - holder->address;
	if (type)
		return hash_pair((uintptr_t)type, type->kind == GO_ELEMENTS ? offset % type->size : offset);
	if (holder->size > LARGEST_WITHOUT_HEADER) // likely an array
		return hash_number(holder->address);
	return hash_pair(hash_pair(go_object_mask(go, holder), holder->size), offset);
}

/** Notes the references of the queued objects and of all that they lead to, and types what has no type yet. */
static void visit_all(struct marker *marker)
{
	enum { GOROUTINE_THREAD = 6 * WORD }; // the offset of g.m
	struct go *go = marker->go;
	const struct heaps *heaps = go->heap->all;
	for (struct object_queue queue = {.objects = &marker->queue}; object_queue_next(&queue, heaps);) {
		struct go_object object = go_object(go, queue.object);
		if (!object.span)
			continue;
		go_find_pointers(go, &object, &marker->slots);
		vector_each(slot, &marker->slots) {
			uint64_t pointer = read_u64(&go->reader, *slot);
			uint32_t target = heaps_object_at(heaps, pointer);
			if (target == NO_OBJECT || bitmap_get(go->is_stack, target))
				continue;
			bool is_ours = block_heap(&heaps->objects, target) == go->heap->id;
			uint64_t offset = *slot - block_start(&heaps->objects, object.index);
			// A goroutine only runs on its thread, through which the whole scheduler is reached.
			bool is_thread = bitmap_get(go->is_goroutine, object.index) &&
			                 *slot - object.address == GOROUTINE_THREAD;
			notes_add_link(go->notes, object.index, offset, target,
			               is_thread || bitmap_get(go->is_goroutine, target) ? LINK_BORROWED
			               : is_ours                                         ? LINK_COUNTED
			                                                                 : LINK_PLAIN);
			if (!is_ours)
				continue;
			if (!go->type_of[target])
				go_infer(go, *slot, place_of(go, &object, *slot));
			enqueue(marker, target);
		}
	}
}

static void note_references(struct go *go)
{
	const struct blocks *objects = &go->heap->all->objects;
	struct marker marker = {.go = go, .is_seen = bitmap_new(objects->count)};
	vector_each(word, &go->root_words) {
		if (word->slot)
			go_infer(go, word->slot, word->place);
		enqueue(&marker, word->target);
	}
	visit_all(&marker);
	for (uint32_t garbage = 0; garbage < objects->count; garbage++) {
		if (block_heap(objects, garbage) != go->heap->id || bitmap_get(marker.is_seen, garbage))
			continue;
		go_infer_object(go, garbage);
		enqueue(&marker, garbage);
		visit_all(&marker);
	}
	free(marker.is_seen);
	vector_free(&marker.queue);
	vector_free(&marker.slots);
}

/** The name of what a slice or a map stores by value, or else the name itself. */
static const char *stored_name(const char *name)
{
	if (!starts_with(name, "[]") && !starts_with(name, "map["))
		return name;
	name = strchr(name, '[');
	for (int depth = 0; *name; name++)
		if (!(depth += (*name == '[') - (*name == ']')))
			return name + 1;
	return name;
}

// Values in a slice or a map are no objects, so their storage stands for them.
static bool is_programs_own(struct go *go, const struct go_type *type)
{
	static const char *const builtin[] = {"runtime.", "sync.",    "atomic.", "list.",    "ring.",  "unique.",
	                                      "weak.",    "context.", "time.",   "strings.", "bytes.", "bufio.",
	                                      "*",        "[",        "map[",    "chan ",    "func(",  "struct {"};
	const char *name = stored_name(type->name);
	bool has_values = type->kind == GO_ELEMENTS && go_stores_structs(&go->types, type->element);
	name += starts_with(name, "func ") ? strlen("func ") : 0;
	for (size_t i = 0; i < LENGTH(builtin); i++)
		if (starts_with(name, builtin[i]))
			return false;
	return strchr(name, '.') && (!type->is_storage || has_values);
}

static uint32_t noted_type(struct go *go, struct go_type *type)
{
	if (type->noted_as)
		return type->noted_as;
	type->noted_as = (is_programs_own(go, type) ? notes_type : notes_builtin_type)(go->notes, type->name);
	go->notes->types.items[type->noted_as].is_declared = true;
	return type->noted_as;
}

// The collector does not know a pointer to C's memory if it is a uintptr, or its type is incomplete. So in a
// program with cgo all that is not plain text is scanned as well, which finds only what lies in other heaps.
static void note_types(struct go *go)
{
	const struct heaps *heaps = go->heap->all;

	uint32_t unknown[] = {notes_builtin_type(go->notes, "? without pointers"),
	                      notes_builtin_type(go->notes, "? with pointers")};
	for (uint32_t index = 0; index < heaps->objects.count; index++) {
		if (block_heap(&heaps->objects, index) != go->heap->id)
			continue;
		struct go_type *type = go->type_of[index];
		const struct span *span = go_object(go, index).span;
		if (span)
			notes_set_type(go->notes, index, type ? noted_type(go, type) : unknown[span->has_pointers]);
		if (!has_c_heap(go) || !span || (type && type->size == 1))
			notes_set_precise(go->notes, index);
	}
}

// The runtime keeps its own records in mappings outside the heap.
static void note_records(struct go *go)
{
	const struct heaps *heaps = go->heap->all;
	uint32_t type = notes_builtin_type(go->notes, "Go runtime records");
	uint32_t root = notes_add_root(
		go->notes, (struct root){.name = "Go runtime", .kind = ROOT_RUNTIME, .rank = RANK_GLOBAL});
	AUTO_MAP noted = {0};
	vector_each(span, &go->spans) {
		uint64_t records[] = {span->record, read_u64(&go->reader, span->record + go->layout.span.allocated),
		                      map_get(&go->arenas, span->start / GO_ARENA)};
		for (size_t i = 0; i < LENGTH(records); i++) {
			uint32_t mapping = heaps_object_at(heaps, records[i]);
			if (mapping == NO_OBJECT || !heaps_is_mapping(heaps, mapping) ||
			    !map_claim(&noted, mapping))
				continue;
			notes_set_type(go->notes, mapping, type);
			notes_add_root_reference(go->notes, root, NULL, mapping);
		}
	}
}

static void annotate(struct heap *heap, struct notes *notes)
{
	struct go *go = heap->state;
	go->notes = notes;
	go->type_of = NEW_ARRAY(struct go_type *, heap->all->objects.count);
	go->is_goroutine = bitmap_new(heap->all->objects.count);
	go->is_stack = bitmap_new(heap->all->objects.count);
	go_note_goroutines(go);
	go_note_globals(go);
	go_note_finalizers(go);
	go_follow_types(go);
	go_note_unproven_words(go);
	note_references(go);
	note_types(go);
	note_records(go);
}

static void destroy(struct heap *heap)
{
	struct go *go = heap->state;
	go_types_free(&go->types);
	go_inference_free(go->inference);
	vector_free(&go->spans);
	vector_free(&go->goroutines);
	vector_free(&go->newly_typed);
	vector_free(&go->root_words);
	vector_free(&go->unproven_words);
	vector_free(&go->slots);
	struct map *maps[] = {&go->arenas,   &go->masks,       &go->roots,
	                      &go->closures, &go->stack_names, &go->reference_names};
	for (size_t i = 0; i < LENGTH(maps); i++)
		map_free(maps[i]);
	free((void *)go->type_of);
	free(go->is_goroutine);
	free(go->is_stack);
	free(go);
}

const struct heap_walker go_walker = {
	.name = "go",
	.is_malloc = true, // a program without cgo has no other
	.is_collected = true,
	.walk = walk,
	.annotate = annotate,
	.destroy = destroy,
	.name_reference = go_name_reference,
	.name_element = go_name_element,
	.describe = go_describe,
};
