// The input is a core. Most of a core is memory, so half of the mutations go to its headers and notes.
#include "fuzz.h"

enum { HEADER_BYTES = 6 << 10 };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
	size_t window = 16; // so that nothing after it moves
	if (size <= window || seed % 16 == 0)
		return LLVMFuzzerMutate(bytes, size, room);
	size_t limit = seed % 2 ? min_u64(size, HEADER_BYTES) : size, at = hash_number(seed) % (limit - window);
	while (at + window < limit && !bytes[at]) // little reads the zeros
		at++;
	LLVMFuzzerMutate(bytes + at, window, window);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	inspect_core(bytes, size);
	return 0;
}
