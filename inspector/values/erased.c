#include "values/erased.h"

#include "debuginfo/code_types.h"
#include "debuginfo/variables.h"
#include "values/parser.h"

/** Of the virtual functions of libc++'s wrapper around a callable. */
enum { CALL_OPERATOR_SLOT = 6 };

// libstdc++'s std::function has a manager, which is a static function of a template whose last argument is the
// callable. That lies in place if it is small and trivial to copy.
static struct erased find_by_manager(struct program *program, uint64_t manager, struct type *declared)
{
	struct type_table *types = &program->types;
	struct type *class = program_function_class(program, manager);
	struct type *type =
		class ? template_argument(types, class, starts_with(class->name, "std::_Function_handler<")) : NULL;
	return (struct erased){.type = type,
	                       .is_in_place = type && type->size <= 2 * (uint64_t)types->word_size &&
	                                      type_alignof(types, type) <= types->word_size &&
	                                      type_is_trivially_copyable(types, type)};
}

// std::any has a static function of one of two templates, by where the value is.
static struct erased find_by_handler(struct program *program, uint64_t handler, struct type *declared)
{
	struct type *class = program_function_class(program, handler);
	if (!class)
		return (struct erased){0};
	return (struct erased){.type = template_argument(&program->types, class, 0),
	                       .is_in_place = starts_with(class->name, "std::any::_Manager_internal<") ||
	                                      starts_with(class->name, "std::__any_imp::_SmallHandler<")};
}

// libc++'s std::function keeps a small callable in place, in an object of a class derived for it.
static struct erased find_by_wrapper(struct program *program, uint64_t vtable, struct type *declared)
{
	uint64_t call = program_word(program, vtable + CALL_OPERATOR_SLOT * (uint64_t)program->types.word_size);
	return (struct erased){.type = program_function_class(program, call), .is_in_place = true};
}

// absl::AnyInvocable has one of two function templates, whose second type is a reference to the callable.
static struct erased find_by_invoker(struct program *program, uint64_t invoker, struct type *declared)
{
	const struct type *reference = program_function_argument(program, invoker, 1);
	const char *name = program_function_name(program, invoker);
	return (struct erased){.type = reference ? reference->target : NULL,
	                       .is_in_place = reference && name && strstr(name, "::LocalInvoker")};
}

static struct erased find_coroutine(struct program *program, uint64_t resume, struct type *declared)
{
	return (struct erased){.type = program_coroutine_frame(program, resume)};
}

// Behind an Rc or an Arc, the value follows two counts.
static struct erased find_implementer(struct program *program, uint64_t vtable, struct type *declared)
{
	struct type_table *types = &program->types;
	struct type *type = program_trait_implementer(program, vtable);
	if (!type || !type->size ||
	    (!starts_with(declared->name, "alloc::sync::ArcInner<") &&
	     !starts_with(declared->name, "alloc::rc::Rc")))
		return (struct erased){.type = type};
	AUTO_FREE char *name =
		string_format("%.*s<%s>", (int)strcspn(declared->name, "<"), declared->name, type->name);
	struct type *counted = made_type(types, name, LANGUAGE_RUST, type->id);
	if (!counted->size) {
		uint64_t word = types->word_size, start = align_up(2 * word, type_alignof(types, type));
		vector_push(&counted->composition.members,
		            (struct member){.name = "strong", .type = types->word_type});
		vector_push(&counted->composition.members,
		            (struct member){.name = "value", .type = type, .offset = start});
		counted->size = align_up(start + type->size, word);
	}
	return (struct erased){.type = counted};
}

const struct eraser *eraser_named(const char *name)
{
	static const struct eraser erasers[] = {
		{"manager", find_by_manager}, {"handler", find_by_handler},  {"wrapper", find_by_wrapper},
		{"invoker", find_by_invoker}, {"coroutine", find_coroutine}, {"implementer", find_implementer},
	};
	for (size_t i = 0; i < LENGTH(erasers); i++)
		if (equal(erasers[i].name, name))
			return &erasers[i];
	return NULL;
}
