// The input is a marshalled OCaml value, as in a .cmi or .cmt file. It is tried as it is, and behind a sound
// header.
#include "fuzz.h"
#include "heapwalkers/ocaml/types/marshal.h"

enum { MAX_VISITS = 4096 };

// Touches what the reader returned, so that the sanitizers see it. The value may have cycles.
static void visit(const struct datum *root)
{
	VECTOR(const struct datum *) queue = {0};
	vector_push(&queue, root);
	for (size_t i = 0; i < queue.count; i++) {
		const struct datum *datum = queue.items[i];
		if (datum_tag(datum) == DATUM_STRING && strlen(datum_text(datum)) > datum->size)
			abort();
		for (unsigned field = 0; queue.count < MAX_VISITS && datum_at(datum, field); field++)
			vector_push(&queue, datum_at(datum, field));
	}
	datum_length(root);
	vector_free(&queue);
}

static void read_value(const uint8_t *bytes, size_t size)
{
	AUTO(pool_free) struct pool pool = {0};
	visit(datum_read(&pool, &(struct input){bytes, bytes + size}));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	read_value(bytes, size);
	uint32_t header[5] = {__builtin_bswap32(0x8495a6be), __builtin_bswap32(size)};
	AUTO_FREE uint8_t *whole = allocate(1, sizeof header + size);
	memcpy(whole, header, sizeof header);
	memcpy(whole + sizeof header, bytes, size);
	read_value(whole, sizeof header + size);
	return 0;
}
