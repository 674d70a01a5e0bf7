// The input chooses a release of glibc, and then words to overwrite in a sound heap of its layout.
#include "fuzz.h"

static uint64_t take_address(struct cursor *input, unsigned word)
{
	uint64_t offset = cursor_number(input, 2) * word % ((uint64_t)MADE_MAPPINGS * MADE_SIZE);
	return (offset / MADE_SIZE + 1) * MADE_STRIDE + offset % MADE_SIZE;
}

static uint64_t take_value(struct cursor *input, uint64_t place, unsigned word)
{
	switch (cursor_number(input, 1) % 4) {
	case 0:
		return cursor_number(input, 2);
	case 1:
		return take_address(input, word);
	case 2:
		return take_address(input, word) ^ place >> 12;
	default:
		return cursor_number(input, 8);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor input = {bytes, size};
	const struct release *release = &releases[cursor_number(&input, 1) % LENGTH(releases)];
	uint64_t choices = cursor_number(&input, 1);
	struct made made;
	made_build(&made, release);
	while (input.left) {
		uint64_t place = take_address(&input, release->word);
		made_put(&made, place, take_value(&input, place, release->word));
	}
	byte_vector core = {0};
	made_core(&made, !(choices & 1), &core);
	size_t lost = choices & 2 ? (choices >> 2) * (sizeof made.memory / 64) : 0;
	inspect_core(core.items, core.count - lost);
	vector_free(&core);
	return 0;
}
