// Finding a text in an object, wherever the snapshot keeps its bytes.
#include "descriptions/describer.h"

static bool straddles(const struct snapshot *snapshot, struct range object, uint64_t seam, const char *text)
{
	size_t length = strlen(text);
	uint64_t start = seam - min_u64(length - 1, seam - object.start),
		 end = min_u64(seam + length - 1, object.end);
	AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, end - start + 1);
	return snapshot_read(snapshot, start, bytes, end - start) && memmem(bytes, end - start, text, length);
}

bool object_contains(const struct graph *graph, uint32_t object, const char *text)
{
	const struct snapshot *snapshot = graph->heaps->snapshot;
	struct range whole = {.start = block_start(graph->objects, object),
	                      .end = block_end(graph->objects, object)};
	struct range rest = whole;
	for (struct extent stored; snapshot_next_stored(snapshot, &rest, &stored);)
		if (memmem(stored.bytes, stored.end - stored.start, text, strlen(text)) ||
		    (stored.end < whole.end && straddles(snapshot, whole, stored.end, text)))
			return true;
	return false;
}
