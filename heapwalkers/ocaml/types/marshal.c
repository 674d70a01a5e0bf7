// A marshalled value is a header and then its blocks, depth first, each after a code that gives its kind and size.
// A block that was seen before is given by its number. From OCaml 5.1 the body may be compressed with zstd.
#include "heapwalkers/ocaml/types/marshal.h"

#include "base/numbers.h"

#include <zstd.h>

#define MAGIC_COMPRESSED 0x8495a6bd
#define MAGIC_SMALL 0x8495a6be

enum { MAX_BODY = 1 << 28 };

enum code {
	CODE_INT8 = 0x00,
	CODE_INT64 = 0x03,
	CODE_SHARED8 = 0x04,
	CODE_SHARED32 = 0x06,
	CODE_BLOCK32 = 0x08,
	CODE_STRING8 = 0x09,
	CODE_STRING32 = 0x0a,
	CODE_DOUBLE_BIG = 0x0b,
	CODE_DOUBLE_LITTLE = 0x0c,
	CODE_CUSTOM_FIXED = 0x19,
	CODE_SMALL_STRING = 0x20,
	CODE_SMALL_INT = 0x40,
	CODE_SMALL_BLOCK = 0x80,
};

struct unfilled {
	struct datum *block;
	uint32_t filled;
};

struct decoder {
	struct pool *pool;
	struct input input;
	bool has_failed;
	bool counts_from_start; // else a shared block's number counts back from the latest
	size_t fields_owed;
	VECTOR(const struct datum *) seen;
	VECTOR(struct unfilled) unfilled;
};

static size_t bytes_left(const struct decoder *decoder)
{
	return decoder->input.end - decoder->input.next;
}

static const uint8_t *take(struct decoder *decoder, uint64_t size)
{
	decoder->has_failed |= size > bytes_left(decoder);
	if (decoder->has_failed)
		return NULL;
	decoder->input.next += size;
	return decoder->input.next - size;
}

static uint64_t take_number(struct decoder *decoder, unsigned size)
{
	const uint8_t *bytes = take(decoder, size);
	uint64_t number = 0;
	for (unsigned i = 0; bytes && i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static uint64_t take_varying_number(struct decoder *decoder)
{
	uint64_t number = 0, byte;
	do {
		byte = take_number(decoder, 1);
		number = number << 7 | (byte & 0x7f);
	} while (byte & 0x80);
	return number;
}

static const struct datum *integer(uint64_t value)
{
	return (const struct datum *)(uintptr_t)(value << 1 | 1);
}

static const struct datum *take_string(struct decoder *decoder, uint64_t size)
{
	const uint8_t *bytes = take(decoder, size);
	if (!bytes)
		return NULL;
	struct datum *string = pool_allocate(decoder->pool, sizeof *string + size + 1);
	*string = (struct datum){.size = size, .tag = DATUM_STRING};
	memcpy(string->fields, bytes, size);
	return *vector_push(&decoder->seen, string);
}

// Each field takes a byte at least, which bounds what a false size can make us allocate.
static const struct datum *begin_block(struct decoder *decoder, unsigned tag, uint32_t size)
{
	decoder->fields_owed += size;
	if (decoder->fields_owed > bytes_left(decoder))
		return NULL;
	struct datum *block = pool_allocate(decoder->pool, sizeof *block + size * sizeof(void *));
	*block = (struct datum){.size = size, .tag = tag};
	if (size) {
		vector_push(&decoder->seen, block);
		vector_push(&decoder->unfilled, (struct unfilled){.block = block});
	}
	return block;
}

static const struct datum *take_shared(struct decoder *decoder, unsigned size)
{
	uint64_t number = take_number(decoder, size);
	uint64_t index = decoder->counts_from_start ? number : decoder->seen.count - number;
	return index < decoder->seen.count ? decoder->seen.items[index] : NULL;
}

// The compiler's files have no custom blocks but boxed integers: "_i", "_j" and "_n".
static const struct datum *take_boxed_integer(struct decoder *decoder)
{
	const uint8_t *name = take(decoder, 3);
	if (!name || name[0] != '_' || name[2])
		return NULL;
	bool is_wide = name[1] == 'j' || (name[1] == 'n' && take_number(decoder, 1) == 2);
	return take_string(decoder, is_wide ? 8 : 4);
}

static const struct datum *take_item(struct decoder *decoder)
{
	unsigned code = take_number(decoder, 1);
	if (code >= CODE_SMALL_BLOCK)
		return begin_block(decoder, code & 0xf, code >> 4 & 7);
	if (code >= CODE_SMALL_INT)
		return integer(code & 0x3f);
	if (code >= CODE_SMALL_STRING)
		return take_string(decoder, code & 0x1f);
	switch (code) {
	case CODE_INT8 ... CODE_INT64:
		return integer(sign_extend(take_number(decoder, 1U << code), 8U << code));
	case CODE_SHARED8 ... CODE_SHARED32:
		return take_shared(decoder, 1U << (code - CODE_SHARED8));
	case CODE_BLOCK32: {
		uint32_t header = take_number(decoder, 4);
		return begin_block(decoder, header & 0xff, header >> 10);
	}
	case CODE_STRING8:
	case CODE_STRING32:
		return take_string(decoder, take_number(decoder, code == CODE_STRING8 ? 1 : 4));
	case CODE_DOUBLE_BIG:
	case CODE_DOUBLE_LITTLE:
		return take_string(decoder, sizeof(double));
	case CODE_CUSTOM_FIXED:
		return take_boxed_integer(decoder);
	default:
		return NULL;
	}
}

static const struct datum *read_body(struct pool *pool, const uint8_t *bytes, size_t size, bool was_compressed)
{
	struct decoder decoder = {
		.pool = pool, .input = {.next = bytes, .end = bytes + size}, .counts_from_start = was_compressed};
	const struct datum *whole = take_item(&decoder), *item = whole;
	while (item && !decoder.has_failed && decoder.unfilled.count) {
		struct unfilled *top = vector_last(&decoder.unfilled);
		const struct datum **field = &top->block->fields[top->filled++];
		decoder.unfilled.count -= top->filled == top->block->size;
		decoder.fields_owed--;
		*field = item = take_item(&decoder);
	}
	vector_free(&decoder.seen);
	vector_free(&decoder.unfilled);
	return item && !decoder.has_failed && !bytes_left(&decoder) ? whole : NULL;
}

static const struct datum *read_compressed(struct decoder *header)
{
	take(header, 1); // the header's size
	uint64_t packed_size = take_varying_number(header), size = take_varying_number(header);
	for (int i = 0; i < 3; i++) // counts of blocks and of words
		take_varying_number(header);
	const uint8_t *packed = take(header, packed_size);
	if (!packed || !size || size > MAX_BODY)
		return NULL;
	AUTO_FREE uint8_t *body = NEW_ARRAY(uint8_t, size);
	if (ZSTD_decompress(body, size, packed, packed_size) != size)
		return NULL;
	return read_body(header->pool, body, size, true);
}

static const struct datum *read_plain(struct decoder *header)
{
	uint64_t size = take_number(header, 4);
	take(header, 12); // counts of blocks and of words
	const uint8_t *body = take(header, size);
	return body && size <= MAX_BODY ? read_body(header->pool, body, size, false) : NULL;
}

const struct datum *datum_read(struct pool *pool, struct input *input)
{
	struct decoder header = {.pool = pool, .input = *input};
	uint64_t magic = take_number(&header, 4);
	const struct datum *datum = NULL;
	if (magic == MAGIC_SMALL)
		datum = read_plain(&header);
	else if (magic == MAGIC_COMPRESSED)
		datum = read_compressed(&header);
	*input = header.input;
	return datum;
}

size_t datum_length(const struct datum *list)
{
	const struct datum *landmark = NULL;
	size_t length = 0;
	for (; datum_at(list, 0); list = datum_at(list, 1)) {
		if (list == landmark)
			return 0;
		length++;
		if (!(length & (length - 1)))
			landmark = list;
	}
	return length;
}
