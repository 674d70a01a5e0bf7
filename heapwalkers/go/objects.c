// Where an object's pointers are, as the collector knows it.
//
// Up to Go 1.21 each arena has a bitmap of its words. From 1.22 a span of small objects ends with its own bitmap,
// and a larger object has a header that points at its type, whose bitmap repeats for an array.
#include "heapwalkers/go/go.h"

enum { MARKS_IN_SPAN = 128 };

struct go_object go_object(struct go *go, uint32_t index)
{
	if (index == NO_OBJECT)
		return (struct go_object){.index = index};
	uint64_t start = block_start(&go->heap->all->objects, index);
	const struct span **recent = &go->recent_spans[start / GO_PAGE % LENGTH(go->recent_spans)], *span = *recent;
	if (!span || start < span->start || start >= span->end)
		span = ranges_find(&go->spans, start);
	if (!span || block_heap(&go->heap->all->objects, index) != go->heap->id)
		return (struct go_object){.index = index};
	*recent = span;
	return (struct go_object){.index = index,
	                          .span = span,
	                          .address = start + span->header,
	                          .size = span->object_size - span->header};
}

struct go_object go_object_at(struct go *go, uint64_t address)
{
	return go_object(go, heaps_object_at(go->heap->all, address));
}

uint64_t go_rounded_size(const struct go *go, uint64_t size, bool has_pointers)
{
	static const uint16_t classes[] = {
		8,     16,    24,    32,    48,    64,    80,    96,    112,   128,   144,  160,   176,   192,
		208,   224,   240,   256,   288,   320,   352,   384,   416,   448,   480,  512,   576,   640,
		704,   768,   896,   1024,  1152,  1280,  1408,  1536,  1792,  2048,  2304, 2688,  3072,  3200,
		3456,  4096,  4864,  5376,  6144,  6528,  6784,  6912,  8192,  9472,  9728, 10240, 10880, 12288,
		13568, 14336, 16384, 18432, 19072, 20480, 21760, 24576, 27264, 28672, 32768};
	if (!has_pointers && size < TINY_SIZE)
		return TINY_SIZE;
	uint64_t header = go->layout.span.large_type && has_pointers && size > LARGEST_WITHOUT_HEADER ? WORD : 0;
	for (size_t i = 0; i < LENGTH(classes); i++)
		if (size + header <= classes[i])
			return classes[i] - header;
	return align_up(size, GO_PAGE);
}

uint64_t go_header_of(struct go *go, const struct go_object *object)
{
	const struct span *span = object->span;
	if (span->header)
		return read_u64(&go->reader, object->address - span->header);
	bool has_type = span->is_large && span->has_pointers && go->layout.span.large_type;
	return has_type ? read_u64(&go->reader, span->record + go->layout.span.large_type) : 0;
}

/** Goes through an object's words, 64 at a time. Begin with {go, object}. */
struct mask_cursor {
	struct go *go;
	const struct go_object *object;
	uint64_t word; // the first that is still to come
	bool has_ended;
};

// Each byte has four bits for "pointer", and four for "this word or a later one is a pointer".
static uint64_t bits_of_go_119(struct mask_cursor *cursor, uint64_t address, unsigned count)
{
	uint64_t mask = 0;
	for (unsigned i = 0; i < count && !cursor->has_ended; i++, address += WORD) {
		uint64_t word = address % GO_ARENA / WORD, arena = map_get(&cursor->go->arenas, address / GO_ARENA);
		uint8_t bits = read_u8(&cursor->go->bitmap_reader, arena + word / 4) >> word % 4;
		cursor->has_ended = !(bits & 0x10);
		mask |= (uint64_t)(bits & !cursor->has_ended) << i;
	}
	return mask;
}

// A second bitmap tells, for each word of the first, that the object which crosses its end has no more pointers.
static uint64_t bits_of_go_120(struct mask_cursor *cursor, uint64_t address, unsigned count)
{
	struct reader *reader = &cursor->go->bitmap_reader;
	uint64_t mask = 0;
	for (unsigned done = 0; done < count && !cursor->has_ended;) {
		uint64_t at = address + (uint64_t)done * WORD, word = at % GO_ARENA / WORD, cell = word / 64;
		uint64_t arena = map_get(&cursor->go->arenas, at / GO_ARENA),
			 taken = min_u64(64 - word % 64, count - done);
		mask |= low_bits(read_u64(reader, arena + cell * WORD) >> word % 64, taken) << done;
		done += taken;
		if ((word + taken) % 64 == 0)
			cursor->has_ended = read_u8(reader, arena + GO_ARENA / 64 + cell / 8) >> cell % 8 & 1;
	}
	return mask;
}

static uint64_t bits_in_span(struct go *go, const struct go_object *object, unsigned count)
{
	const struct span *span = object->span;
	uint64_t bitmap = span->end - (span->end - span->start) / 64, word = (object->address - span->start) / WORD;
	if (go->binary.has_marks_in_spans && span->object_size > WORD)
		bitmap -= MARKS_IN_SPAN;
	uint64_t mask = read_u64(&go->reader, bitmap + word / 64 * WORD) >> word % 64;
	if (word % 64 + count > 64)
		mask |= read_u64(&go->reader, bitmap + (word / 64 + 1) * WORD) << (64 - word % 64);
	return low_bits(mask, count);
}

struct type_bits {
	uint64_t words, pointer_words;
	uint8_t bits[];
};

// The bitmap of a huge type is made when the collector first needs it. Until then we take each word for a pointer.
static const struct type_bits *bits_of_type(struct go *go, uint64_t descriptor, uint64_t largest)
{
	enum { TYPE_FLAGS = 20, TYPE_BITMAP = 32, IS_MADE_LATER = 16 };
	struct type_bits *type = map_get_pointer(&go->masks, descriptor);
	uint64_t size = type ? 0 : go_constant(&go->binary, descriptor, WORD);
	if (type || size < WORD || size > largest)
		return type;
	uint64_t pointer_words = min_u64(go_constant(&go->binary, descriptor + WORD, WORD), size) / WORD;
	uint64_t bitmap = go_constant(&go->binary, descriptor + TYPE_BITMAP, WORD), bytes = (pointer_words + 7) / 8;
	if (go->binary.minor >= 24 && go_constant(&go->binary, descriptor + TYPE_FLAGS, 1) & IS_MADE_LATER)
		bitmap = go_constant(&go->binary, bitmap, WORD);
	type = pool_allocate(&go->heap->pool, sizeof *type + bytes);
	*type = (struct type_bits){.words = size / WORD, .pointer_words = pointer_words};
	if (!program_read(go->binary.program, bitmap, type->bits, bytes))
		memset(type->bits, UINT8_MAX, bytes);
	map_put_pointer(&go->masks, descriptor, type);
	return type;
}

static uint64_t bits_by_header(struct mask_cursor *cursor, unsigned count)
{
	const struct type_bits *type =
		bits_of_type(cursor->go, go_header_of(cursor->go, cursor->object), cursor->object->size);
	uint64_t mask = 0;
	cursor->has_ended = !type;
	for (uint64_t i = 0, word = type ? cursor->word % type->words : 0; type && i < count; i++) {
		if (word < type->pointer_words)
			mask |= (uint64_t)(type->bits[word / 8] >> word % 8 & 1) << i;
		word = word + 1 == type->words ? 0 : word + 1;
	}
	return mask;
}

static uint64_t next_mask(struct mask_cursor *cursor)
{
	struct go *go = cursor->go;
	const struct go_object *object = cursor->object;
	uint64_t address = object->address + cursor->word * WORD, mask;
	unsigned count = min_u64(object->size / WORD - cursor->word, 64);
	if (!go->layout.span.large_type)
		mask = (go->binary.minor >= 20 ? bits_of_go_120 : bits_of_go_119)(cursor, address, count);
	else if (object->span->object_size <= LARGEST_WITHOUT_HEADER)
		mask = bits_in_span(go, object, count);
	else
		mask = bits_by_header(cursor, count);
	cursor->word += count;
	cursor->has_ended |= cursor->word == object->size / WORD;
	return mask;
}

uint64_t go_object_mask(struct go *go, const struct go_object *object)
{
	return object->span->has_pointers ? next_mask(&(struct mask_cursor){.go = go, .object = object}) : 0;
}

void go_find_pointers(struct go *go, const struct go_object *object, u64_vector *ret)
{
	ret->count = 0;
	for (struct mask_cursor cursor = {.go = go, .object = object, .has_ended = !object->span->has_pointers};
	     !cursor.has_ended;) {
		uint64_t first = object->address + cursor.word * WORD;
		for (uint64_t mask = next_mask(&cursor); mask; mask &= mask - 1) {
			uint64_t slot = first + (uint64_t)__builtin_ctzll(mask) * WORD;
			if (read_u64(&go->reader, slot))
				vector_push(ret, slot);
		}
	}
}
