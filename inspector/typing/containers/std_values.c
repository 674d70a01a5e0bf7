// libstdc++'s types that hold one value in place, or none: optional, variant and function.
#include "debuginfo/variables.h"
#include "typing/containers/container.h"

enum { MAX_ALTERNATIVES = 255 };

enum { OPTIONAL_ENGAGED, OPTIONAL_VALUE };

static bool prepare_optional(struct typing *typing, struct layout *layout)
{
	layout->element = type_argument(typing->types, layout->type, 0);
	layout->alignment = layout->element ? type_alignment(typing->types, layout->element) : 1;
	return layout->element && FIND_FIELDS(typing, layout, "_M_engaged", "_M_payload");
}

static bool find_optional_value(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                struct member *ret)
{
	*ret = (struct member){"set", layout->element, layout->fields[OPTIONAL_VALUE]};
	return graph_number(visit->graph, visit->node, offset + layout->fields[OPTIONAL_ENGAGED], 1) == 1;
}

const struct container std_optional_container = {
	{"std::optional<"}, prepare_optional, .find_value = find_optional_value};

enum { VARIANT_INDEX, VARIANT_VALUE };

// The alternatives are a chain of unions, each of the first and the rest.
static bool prepare_variant(struct typing *typing, struct layout *layout)
{
	if (!FIND_FIELDS(typing, layout, "_M_index", "_M_u"))
		return false;
	VECTOR(struct member) arms = {0};
	for (struct type *rest = container_member_type(typing, layout->type, "_M_u");
	     rest && arms.count < MAX_ALTERNATIVES; rest = container_member_type(typing, rest, "_M_rest")) {
		struct type *holder = container_member_type(typing, rest, "_M_first");
		struct type *type = holder ? type_argument(typing->types, holder, 0) : NULL;
		if (!type)
			break;
		vector_push(&arms, (struct member){type->name, type, layout->fields[VARIANT_VALUE]});
	}
	layout->arm_count = arms.count;
	layout->arms = pool_adopt(&typing->pool, &arms);
	return layout->arm_count;
}

static bool find_variant_value(const struct visit *visit, const struct layout *layout, uint64_t offset,
                               struct member *ret)
{
	uint64_t index = graph_number(visit->graph, visit->node, offset + layout->fields[VARIANT_INDEX], 1);
	if (index < layout->arm_count)
		*ret = layout->arms[index];
	return index < layout->arm_count;
}

const struct container std_variant_container = {
	{"std::variant<"}, prepare_variant, .find_value = find_variant_value};

enum { FUNCTION_MANAGER, FUNCTION_STORAGE };

static bool prepare_function(struct typing *typing, struct layout *layout)
{
	return FIND_FIELDS(typing, layout, "_M_manager", "_M_functor");
}

// The manager is a static function of a class template, whose last argument is the type of what is called.
static struct type *find_callable(const struct visit *visit, uint64_t manager)
{
	struct typing *typing = visit->typing;

	struct type *callable = map_get_pointer(&typing->types_by_code, manager);
	if (!callable) {
		struct type *class = program_function_class(visit->graph->heaps->program, manager);
		callable = class ? type_argument(typing->types, class,
		                                 starts_with(class->name, "std::_Function_handler<"))
		                 : NULL;
		callable = callable ? callable : typing->types->void_type;
		map_put_pointer(&typing->types_by_code, manager, callable);
	}
	return callable;
}

// What is small and trivial to copy lies in place. Anything else has a block of its own, of just its size.
static void follow_function(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t manager = container_word(visit, layout, offset, FUNCTION_MANAGER),
		 storage = offset + layout->fields[FUNCTION_STORAGE];
	if (!manager)
		return;
	struct type *callable = find_callable(visit, manager);
	bool is_in_place = callable->size && callable->size <= 2 * (uint64_t)visit->graph->word_size;
	vector_each(step, &layout_of(visit->typing, callable)->steps)
		is_in_place &= step->kind != STEP_CONTAINER && !(step->record && type_is_library(step->record));
	if (is_in_place)
		visit_value(visit, callable, storage);
	else
		visit_follow(visit, storage, callable);
}

static void describe_function(const struct visit *visit, const struct layout *layout, uint64_t offset,
                              struct text *ret)
{
	uint64_t manager = container_word(visit, layout, offset, FUNCTION_MANAGER);
	const struct type *callable = manager ? find_callable(visit, manager) : NULL;
	text_add(ret, !callable ? "empty" : callable->size ? callable->name : "set");
}

const struct container std_function_container = {
	{"std::function<"}, prepare_function, follow_function, .describe = describe_function};
