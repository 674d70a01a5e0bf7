// Gives the traced closures their types, references and roots.
#include "base/text.h"
#include "heapwalkers/ghc/ghc.h"

#include <inttypes.h>

struct annotator {
	struct ghc *ghc;
	struct notes *notes;
	uint32_t garbage, pinned_garbage; // types

	uint32_t holder;
	struct closure closure;
};

// NO_OBJECT for a static closure, and for a thread: each is a root, and belongs to nothing that knows of it.
static uint32_t object_of(const struct annotator *annotator, uint64_t pointer)
{
	struct ghc *ghc = annotator->ghc;
	uint64_t address = ghc_is_live(ghc, untag(pointer)) ? untag(pointer) : ghc_resolve(ghc, pointer);
	if (!ghc_is_live(ghc, address) || map_get(&ghc->threads_by_tso, address))
		return NO_OBJECT;
	return heaps_object_at(annotator->notes->heaps, address);
}

// Nothing tells an unpacked address from a number, and small numbers can lie in malloc's heap.
static bool owns_foreign(const struct annotator *annotator, uint64_t value, uint32_t target)
{
	const struct info *info = annotator->closure.info;
	if (equal(info->base_name, "GHC.ForeignPtr.ForeignPtr") || equal(info->base_name, "GHC.Ptr.Ptr"))
		return true;
	if (info->type == ARR_WORDS || equal(info->constructor, "C_FINALIZER_LIST") ||
	    starts_with(info->base_name, "GHC.Types."))
		return false;
	return value == block_address(&annotator->notes->heaps->objects, target);
}

static void add_foreign(const struct annotator *annotator, uint64_t offset, uint64_t value)
{
	uint32_t target =
		ghc_in_heap(annotator->ghc, value) ? NO_OBJECT : heaps_object_at(annotator->notes->heaps, value);
	if (target == NO_OBJECT)
		return;
	if (owns_foreign(annotator, value, target))
		notes_add_reference(annotator->notes, annotator->holder, offset, target);
	else
		notes_add_weak_reference(annotator->notes, annotator->holder, offset, target);
}

static void visit_slot(void *context, enum slot_kind kind, uint64_t address, uint64_t value)
{
	const struct annotator *annotator = context;
	uint64_t offset = address - annotator->closure.address;
	if (kind == SLOT_POINTER)
		notes_add_reference(annotator->notes, annotator->holder, offset, object_of(annotator, value));
	else if (kind == SLOT_RAW)
		add_foreign(annotator, offset, value);
}

// They may be a C struct with pointers, or whatever was there before: the runtime does not clear them.
static void scan_bytes(const struct annotator *annotator)
{
	const struct closure *array = &annotator->closure;
	struct range bytes = {array->address + BYTES_PAYLOAD, array->address + array->size};
	for (struct word_cursor word = {.snapshot = annotator->ghc->heap->snapshot, .rest = bytes};
	     word_cursor_next(&word);)
		add_foreign(annotator, word.address - array->address, word.value);
}

static void classify(const struct annotator *annotator, struct info *info)
{
	struct ghc *ghc = annotator->ghc;
	struct site site = ghc_provenance(ghc, info->code);
	if (info->constructor && !site.module)
		site.module = ghc_constructor_module(ghc, info);
	else if (is_function(info) || is_thunk(info))
		site = ghc_closure_site(ghc, info->code);
	const char *name = ghc_type_name(ghc, info);
	info->type_id = ghc_is_builtin(ghc, info) ? notes_builtin_type(annotator->notes, name)
	                                          : notes_type(annotator->notes, name);
	if (is_thunk(info) || info->type == THUNK_SELECTOR || info->type == AP)
		annotator->notes->types.items[info->type_id].remark = "that were never evaluated";
	else if (info->type == TSO)
		annotator->notes->types.items[info->type_id].remark = "(threads)";
	info->site_id = site.module ? notes_site(annotator->notes, site) : 0;
}

static void annotate_closure(struct annotator *annotator)
{
	struct notes *notes = annotator->notes;
	struct info *info = annotator->closure.info;
	if (!info->type_id)
		classify(annotator, info);
	notes_set_type(notes, annotator->holder, info->type_id);
	if (info->site_id)
		notes_set_site(notes, annotator->holder, info->site_id);
	notes_set_precise(notes, annotator->holder);
	if (info->type == ARR_WORDS)
		scan_bytes(annotator);
	ghc_visit_slots(annotator->ghc, &annotator->closure,
	                &(struct slot_visitor){.visit = visit_slot, .context = annotator});
}

// Garbage is left to the conservative scan, so that C memory which waits for its finalizer is not called a leak.
static void annotate_objects(struct annotator *annotator)
{
	struct ghc *ghc = annotator->ghc;
	const struct blocks *objects = &annotator->notes->heaps->objects;
	for (uint32_t object = 0; object < objects->count; object++) {
		if (block_heap(objects, object) != ghc->heap->id)
			continue;
		uint64_t address = block_start(objects, object);
		annotator->holder = object;
		if (ghc_is_live(ghc, address) && ghc_closure(ghc, address, &annotator->closure))
			annotate_closure(annotator);
		else if (ghc_group_at(ghc, address)->flags & GROUP_PINNED)
			notes_set_type(annotator->notes, object, annotator->pinned_garbage);
		else
			notes_set_type(annotator->notes, object, annotator->garbage);
	}
}

// A weak pointer, its value and its finalizer live as long as the key, so they are the key's.
static void add_weak_pointers(const struct annotator *annotator)
{
	struct ghc *ghc = annotator->ghc;
	struct notes *notes = annotator->notes;
	uint32_t root = notes_add_root(
		notes, (struct root){.name = "weak pointers", .kind = ROOT_RUNTIME, .rank = RANK_LOCAL});
	vector_each(weak, &ghc->weaks) {
		uint64_t parts[] = {weak->address, ghc_word(ghc, weak->address + WEAK_VALUE),
		                    ghc_word(ghc, weak->address + WEAK_FINALIZER)};
		for (size_t i = 0; i < LENGTH(parts); i++) {
			uint32_t part = object_of(annotator, parts[i]);
			if (!ghc_in_heap(ghc, weak->key))
				notes_add_root_reference(notes, root, NULL, part);
			else if (ghc_is_live(ghc, weak->key))
				notes_add_reference(notes, heaps_object_at(notes->heaps, weak->key), 0, part);
		}
	}
}

// A CAF remembers its code, except in the debugging runtime. There we take its first word as the file has it.
static uint64_t code_of_caf(struct ghc *ghc, const struct module *file, uint64_t caf)
{
	uint64_t code = ghc_word(ghc, caf + CAF_CODE);
	struct extent original = module_file_bytes(file, caf);
	if (ghc_info(ghc, code) || original.end - original.start < WORD)
		return code;
	return load_number(original.bytes, WORD) + file->bias;
}

static void add_caf(const struct annotator *annotator, uint64_t caf)
{
	struct ghc *ghc = annotator->ghc;
	uint32_t value = object_of(annotator, ghc_word(ghc, caf + INDIRECTEE));
	if (value == NO_OBJECT)
		return;
	const struct module *file = program_module_at(ghc->heap->program, caf);
	struct site site = ghc_code_site(ghc, code_of_caf(ghc, file, caf));
	uint64_t place = caf - (file ? file->bias : 0); // the same in every run, so that baselines match
	struct root root = {.name = site.function,
	                    .kind = ROOT_GLOBAL,
	                    .rank = RANK_GLOBAL,
	                    .module = site.module,
	                    .address = caf};
	if (!root.name && site.module)
		root.name = pool_format(&ghc->heap->pool, "%s.<CAF %#" PRIx64 ">", site.module, place);
	else if (!root.name)
		root.name = pool_format(&ghc->heap->pool, "<CAF %#" PRIx64 ">", place);
	if (!root.module && file)
		root.module = file->name;
	struct notes *notes = annotator->notes;
	root.type_name = notes->types.items[notes->type_of[value]].name;
	notes_add_root_reference(notes, notes_add_root(notes, root), NULL, value);
}

static void add_thread(const struct annotator *annotator, uint32_t root, const struct haskell_thread *thread,
                       const char *id)
{
	struct ghc *ghc = annotator->ghc;
	struct notes *notes = annotator->notes;
	notes_add_root_reference(notes, root, id, heaps_object_at(notes->heaps, thread->tso));
	vector_each(word, &thread->loose) {
		uint32_t target = ghc_in_heap(ghc, *word) ? object_of(annotator, *word)
		                                          : heaps_object_at(notes->heaps, *word);
		notes_add_root_reference(notes, root, id, target);
	}
}

/** A number that is equal for threads whose innermost frames are of the same code. */
static uint64_t place_of_thread(struct ghc *ghc, uint64_t tso)
{
	enum { FRAMES_COMPARED = 6 };
	struct closure stack;
	uint64_t key = 1;
	if (!ghc_closure(ghc, ghc_word(ghc, tso + TSO_STACK), &stack) || stack.info->type != STACK)
		return key;
	uint64_t frame = ghc_first_frame(ghc, stack.address), size;
	for (int i = 0; i < FRAMES_COMPARED && (size = ghc_frame_size(ghc, frame, stack.address + stack.size));
	     i++, frame += size)
		key = hash_pair(key, ghc_word(ghc, frame));
	return key;
}

// Many threads that wait at one place share a name, so that they are counted together.
static void add_threads(const struct annotator *annotator)
{
	enum { MOST_TOLD_APART = 8 };
	struct ghc *ghc = annotator->ghc;
	uint32_t root = notes_add_root(
		annotator->notes, (struct root){.name = "Haskell thread", .kind = ROOT_STACK, .rank = RANK_LOCAL});
	AUTO_MAP counts = {0};
	AUTO_MAP first_ids = {0};
	vector_each(thread, &ghc->threads) {
		uint64_t place = place_of_thread(ghc, thread->tso);
		map_put(&counts, place, map_get(&counts, place) + ghc_is_live(ghc, thread->tso));
	}
	vector_each(thread, &ghc->threads) {
		if (!ghc_is_live(ghc, thread->tso))
			continue;
		uint64_t place = place_of_thread(ghc, thread->tso);
		bool is_merged = map_get(&counts, place) > MOST_TOLD_APART;
		if (!is_merged || !map_get(&first_ids, place))
			map_put(&first_ids, place, (uint32_t)ghc_word(ghc, thread->tso + ghc->series->id));
		AUTO_FREE char *id = string_format(".<ThreadId %" PRIu64 "%s>", map_get(&first_ids, place),
		                                   is_merged ? " and its like" : "");
		add_thread(annotator, root, thread, id);
	}
}

static void add_stable_pointers(const struct annotator *annotator)
{
	struct ghc *ghc = annotator->ghc;
	struct range table = ghc->stable_pointers;
	uint32_t root = notes_add_root(annotator->notes, (struct root){.name = "stable pointers",
	                                                               .kind = ROOT_RUNTIME,
	                                                               .rank = RANK_GLOBAL,
	                                                               .address = table.start});
	for (uint64_t at = table.start; at < table.end; at += WORD)
		notes_add_root_reference(annotator->notes, root, NULL, object_of(annotator, ghc_word(ghc, at)));
}

static void add_remarks(struct ghc *ghc, struct notes *notes)
{
	AUTO_TEXT size = {0};
	text_format(&size, "%s megablock%s", human_count(ghc->allocated).text, plural(ghc->allocated));
	if (ghc->peak)
		text_format(&size, ", at its peak %s", human_count(ghc->peak).text);
	vector_push(
		&notes->heap_remarks,
		(struct heap_remarks){
			.heap = ghc->heap,
			.size = pool_intern(&ghc->heap->pool, size.items),
			.free_memory =
				"unless it compacts (+RTS -c), the collector keeps room to copy the live values"});
}

void ghc_annotate(struct heap *heap, struct notes *notes)
{
	struct ghc *ghc = heap->state;
	struct annotator annotator = {.ghc = ghc,
	                              .notes = notes,
	                              .garbage = notes_type(notes, "? garbage"),
	                              .pinned_garbage = notes_type(notes, "? garbage in pinned blocks")};
	notes->types.items[notes_type(notes, "? garbage in pinned blocks")].remark =
		"that live arrays keep in place";
	annotate_objects(&annotator);
	add_weak_pointers(&annotator);
	vector_each(caf, &ghc->cafs)
		add_caf(&annotator, *caf);
	add_stable_pointers(&annotator);
	add_threads(&annotator);
	add_remarks(ghc, notes);
	if (!notes->sites_caveat)
		notes->sites_caveat = "This is an approximation: GHC does not record where a constructor was "
				      "applied, so it counts under the module that defines it.";
}
