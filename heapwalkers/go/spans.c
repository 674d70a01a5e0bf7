// The heap's spans, and which of their slots hold objects.
#include "heapwalkers/common/search.h"
#include "heapwalkers/common/spaces.h"
#include "heapwalkers/go/go.h"

enum { SPAN_IN_USE = 1, SPAN_MANUAL = 2, MOST_SPANS = 1 << 28, MOST_PAGES = 1 << 28, SPANS_TO_CHECK = 8 };

enum { ARENA_OBJECTS, ARENA_STACKS, ARENA_FREE };

struct member_request {
	const char *name;
	uint64_t *offset;
};

static bool find_members(struct go *go, struct go_type *type, const struct member_request *requests)
{
	for (; requests->name; requests++) {
		const struct go_field *field = go_find_field(&go->types, type, requests->name);
		if (!field)
			return false;
		*requests->offset = field->offset;
	}
	return true;
}

bool go_read_layout(struct go *go)
{
	struct go_layout *layout = &go->layout;
	struct go_type *span = go_find_struct(&go->types, "runtime.mspan"),
		       *goroutine = go_find_struct(&go->types, "runtime.g");
	const struct member_request of_span[] = {
		{"startAddr", &layout->span.start},      {"npages", &layout->span.pages},
		{"freeindex", &layout->span.free_index}, {"nelems", &layout->span.count},
		{"allocBits", &layout->span.allocated},  {"spanclass", &layout->span.class},
		{"state", &layout->span.state},          {"elemsize", &layout->span.object_size},
		{"specials", &layout->span.specials},    {0}};
	const struct member_request of_goroutine[] = {{"atomicstatus", &layout->goroutine.status},
	                                              {"goid", &layout->goroutine.id},
	                                              {"sched", &layout->goroutine.context},
	                                              {"syscallsp", &layout->goroutine.system_call_sp},
	                                              {"syscallpc", &layout->goroutine.system_call_pc},
	                                              {0}};
	const struct member_request of_channel[] = {{"elemtype", &layout->channel_element}, {0}};
	const struct member_request of_new_span[] = {{"largeType", &layout->span.large_type}, {0}};
	if (!find_members(go, span, of_span) || !find_members(go, goroutine, of_goroutine) ||
	    !find_members(go, go_find_struct(&go->types, "runtime.hchan"), of_channel) ||
	    (go->binary.minor >= 22 && !find_members(go, span, of_new_span)))
		return false;
	layout->span.index_size = min_u64(go_find_field(&go->types, span, "nelems")->type->size, WORD);
	layout->goroutine.size = goroutine->size;
	layout->goroutine.self = layout->goroutine.context + 2 * (uint64_t)WORD; // after the saved sp and pc
	return true;
}

/** The span's pages; empty if the record makes no sense. */
static struct range pages_of(struct go *go, uint64_t record)
{
	uint64_t start = read_u64(&go->reader, record + go->layout.span.start);
	uint64_t pages = read_u64(&go->reader, record + go->layout.span.pages);
	if (start % GO_PAGE || pages > MOST_PAGES || !is_mapped_array(go->heap->snapshot, start, pages, GO_PAGE))
		return (struct range){0};
	return (struct range){start, start + pages * GO_PAGE};
}

// A slice that has a mapping to itself, and whose elements are spans.
static bool is_span_list(struct go *go, uint64_t address, uint64_t list)
{
	uint64_t length = read_u64(&go->reader, address + WORD),
		 capacity = read_u64(&go->reader, address + 2 * (uint64_t)WORD);
	if (list % SMALLEST_PAGE || length < SPANS_TO_CHECK || length > capacity || capacity > MOST_SPANS ||
	    capacity < SMALLEST_PAGE || !is_mapped_array(go->heap->snapshot, list, capacity, WORD))
		return false;
	int sound = 0;
	for (uint64_t i = 0; i < SPANS_TO_CHECK; i++)
		sound += pages_of(go, read_u64(&go->reader, list + i * WORD)).end != 0;
	return sound > SPANS_TO_CHECK / 2;
}

static void add_span(struct go *go, uint64_t record, range_vector *manual)
{
	const struct go_layout *layout = &go->layout;
	uint8_t state = read_u8(&go->reader, record + layout->span.state);
	if (state != SPAN_IN_USE && state != SPAN_MANUAL)
		return;
	struct range pages = pages_of(go, record);
	uint8_t class =
		read_u8(&go->reader, record + layout->span.class); // a size class, and a bit for "no pointers"
	struct span span = {.start = pages.start,
	                    .end = pages.end,
	                    .record = record,
	                    .object_size = read_u64(&go->reader, record + layout->span.object_size),
	                    .has_pointers = !(class & 1),
	                    .is_large = class >> 1 == 0};
	if (layout->span.large_type && span.has_pointers && !span.is_large &&
	    span.object_size > LARGEST_WITHOUT_HEADER)
		span.header = WORD;
	if (pages.end && state == SPAN_MANUAL)
		vector_push(manual, pages);
	else if (span.object_size && span.object_size % WORD == 0 && span.object_size <= pages.end - pages.start)
		vector_push(&go->spans, span);
	else
		journal_problem(go->heap->journal, PROBLEM_DAMAGED_HEADER, record,
		                "a span of Go's heap is out of bounds");
}

// The slots below an index are all in use. For the others the last collection has left a bitmap.
static void add_objects(struct go *go, const struct span *span)
{
	const struct go_layout *layout = &go->layout;
	uint64_t size = span->object_size;
	uint64_t count =
		min_u64(read_unsigned(&go->reader, span->record + layout->span.count, layout->span.index_size),
	                (span->end - span->start) / size);
	uint64_t free_index =
		read_unsigned(&go->reader, span->record + layout->span.free_index, layout->span.index_size);
	uint64_t bits = read_u64(&go->reader, span->record + layout->span.allocated), free_count = 0;
	add_held_space(go->heap, ARENA_OBJECTS, span->start, span->end);
	for (uint64_t i = 0; i <= count; i++) {
		if (i < count && i >= free_index && !(read_u8(&go->reader, bits + i / 8) >> i % 8 & 1)) {
			free_count++;
			continue;
		}
		heap_add_free(go->heap, span->start + (i - free_count) * size, free_count * size, free_count);
		free_count = 0;
		if (i < count)
			heap_add_block(go->heap, span->start + i * size, size, span->header);
	}
}

// Stacks lie in spans that the runtime manages by hand, as do the collector's buffers.
static void add_stacks(struct go *go, range_vector *manual)
{
	range_vector stacks = {0};
	size_t kept = 0;
	ranges_merge(manual);
	vector_each(goroutine, &go->goroutines) {
		const struct range *span = ranges_find(manual, goroutine->start);
		if (!span || goroutine->end > span->end)
			continue;
		heap_add_block(go->heap, goroutine->start, goroutine->end - goroutine->start, 0);
		ranges_append(&stacks, goroutine->start, goroutine->end);
		go->goroutines.items[kept++] = *goroutine;
	}
	go->goroutines.count = kept;
	vector_each(span, manual) {
		add_held_space(go->heap, ARENA_STACKS, span->start, span->end);
		for (struct range rest = *span, gap; ranges_next_gap(&stacks, &rest, &gap);)
			heap_add_free(go->heap, gap.start, gap.end - gap.start, 1);
	}
	vector_free(&stacks);
}

// The heap grows by arenas, and what no span has of them is free.
static void add_free_pages(struct go *go)
{
	range_vector used = {0}, arenas = {0};
	vector_each(space, &go->heap->spaces) {
		vector_push(&used, (struct range){space->start, space->end});
		vector_push(&arenas,
		            (struct range){align_down(space->start, GO_ARENA), align_up(space->end, GO_ARENA)});
	}
	ranges_merge(&used);
	ranges_merge(&arenas);
	vector_each(arena, &arenas)
		for (struct range gap; ranges_next_gap(&used, arena, &gap);)
			add_idle_space(go->heap, ARENA_FREE, gap.start, gap.end);
	vector_free(&used);
	vector_free(&arenas);
}

// The table of arenas follows the list of spans in mheap_. We know it by an arena's own table of spans.
static void find_arenas(struct go *go)
{
	enum { WORDS_TO_SEARCH = 32, BITMAP_119 = 2 << 20, BITMAP_120 = (1 << 20) + (16 << 10) };
	const uint64_t lowest_address = 0xffff800000000000;
	uint64_t bitmap_size = go->binary.minor >= 20 ? BITMAP_120 : BITMAP_119;
	for (uint64_t word = 0; word < WORDS_TO_SEARCH && !go->arenas.count; word++) {
		uint64_t table = read_u64(&go->reader, go->span_list + word * WORD);
		vector_each(span, &go->spans) {
			for (uint64_t at = span->start; at < span->end; at = align_down(at, GO_ARENA) + GO_ARENA) {
				uint64_t arena =
					read_u64(&go->reader, table + (at - lowest_address) / GO_ARENA * WORD);
				if (!map_get(&go->arenas, at / GO_ARENA) && arena &&
				    read_u64(&go->reader, arena + bitmap_size + at % GO_ARENA / GO_PAGE * WORD) ==
				            span->record)
					map_put(&go->arenas, at / GO_ARENA, arena);
			}
		}
	}
}

bool go_walk_spans(struct go *go)
{
	struct word_cursor cursor = {.snapshot = go->heap->snapshot, .rest = module_statics(go->binary.module)};
	do {
		if (!word_cursor_next(&cursor))
			return false;
	} while (!is_span_list(go, cursor.address, cursor.value));
	go->span_list = cursor.address;
	range_vector manual = {0};
	uint64_t count = read_u64(&go->reader, go->span_list + WORD);
	for (struct word_cursor list = {.snapshot = go->heap->snapshot,
	                               .rest = {cursor.value, cursor.value + count * WORD}};
	     word_cursor_next(&list);)
		add_span(go, list.value, &manual);
	ranges_make_disjoint(&go->spans);
	heap_add_arena(go->heap, (struct arena){.name = "objects"});
	heap_add_arena(go->heap, (struct arena){.name = "stacks"});
	heap_add_arena(go->heap, (struct arena){.name = "free pages"});
	vector_each(span, &go->spans)
		add_objects(go, span);
	go_find_goroutines(go);
	add_stacks(go, &manual);
	add_free_pages(go);
	if (!go->layout.span.large_type)
		find_arenas(go);
	vector_free(&manual);
	return true;
}
