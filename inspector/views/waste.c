// What could be smaller, by kind and type. A row's item is its class.
#include "base/bitmap.h"
#include "views/view.h"

static const struct column columns[] = {
	{"kind", COLUMN_TEXT, COLUMN_KEY},
	{"type", COLUMN_TEXT, COLUMN_KEY},
	{"count", COLUMN_COUNT, COLUMN_COMPARED},
	{"wasted_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{"example", COLUMN_ADDRESS},
	{0},
};

enum kind { DUPLICATE, CAPACITY, PADDING, ROUNDING, PINNING, KIND_COUNT };

static const char *const kind_names[] = {"duplicate", "capacity", "padding", "rounding", "pinning"};

struct waste {
	uint64_t count, bytes, worst;
	uint32_t example;
};

struct survey {
	struct analysis *analysis;
	const uint32_t *class_of; // by object; ROOT_CLASS for those that do not count
	struct waste *wastes;     // by class and kind
	const atomic_bool *is_stopped;
};

static bool goes_on(const struct survey *survey, uint32_t object)
{
	return object < survey->analysis->graph->object_count && !(survey->is_stopped && *survey->is_stopped);
}

static uint32_t *classes_by_object(const struct analysis *analysis, const uint64_t *selected)
{
	const struct ownership *ownership = analysis->ownership;
	uint32_t *class_of = NEW_FULL_ARRAY(uint32_t, analysis->graph->object_count);
	for (uint32_t place = 1; place < ownership->count; place++)
		if (ownership_is_object(ownership, place) && (!selected || bitmap_get(selected, place)) &&
		    ownership_state(ownership, place) != STATE_GARBAGE)
			class_of[ownership->nodes[place]] = class_id_at(&analysis->classes, place);
	return class_of;
}

static void add(struct survey *survey, enum kind kind, uint32_t object, uint64_t bytes)
{
	if (!bytes || survey->class_of[object] == ROOT_CLASS)
		return;
	struct waste *waste = &survey->wastes[(size_t)survey->class_of[object] * KIND_COUNT + kind];
	waste->count++;
	waste->bytes += bytes;
	if (bytes > waste->worst) {
		waste->worst = bytes;
		waste->example = object;
	}
}

/** A hash of a string up to its end, or of a buffer's used part; 0 if the object is neither. */
static uint64_t hash_contents(const struct analysis *analysis, uint32_t object)
{
	const struct label *label = typing_label(analysis->typing, object);
	if (label->form != FORM_ARRAY || label->type->kind < TYPE_BOOL || label->type->kind > TYPE_FLOAT)
		return 0;
	struct range used = typing_used_part(analysis->typing, object);
	uint64_t start = block_start(&analysis->heaps->objects, object) + used.start, size = used.end - used.start;
	const struct extent *extent = ranges_find(&analysis->snapshot->extents, start);
	if (!extent || !extent->bytes || extent->end - start < size)
		return 0;
	const uint8_t *bytes = extent->bytes + (start - extent->start);
	// Without a container's word for it, the bytes asked for are the ones that are sure to be the program's.
	uint64_t sure = min_u64(size, heaps_smallest_request(analysis->heaps, object));
	const uint8_t *end = label->type->kind == TYPE_CHAR ? memchr(bytes, 0, size) : NULL;
	if (end && (uint64_t)(end - bytes) + 1 >= sure)
		size = end - bytes;
	return size ? hash_pair(hash_bytes(bytes, size), label->type->id) : 0;
}

static void find_duplicates(struct survey *survey)
{
	struct map seen = {0};
	for (uint32_t object = 0; goes_on(survey, object); object++) {
		uint64_t hash = hash_contents(survey->analysis, object);
		if (hash && map_get(&seen, hash))
			add(survey, DUPLICATE, object, block_size(&survey->analysis->heaps->objects, object));
		else if (hash)
			map_put(&seen, hash, 1);
	}
	map_free(&seen);
}

static void find_unused_bytes(struct survey *survey)
{
	struct typing *typing = survey->analysis->typing;
	const struct heaps *heaps = survey->analysis->heaps;
	vector_each(buffer, &typing->partly_used) {
		uint64_t asked = heaps_smallest_request(heaps, buffer->object);
		add(survey, CAPACITY, buffer->object, asked - min_u64(asked, buffer->end - buffer->start));
	}
	AUTO_FREE uint64_t *paddings = NEW_ARRAY(uint64_t, typing->labels.count);
	for (size_t i = 0; i < typing->labels.count; i++)
		if (typing->labels.items[i].name && typing->labels.items[i].type &&
		    typing->labels.items[i].type->origin.entry)
			paddings[i] = type_padding(typing->types, typing->labels.items[i].type);
	for (uint32_t object = 0; goes_on(survey, object); object++) {
		const struct label *label = typing_label(typing, object);
		uint64_t padding = paddings[typing_label_id(typing, object)],
			 size = block_size(&heaps->objects, object);
		if (padding && label->form == FORM_ARRAY) {
			struct range used = typing_used_part(typing, object);
			padding *= (used.end - used.start) / label->type->size;
		}
		add(survey, PADDING, object, padding);
		if (label->form == FORM_ONE && label->type->size &&
		    label->offset + label->type->size >= heaps_smallest_request(heaps, object))
			add(survey, ROUNDING, object, size - min_u64(size, label->offset + label->type->size));
	}
}

// A resident page that is mostly free could go back to the system but for its objects. The first is blamed.
static void find_pinned_pages(struct survey *survey)
{
	const struct heaps *heaps = survey->analysis->heaps;
	const struct usage *usage = analysis_usage(survey->analysis);
	uint64_t page_size = heaps->snapshot->page_size, done = 0;
	for (uint32_t object = 0; goes_on(survey, object); object++) {
		const struct heap *heap = heaps_heap_of(heaps, object);
		uint64_t pinned = 0,
			 ends[] = {block_start(&heaps->objects, object), block_end(&heaps->objects, object) - 1};
		for (size_t i = 0; i < LENGTH(ends); i++) {
			uint64_t page = align_down(ends[i], page_size), unused = 0;
			if (page < done)
				continue;
			done = page + page_size;
			for (size_t next = ranges_index(&heap->free_ranges, page);
			     next < heap->free_ranges.count && heap->free_ranges.items[next].start < done; next++)
				unused += min_u64(heap->free_ranges.items[next].end, done) -
				          max_u64(heap->free_ranges.items[next].start, page);
			pinned += unused >= page_size / 2 && ranges_find(&usage->resident, page) ? unused : 0;
		}
		if (pinned && !heap->walker->is_collected) // a collector can move its objects
			add(survey, PINNING, object, pinned);
	}
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	AUTO_FREE struct waste *wastes = NEW_ARRAY(struct waste, analysis->classes.list.count * KIND_COUNT);
	AUTO_FREE uint32_t *class_of = classes_by_object(analysis, selected);
	struct survey survey = {
		.analysis = analysis, .class_of = class_of, .wastes = wastes, .is_stopped = query->is_stopped};
	find_duplicates(&survey);
	find_unused_bytes(&survey);
	find_pinned_pages(&survey);
	for (size_t i = 0; i < analysis->classes.list.count * KIND_COUNT; i++)
		if (wastes[i].count)
			table_add(table, i / KIND_COUNT, TEXT(kind_names[i % KIND_COUNT]),
			          TEXT(analysis->classes.list.items[i / KIND_COUNT].name), NUMBER(wastes[i].count),
			          NUMBER(wastes[i].bytes), NUMBER(analysis_address(analysis, wastes[i].example)));
	table->if_empty = "No waste was found.";
	return NULL;
}

const struct view waste_view = {.name = "waste",
                                .question = "what could be smaller?",
                                .flags = VIEW_FILTERS | VIEW_COMPARES,
                                .columns = columns,
                                .answer = answer};
