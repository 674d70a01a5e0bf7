// The type of each object in the notes. It is the object's class, except where the class says too little: a
// generator, a coroutine, a task and most functions are named after the function that they run.
//
// What the standard library defines counts as builtin, so that a finding looks through an event loop's handles and
// futures for the program's own objects.
#include "heapwalkers/python/tally.h"

enum { FUNCTION_GLOBALS = 16, FUNCTION_GLOBALS_IN_3_9 = 24 };

void tally_classify_module(struct tally *tally, uint64_t dict, const char *name, const char *library)
{
	const char *file = python_string(tally->python, python_lookup(tally->python, dict, "__file__"));
	bool is_standard = !file || (library && starts_with(file, library) && !strstr(file, "-packages/"));
	if (is_standard && !equal(name, "__main__"))
		return;
	map_put(&tally->own_modules, dict, true);
	map_put(&tally->own_modules, hash_string(name), true);
}

static uint32_t note_type(struct tally *tally, const char *name, bool is_own)
{
	return is_own ? notes_type(tally->notes, name) : notes_builtin_type(tally->notes, name);
}

static uint32_t type_of_class(struct tally *tally, struct class_info *class)
{
	if (!class->types[PART_NONE])
		class->types[PART_NONE] =
			note_type(tally, class->name,
		                  class->module && map_get(&tally->own_modules, hash_string(class->module)));
	return class->types[PART_NONE];
}

static uint64_t globals_of(struct python *python, const struct instance *runner)
{
	if (runner->class->shape == SHAPE_GENERATOR)
		return python_word(python, python_generator_frame(python, runner) + python->layout.frame_globals);
	return python_member(python, runner->address,
	                     python->layout.minor == 9 ? FUNCTION_GLOBALS_IN_3_9 : FUNCTION_GLOBALS);
}

/** `runner` is a function or a generator: the instance itself, or a task's coroutine. */
static uint32_t type_by_function(struct tally *tally, struct class_info *class, const struct instance *runner)
{
	struct python *python = tally->python;
	uint64_t name = python_word(python, runner->address + runner->class->name_offset);
	uint64_t key = hash_pair(class->address, name);
	if (!map_get(&tally->named_types, key)) {
		const char *function = python_string(python, name);
		// There is one function for each `def` at the top of a module or class, but any number for the
		// others. Of the former only the program's own are worth a name, as callbacks.
		bool is_own = map_get(&tally->own_modules, globals_of(python, runner));
		bool is_telling = function && (class->shape != SHAPE_FUNCTION || is_own || strchr(function, '<'));
		AUTO_FREE char *joined = is_telling ? string_format("%s %s%s", class->name,
		                                                    class == runner->class ? "" : "of ", function)
		                                    : NULL;
		map_put(&tally->named_types, key,
		        is_telling ? note_type(tally, joined, is_own) : type_of_class(tally, class));
	}
	return map_get(&tally->named_types, key);
}

/** The tuple's items get as many of the names as come before the one with index `end`. */
static void name_items(struct python *python, uint64_t tuple, uint64_t names, uint64_t end)
{
	uint64_t count = python_member(python, tuple, OBJECT_LENGTH);
	if (tuple && count <= end && end <= python_member(python, names, OBJECT_LENGTH) &&
	    python_reference_count(python, tuple) == 1) // functions may share a tuple of constants
		map_put(&python->item_names, tuple,
		        python_place(python, names, python->layout.tuple_items) + (end - count) * WORD);
}

// A function keeps its default arguments and its captured variables in tuples, and their names in its code.
static void name_functions_tuples(struct python *python, uint64_t function)
{
	enum { CODE = 48, DEFAULTS = 56, CLOSURE = 72, EARLIER_IN_3_9 = 24, CODE_IN_3_9 = 16 };
	enum { OLD_ARGUMENT_COUNT = 16, OLD_FREE_NAMES = 80, ARGUMENT_COUNT_BEFORE_STACK_SIZE = 12 };
	const struct layout *layout = &python->layout;
	uint64_t shift = layout->minor == 9 ? EARLIER_IN_3_9 : 0;
	uint64_t code = python_member(python, function, layout->minor == 9 ? CODE_IN_3_9 : CODE);
	uint64_t names = python_member(python, code, layout->code_slot_names);
	uint64_t count_offset = layout->minor < 11 ? OLD_ARGUMENT_COUNT
	                                           : layout->code_stack_size - ARGUMENT_COUNT_BEFORE_STACK_SIZE;
	name_items(python, python_member(python, function, DEFAULTS - shift), names,
	           python_number(python, python_place(python, code, count_offset), 4));
	names = layout->minor < 11 ? python_member(python, code, OLD_FREE_NAMES) : names;
	name_items(python, python_member(python, function, CLOSURE - shift), names,
	           python_member(python, names, OBJECT_LENGTH));
}

void tally_set_type(struct tally *tally, uint32_t object, const struct instance *instance)
{
	struct python *python = tally->python;
	struct class_info *class = instance->class;
	struct instance runner = *instance;
	if (class->coroutine_offset) {
		runner.address = python_word(python, instance->address + class->coroutine_offset);
		runner.class = python_class_of(python, runner.address);
	}
	if (class->shape == SHAPE_FUNCTION)
		name_functions_tuples(python, instance->address);
	bool runs_function = runner.class && runner.class->name_offset;
	notes_set_type(tally->notes, object,
	               runs_function ? type_by_function(tally, class, &runner) : type_of_class(tally, class));
	notes_set_precise(tally->notes, object);
}

void tally_set_part_type(struct tally *tally, uint32_t object, struct class_info *class, enum part part)
{
	if (!class->types[part]) {
		AUTO_FREE char *name = part == PART_SHARED_KEYS
		                               ? string_copy("shared keys")
		                               : string_format("%s %s", class->name, python_part_name(part));
		class->types[part] = notes_builtin_type(tally->notes, name);
	}
	notes_set_type(tally->notes, object, class->types[part]);
	notes_set_precise(tally->notes, object);
}
