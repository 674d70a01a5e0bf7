// Finds the reachable objects, by following references from outside the heap.
//
// What a global handle leads to is sure to be an object. A word of a stack or of an isolate may be stale, and lead
// to garbage whose own references dangle. So what only those reach is marked apart, and gives way where the two
// overlap.
#include "heapwalkers/v8/v8.h"

/** The few objects whose size we guess can give that many references to no object. */
enum { MOST_STRAY_REFERENCES = 8 };

struct tracer {
	struct v8 *v8;
	u64_vector pending;
	bool is_sure;
	uint64_t moved; // the sure references to where an object no longer is
};

static void reach(struct tracer *tracer, uint64_t value)
{
	struct page *page = is_strong(value) ? v8_page_at(tracer->v8, value) : NULL;
	uint64_t bit = value % V8_PAGE / WORD;
	if (!page || bitmap_get(page->sure, bit) || bitmap_get(page->unsure, bit))
		return;
	struct v8_reader *reader = &tracer->v8->reader;
	uint64_t first = read_u64(&reader->memory, value - STRONG_TAG);
	const struct v8_class *class = v8_class_of(reader, first);
	if (page->is_evacuated || !class) { // a moved object's first word is its new address
		tracer->moved += tracer->is_sure &&
		                 (page->is_evacuated || (first % WORD == 0 && v8_page_at(tracer->v8, first)));
	} else if (class->shape != SHAPE_FILLER && class->shape != SHAPE_FREE_SPACE) {
		bitmap_set(tracer->is_sure ? page->sure : page->unsure, bit);
		vector_push(&tracer->pending, value);
	}
}

static void trace_from(struct tracer *tracer, bool is_sure)
{
	struct v8 *v8 = tracer->v8;
	tracer->is_sure = is_sure;
	vector_each(reference, &v8->outside)
		if ((reference->kind == HELD_BY_HANDLE) == is_sure)
			reach(tracer, reference->value);
	struct reader holder = {.snapshot = v8->heap->snapshot};
	while (tracer->pending.count) {
		struct v8_object object = v8_object(&v8->reader, vector_pop(&tracer->pending));
		uint64_t size = v8_size(&v8->reader, object, v8_page_at(v8, object.address)->end);
		uint64_t end = size ? v8_references_end(&v8->reader, object, size) : 0;
		for (uint64_t offset = 0; offset < end; offset += WORD)
			if (!v8_is_weak_field(object, offset))
				reach(tracer, read_u64(&holder, object.address + offset));
	}
}

bool v8_trace(struct v8 *v8)
{
	struct tracer tracer = {.v8 = v8};
	trace_from(&tracer, true);
	trace_from(&tracer, false);
	vector_free(&tracer.pending);
	return tracer.moved <= MOST_STRAY_REFERENCES;
}
