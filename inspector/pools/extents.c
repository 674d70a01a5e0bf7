// A value reaches at most to the next word that anything points at, unless its type is larger. What lies between
// the end of the type and that word may be a dead value, more elements of an array, or the rest of a larger struct.
// One pointer cannot tell these apart, but all pointers of its field together do: a number beside the pointer that
// always fits is a count, and a field whose targets often fill that gap exactly points at single values.
#include "pools/extents.h"

#include "debuginfo/vtables.h"

enum {
	LONGEST_PADDING = 15,
	MOST_WIDENING = 512, // bytes that a struct may add to the one that it begins with
	MISFITS_ONE_IN = 8,
	COUNT_SIZE = 4,
};

/** Where a count may lie, in units of its size: before the pointer if negative, and else after it. */
static const int count_places[] = {-2, -1, 0, 1, 2};

struct field_tally {
	uint32_t targets, exact;
	struct {
		uint32_t fits, misfits;
	} counts[LENGTH(count_places)];
};

/** The place that is being measured. */
struct place {
	uint32_t node;
	uint64_t offset;
	uint64_t gap;  // up to the next word that is pointed at
	uint64_t rest; // up to the end of the chunk
};

static struct field_tally *tally_of(struct extents *extents, const struct step *step)
{
	while (extents->tallies.count <= step->id)
		vector_push(&extents->tallies, (struct field_tally){0});
	return &extents->tallies.items[step->id];
}

/** The value's pointers that lead somewhere, less those that cannot be pointers. */
static int weigh(struct extents *extents, struct type *type, uint32_t node, uint64_t offset)
{
	const struct graph *graph = extents->values->graph;
	int weight = 0;
	vector_each(step, &layout_of(extents->values, type)->steps) {
		if (step->kind != STEP_POINTER || step->is_in_union)
			continue;
		uint64_t word = graph_word(graph, node, offset + step->offset);
		bool is_sound = heaps_object_at(graph->heaps, word) != NO_OBJECT ||
		                (word && snapshot_is_mapped(graph->heaps->snapshot, word, word + 1));
		bool is_marker = word < SMALLEST_PAGE || low_bits(~word, 8 * graph->word_size) < SMALLEST_PAGE;
		weight += is_sound ? 1 : is_marker ? 0 : -1;
	}
	return weight;
}

/** The arm of a union that fills the gap; else the only one that fits it. */
static struct type *choose_arm(struct extents *extents, const struct step *step, struct place place)
{
	struct type *fitting = NULL;
	unsigned count = 0;
	for (const struct arm *arm = step->arms; arm < step->arms + step->arm_count; arm++) {
		struct type *type = arm->type;
		if (!type_is_record(type) || !type->size || type->size > place.gap || type == fitting ||
		    weigh(extents, type, place.node, place.offset) < 0)
			continue;
		if (place.gap - type->size < extents->values->graph->word_size)
			return type;
		fitting = type;
		count++;
	}
	return count == 1 ? fitting : NULL;
}

static struct type *class_at_place(struct extents *extents, struct place place)
{
	struct type_table *types = extents->values->types;
	uint64_t vtable = graph_word(extents->values->graph, place.node, place.offset);
	if (!program_module_at(types->program, vtable))
		return NULL;
	if (!map_get(&extents->classes, vtable)) {
		const char *name = program_vtable_class(types->program, vtable);
		struct type *class = name ? types_find(types, name) : NULL;
		map_put_pointer(&extents->classes, vtable, class ? class : types->void_type);
	}
	return map_get_pointer(&extents->classes, vtable);
}

static bool has_wider(struct extents *extents, struct type *type)
{
	enum { NO = 1, YES };
	if (!map_get(&extents->has_wider, type->id)) {
		type_vector larger = {0};
		types_of_size(extents->values->types, type->size + 1, type->size + MOST_WIDENING, &larger);
		bool is_found = false;
		vector_each(candidate, &larger)
			is_found = is_found || type_contains(extents->values->types, *candidate, 0, type);
		map_put(&extents->has_wider, type->id, is_found ? YES : NO);
		vector_free(&larger);
	}
	return map_get(&extents->has_wider, type->id) == YES;
}

/** The largest number beside the pointer that has so far been a count of its targets; or 0. */
static uint64_t find_count(struct extents *extents, const struct pointer_field *field, struct type *type,
                           uint64_t gap)
{
	const struct graph *graph = extents->values->graph;
	struct field_tally *tally = tally_of(extents, field->step);
	bool is_node = layout_of(extents->values, type)->is_recursive;
	uint64_t best = 0;
	for (size_t i = 0; i < LENGTH(count_places); i++) {
		uint64_t at = field->offset + (int64_t)count_places[i] * COUNT_SIZE +
		              (count_places[i] < 0 ? 0 : graph->word_size);
		uint64_t count = graph_number(graph, field->node, at, COUNT_SIZE);
		if (count < 2)
			continue;
		bool fits = count <= gap / type->size && (!is_node || gap - count * type->size <= LONGEST_PADDING);
		*(fits ? &tally->counts[i].fits : &tally->counts[i].misfits) += 1;
		if (fits && tally->counts[i].misfits <= tally->counts[i].fits / MISFITS_ONE_IN)
			best = max_u64(best, count);
	}
	return best;
}

/** With its terminator, if it has one within the gap; 0 if it is no text. */
static uint64_t text_size(const struct graph *graph, struct place place)
{
	struct range rest = {graph_start(graph, place.node) + place.offset, 0};
	rest.end = rest.start + place.gap;
	struct extent stored;
	uint64_t start = rest.start, length = 0;
	if (!snapshot_next_stored(graph->heaps->snapshot, &rest, &stored) || stored.start != start)
		return 0;
	while (length < stored.end - start && (stored.bytes[length] >= ' ' || stored.bytes[length] == '\n' ||
	                                       stored.bytes[length] == '\t' || stored.bytes[length] == '\r'))
		length++;
	return length == stored.end - start ? length : length && !stored.bytes[length] ? length + 1 : 0;
}

/** How many of the words from the place on are null or lead to an object. */
static uint64_t count_pointers(const struct graph *graph, struct place place)
{
	uint64_t count = 0;
	for (; count < place.gap / graph->word_size; count++) {
		uint64_t word = graph_word(graph, place.node, place.offset + count * graph->word_size);
		if (word && heaps_object_at(graph->heaps, word) == NO_OBJECT)
			break;
	}
	return count;
}

/** Whether it has nothing but pointers to its own kind, so that what it links must be larger. */
static bool is_bare_link(struct extents *extents, struct type *type)
{
	uint64_t links = 0;
	vector_each(step, &layout_of(extents->values, type)->steps)
		links += step->kind == STEP_POINTER && step->type == type;
	return links * extents->values->graph->word_size == type->size;
}

static void measure_record(struct extents *extents, const struct pointer_field *field, struct place place,
                           struct extent_of_value *ret)
{
	struct type *type = ret->type;
	const struct layout *layout = layout_of(extents->values, type);
	struct field_tally *tally = tally_of(extents, field->step);
	bool is_exact = place.gap <= type->size + LONGEST_PADDING,
	     is_usually_exact = 2 * tally->exact > tally->targets;
	tally->targets++;
	tally->exact += is_exact;
	ret->may_go_on = layout->tail_element || layout->least_size < type->size || is_bare_link(extents, type);
	if (ret->may_go_on) {
		ret->size = min_u64(type->size, max_u64(layout->least_size, place.gap));
	} else if (!is_exact && !is_usually_exact && !layout->is_storage) {
		bool is_array = !layout->is_recursive && place.gap >= 2 * type->size &&
		                place.gap % type->size <= LONGEST_PADDING &&
		                weigh(extents, type, place.node, place.offset + type->size) > 0;
		ret->count = is_array ? place.gap / type->size : 1;
		ret->size = ret->count * type->size;
		ret->may_go_on = !is_array && has_wider(extents, type);
	}
}

bool extents_measure(struct extents *extents, const struct pointer_field *field, const struct chunk *chunk,
                     uint64_t offset, struct extent_of_value *ret)
{
	const struct graph *graph = extents->values->graph;
	struct place place = {.node = chunk->object,
	                      .offset = offset,
	                      .gap = chunk_next_place(extents->chunks, chunk, offset + 1) - offset,
	                      .rest = chunk_span(extents->chunks, chunk) - offset};
	struct type *type =
		field->step->kind == STEP_CHOICE ? choose_arm(extents, field->step, place) : field->target;
	if (!type || !type->size || type->kind == TYPE_FUNCTION || type->kind == TYPE_OPAQUE)
		return false;
	if (type->kind == TYPE_CHAR) {
		*ret = (struct extent_of_value){.type = type, .size = text_size(graph, place)};
		return ret->size;
	}
	const struct layout *layout = layout_of(extents->values, type);
	struct type *class = layout->has_vtable ? class_at_place(extents, place) : NULL;
	if (layout->has_vtable && !class)
		return false;
	type = class && class->size >= type->size ? class : type;
	if (offset % graph->word_size || layout_of(extents->values, type)->least_size > place.rest ||
	    weigh(extents, type, place.node, offset) < 0)
		return false;
	uint64_t count = class || layout->is_storage || layout->tail_element
	                         ? 0
	                         : find_count(extents, field, type, place.gap);
	*ret = (struct extent_of_value){
		.type = type, .count = count ? count : 1, .size = (count ? count : 1) * type->size};
	if (class) {
		ret->may_go_on = class != type;
	} else if (!count && type_is_record(type)) {
		measure_record(extents, field, place, ret);
	} else if (!count) {
		ret->count = type->kind == TYPE_POINTER ? max_u64(count_pointers(graph, place), 1) : 1;
		ret->may_go_on = true;
	}
	ret->size = min_u64(ret->size, place.rest);
	return true;
}

void extents_free(struct extents *extents)
{
	vector_free(&extents->tallies);
	map_free(&extents->classes);
	map_free(&extents->has_wider);
}
