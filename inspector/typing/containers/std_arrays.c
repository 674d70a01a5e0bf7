// libstdc++'s containers that keep their values in arrays: string, vector and deque.
#include "typing/containers/container.h"
#include "typing/describe.h"

static bool find_element(struct typing *typing, struct layout *layout, const char *pointer)
{
	const struct type *type = container_member_type(typing, layout->type, pointer);
	layout->element = type && type->kind == TYPE_POINTER ? type->target : NULL;
	return layout->element && layout->element->size;
}

enum { STRING_DATA, STRING_LENGTH, STRING_CAPACITY };

// Before C++11 a string was one pointer, and its length and capacity lay before the characters.
static bool prepare_string(struct typing *typing, struct layout *layout)
{
	return find_element(typing, layout, "_M_p") &&
	       (FIND_FIELDS(typing, layout, "_M_p", "_M_string_length", "_M_allocated_capacity") ||
	        (layout->type->size == typing->graph->word_size && FIND_FIELDS(typing, layout, "_M_p")));
}

static uint64_t string_count(const struct visit *visit, const struct layout *layout, uint64_t offset,
                             unsigned field)
{
	uint64_t word = visit->graph->word_size;
	if (layout->type->size > word)
		return container_word(visit, layout, offset, field);
	return program_word(visit->graph->heaps->program,
	                    container_word(visit, layout, offset, STRING_DATA) - (4 - field) * word);
}

static void follow_string(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t size = layout->element->size;
	if (visit_pointer(visit, offset + layout->fields[STRING_DATA]))
		container_claim_array(visit, offset + layout->fields[STRING_DATA], layout->element,
		                      (string_count(visit, layout, offset, STRING_LENGTH) + 1) * size,
		                      (string_count(visit, layout, offset, STRING_CAPACITY) + 1) * size);
}

static void describe_std_string(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                struct text *ret)
{
	uint64_t length = string_count(visit, layout, offset, STRING_LENGTH);
	if (layout->element->size == 1)
		describe_string(visit, container_word(visit, layout, offset, STRING_DATA), length, ret);
	else
		describe_length(length, ret);
}

const struct container std_string_container = {{"std::string", "std::wstring", "std::basic_string<"},
                                               prepare_string,
                                               follow_string,
                                               .describe = describe_std_string};

enum { VECTOR_START, VECTOR_FINISH, VECTOR_END };

static bool prepare_vector(struct typing *typing, struct layout *layout)
{
	return find_element(typing, layout, "_M_start") &&
	       FIND_FIELDS(typing, layout, "_M_start", "_M_finish", "_M_end_of_storage");
}

static uint64_t vector_bytes(const struct visit *visit, const struct layout *layout, uint64_t offset,
                             unsigned up_to)
{
	return container_word(visit, layout, offset, up_to) - container_word(visit, layout, offset, VECTOR_START);
}

static void follow_vector(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	if (!visit_pointer(visit, offset + layout->fields[VECTOR_START]))
		return;
	uint64_t used = vector_bytes(visit, layout, offset, VECTOR_FINISH);
	if (used % layout->element->size == 0)
		container_claim_array(visit, offset + layout->fields[VECTOR_START], layout->element, used,
		                      vector_bytes(visit, layout, offset, VECTOR_END));
}

static void describe_vector(const struct visit *visit, const struct layout *layout, uint64_t offset,
                            struct text *ret)
{
	uint64_t used = vector_bytes(visit, layout, offset, VECTOR_FINISH),
		 all = vector_bytes(visit, layout, offset, VECTOR_END);
	describe_length(used / layout->element->size, ret);
	if (all > used)
		text_format(ret, ", room for %s", human_count(all / layout->element->size).text);
}

const struct container std_vector_container = {
	{"std::vector<"}, prepare_vector, follow_vector, .describe = describe_vector};

// A deque has a map of pointers to blocks, of which a stretch in the middle is in use.
enum {
	DEQUE_MAP,
	DEQUE_FIRST_NODE,
	DEQUE_LAST_NODE,
	DEQUE_FIRST_VALUE,
	DEQUE_END_VALUE,
	DEQUE_BLOCK_START,
	DEQUE_BLOCK_END,
	DEQUE_LAST_BLOCK
};

static bool prepare_deque(struct typing *typing, struct layout *layout)
{
	return find_element(typing, layout, "_M_cur") &&
	       FIND_FIELDS(typing, layout, "_M_map", "_M_start._M_node", "_M_finish._M_node", "_M_start._M_cur",
	                   "_M_finish._M_cur", "_M_start._M_first", "_M_start._M_last", "_M_finish._M_first");
}

static uint64_t deque_distance(const struct visit *visit, const struct layout *layout, uint64_t offset,
                               unsigned from, unsigned to)
{
	return container_word(visit, layout, offset, to) - container_word(visit, layout, offset, from);
}

static void follow_deque(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	struct typer *typer = visit->typer;
	struct pointer *map = visit_pointer(visit, offset + layout->fields[DEQUE_MAP]);
	uint64_t first = deque_distance(visit, layout, offset, DEQUE_MAP, DEQUE_FIRST_NODE);
	uint64_t last = deque_distance(visit, layout, offset, DEQUE_MAP, DEQUE_LAST_NODE);
	if (!map || !map->is_start || first > last || last >= graph_span(visit->graph, map->target))
		return;
	map->link = LINK_PLAIN;
	struct route route = visit_route(visit, layout->element);
	struct label label = {type_pointer_to(typer->types, layout->element), FORM_STORAGE,
	                      .name = pool_format(&visit->typing->pool, "%s map", layout->type->name),
	                      .reason = "it lists a deque's blocks"};
	if (!typer_label_storage(typer, map->target, label))
		return;
	label = (struct label){layout->element, FORM_ARRAY, .reason = "it is a block of a deque"};
	for (uint64_t at = first; at <= last; at += visit->graph->word_size) {
		struct pointer *block = graph_pointer_at(visit->graph, map->target, at);
		struct range used = {
			at == first ? deque_distance(visit, layout, offset, DEQUE_BLOCK_START, DEQUE_FIRST_VALUE)
				    : 0,
			at == last ? deque_distance(visit, layout, offset, DEQUE_LAST_BLOCK, DEQUE_END_VALUE)
				   : deque_distance(visit, layout, offset, DEQUE_BLOCK_START, DEQUE_BLOCK_END)};
		if (!block || !block->is_start)
			return;
		block->link = LINK_PLAIN;
		typer_label_buffer(typer, block->target, label, used, route);
	}
}

static void describe_deque(const struct visit *visit, const struct layout *layout, uint64_t offset,
                           struct text *ret)
{
	uint64_t blocks =
		deque_distance(visit, layout, offset, DEQUE_FIRST_NODE, DEQUE_LAST_NODE) / visit->graph->word_size;
	uint64_t bytes = blocks * deque_distance(visit, layout, offset, DEQUE_BLOCK_START, DEQUE_BLOCK_END) +
	                 deque_distance(visit, layout, offset, DEQUE_LAST_BLOCK, DEQUE_END_VALUE) -
	                 deque_distance(visit, layout, offset, DEQUE_BLOCK_START, DEQUE_FIRST_VALUE);
	describe_length(bytes / layout->element->size, ret);
}

const struct container std_deque_container = {
	{"std::deque<"}, prepare_deque, follow_deque, .describe = describe_deque};
