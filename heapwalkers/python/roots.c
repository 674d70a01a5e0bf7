// The roots: each variable of each module in `sys.modules`, and each variable of each running frame.
#include "heapwalkers/python/tally.h"

enum { FRAME_POINTERS = 7 };

static const char *class_name(struct tally *tally, uint32_t object)
{
	if (tally->python->roles[object] < ROLE_OBJECT)
		return NULL;
	return python_instance(tally->python, object).class->name;
}

/** Frames of one function in one thread share their roots. */
static uint32_t root_number(struct tally *tally, struct root root)
{
	uint64_t key = hash_pair(hash_string(root.name), hash_pair((uintptr_t)root.module, root.thread));
	if (!map_get(&tally->root_ids, key))
		map_put(&tally->root_ids, key, notes_add_root(tally->notes, root) + UINT64_C(1));
	return map_get(&tally->root_ids, key) - 1;
}

/** Makes a root of each slot, named after the model and the slot. */
static void add_variables(struct tally *tally, struct root model, const struct run *run, uint64_t count)
{
	struct python *python = tally->python;
	AUTO_TEXT name = {0};
	for (uint64_t i = 0; i < count; i++) {
		uint32_t value = tally_count(tally, python_word(python, run_slot(run, i)));
		if (value == NO_OBJECT || tally_is_loaded(tally, value))
			continue;
		text_truncate(&name, 0);
		text_add(&name, model.name);
		if (!python_add_string(python, run_name(python, run, i), MAX_NAME, &name))
			text_add(&name, "<unnamed>");
		struct root root = model;
		root.name = text_string(&name);
		root.type_name = class_name(tally, value);
		root.address = run_slot(run, i);
		notes_add_root_reference(tally->notes, root_number(tally, root), NULL, value);
	}
}

/** The run of a dict's values, cut to the block that it lies in. */
static struct run values_of(struct tally *tally, uint64_t dict)
{
	const struct blocks *objects = &tally->heaps->objects;
	struct run run = python_dict_values(tally->python, dict);
	uint32_t part = heaps_object_at(tally->heaps, run.block);
	run.count =
		part == NO_OBJECT ? 0 : run_count_in(&run, block_start(objects, part), block_end(objects, part));
	return run;
}

/** Gives the role to a plain object of that shape. False if there is none, or it has a role. */
static bool assign(struct tally *tally, uint64_t address, enum shape shape, enum role role)
{
	uint32_t object = tally_object(tally, address);
	if (object == NO_OBJECT || tally->python->roles[object] != ROLE_OBJECT ||
	    !python_has_shape(tally->python, address, shape))
		return false;
	tally->python->roles[object] = role;
	return true;
}

// What both the program's and the standard library's variables reach is the program's.
static void add_module(struct tally *tally, uint64_t dict, uint64_t listed_name, const char *library)
{
	struct python *python = tally->python;
	const char *name = python_string(python, python_lookup(python, dict, "__name__"));
	name = name ? name : python_string(python, listed_name);
	tally_classify_module(tally, dict, name ? name : "", library);
	AUTO_FREE char *prefix = string_format("%s.", name ? name : "<unnamed>");
	struct run values = values_of(tally, dict);
	struct root model = {.name = prefix,
	                     .kind = ROOT_GLOBAL,
	                     .rank = map_get(&tally->own_modules, dict) ? RANK_GLOBAL : RANK_LOCAL,
	                     .module = name};
	add_variables(tally, model, &values, values.count);
}

/** The folder of the standard library, with a slash at its end; or NULL. */
static const char *find_library(struct python *python, uint64_t registry)
{
	uint64_t dict = python_member(python, python_lookup(python, registry, "os"), MODULE_DICT);
	const char *file = python_string(python, python_lookup(python, dict, "__file__"));
	return file ? pool_intern_part(&python->heap->pool, file, path_base(file) - file) : NULL;
}

void tally_find_modules(struct tally *tally, uint64_t module)
{
	struct python *python = tally->python;
	uint64_t dict = python_member(python, module, MODULE_DICT);
	if (!equal(python_string(python, python_lookup(python, dict, "__name__")), "sys"))
		return;
	uint64_t registry = python_lookup(python, dict, "modules");
	if (!assign(tally, registry, SHAPE_DICT, ROLE_REGISTRY))
		return;
	// All get their roles first, so that no variable that holds a module becomes a root.
	struct run listed = values_of(tally, registry);
	u64_vector found = {0};
	for (uint64_t i = 0; i < listed.count; i++) {
		uint64_t loaded = python_word(python, run_slot(&listed, i));
		if (assign(tally, loaded, SHAPE_MODULE, ROLE_MODULE) &&
		    assign(tally, python_member(python, loaded, MODULE_DICT), SHAPE_DICT, ROLE_NAMESPACE))
			vector_push(&found, i);
	}
	const char *library = find_library(python, registry);
	vector_each(i, &found)
		add_module(tally, python_member(python, python_word(python, run_slot(&listed, *i)), MODULE_DICT),
		           run_name(python, &listed, *i), library);
	vector_free(&found);
}

static void add_temporaries(struct tally *tally, struct root model, const struct run *run)
{
	AUTO_FREE char *name = string_format("%s<temporary>", model.name);
	model.name = name;
	for (uint64_t i = 0; i < run->count; i++) {
		uint32_t target = tally_object(tally, python_word(tally->python, run_slot(run, i)));
		if (target != NO_OBJECT && !tally_is_loaded(tally, target))
			vector_push(&tally->guesses, (struct guess){.holder = root_number(tally, model),
			                                            .target = target,
			                                            .is_root = true});
	}
}

static void add_frame(struct tally *tally, const struct active_frame *frame)
{
	struct python *python = tally->python;
	const struct layout *layout = &python->layout;
	uint64_t code = python_frame_code(python, frame->address);
	uint64_t globals = python_word(python, frame->address + layout->frame_globals);
	const char *function = python_string(python, python_member(python, code, layout->code_name));
	AUTO_FREE char *prefix = string_format("%s(): ", function ? function : "<unnamed>");
	struct root model = {.name = prefix,
	                     .kind = ROOT_STACK,
	                     .rank = RANK_LOCAL,
	                     .module = python_string(python, python_lookup(python, globals, "__name__")),
	                     .thread = frame->thread};
	python->runs.count = 0;
	python_add_frame_runs(python, frame->address, false, &python->runs);
	// Its function, its code and its dict of locals. Where a frame is an object, they are that object's.
	if (layout->minor >= 11)
		vector_push(&python->runs, (struct run){.kind = RUN_UNSURE,
		                                        .start = frame->address,
		                                        .count = FRAME_POINTERS,
		                                        .stride = WORD});
	vector_each(run, &python->runs) {
		if (run->kind == RUN_UNSURE)
			add_temporaries(tally, model, run);
		else
			add_variables(tally, model, run, run->count);
	}
}

// Where in the state they lie differs with each version, and their classes tell them well enough.
static void add_thread_state(struct tally *tally, const struct thread_state *state)
{
	for (uint64_t at = state->address; at < state->address + THREAD_STATE_SIZE; at += WORD) {
		uint32_t target = tally_object(tally, python_word(tally->python, at));
		const char *class = target == NO_OBJECT ? NULL : class_name(tally, target);
		const char *name = ends_with(class, "Context") ? "contextvars"
		                   : equal(class, "dict")      ? "threading.local"
		                                               : NULL;
		if (!name)
			continue;
		struct root root = {.name = name,
		                    .kind = ROOT_RUNTIME,
		                    .rank = RANK_LOCAL,
		                    .type_name = class,
		                    .thread = state->thread};
		vector_push(&tally->guesses,
		            (struct guess){.holder = root_number(tally, root), .target = target, .is_root = true});
	}
}

/** How many callbacks the two words describe, as an array and its used and whole length; 0 if they are none. */
static uint64_t count_exit_callbacks(struct tally *tally, uint64_t at)
{
	struct python *python = tally->python;
	uint64_t array = python_word(python, at), used = python_number(python, at + WORD, 4);
	uint64_t length = python_number(python, at + WORD + 4, 4);
	uint32_t block = used && used <= length ? heaps_object_at(tally->heaps, array) : NO_OBJECT;
	if (block == NO_OBJECT || block_end(&tally->heaps->objects, block) - array < length * WORD)
		return 0;
	uint64_t last = python_word(python, array + (used - 1) * WORD);
	bool is_record = tally_object(tally, last) == NO_OBJECT &&
	                 tally_object(tally, python_word(python, last)) != NO_OBJECT;
	return is_record && python_has_shape(python, python_word(python, last + WORD), SHAPE_TUPLE) ? used : 0;
}

// From 3.10 to 3.13 the interpreter has an array of records, each with a function, its arguments and its keywords.
static void add_exit_callbacks(struct tally *tally, uint64_t interpreter)
{
	enum { SEARCHED_BYTES = 16 << 10 };
	static const char *const members[] = {"[].func", "[].args", "[].kwargs"};
	struct python *python = tally->python;
	uint64_t at = interpreter, count = 0;
	while (at - interpreter < SEARCHED_BYTES && !(count = count_exit_callbacks(tally, at)))
		at += WORD;
	struct root root = {
		.name = "atexit callbacks", .kind = ROOT_RUNTIME, .rank = RANK_LOCAL, .module = "atexit"};
	for (uint64_t i = 0; i < count; i++) {
		uint64_t record = python_word(python, python_word(python, at) + i * WORD);
		for (size_t word = 0; record && word < LENGTH(members); word++)
			notes_add_root_reference(tally->notes, root_number(tally, root), members[word],
			                         tally_count(tally, python_word(python, record + word * WORD)));
	}
}

void tally_add_threads(struct tally *tally)
{
	struct python *python = tally->python;
	if (python->is_running && python->layout.minor >= 10 && python->layout.minor <= 13)
		add_exit_callbacks(tally, python_word(python, python->runtime + python->layout.first_interpreter));
	vector_each(frame, &tally->python->frames)
		add_frame(tally, frame);
	vector_each(state, &tally->python->threads)
		add_thread_state(tally, state);
}
