#include "heapwalkers/ocaml/types/md5.h"

#include "base/numbers.h"

#include <math.h>

enum { BLOCK_SIZE = 64, STEPS = 64 };

static void add_block(uint32_t state[4], const uint8_t *block, const uint32_t sines[STEPS])
{
	static const uint8_t rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
	for (size_t step = 0; step < STEPS; step++) {
		const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
		const size_t words[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
		size_t round = step / 16, rotation = rotations[round][step % 4];
		uint32_t sum = a + mixes[round] + sines[step] + load_number(block + words[round] % 16 * 4, 4);
		a = d;
		d = c;
		c = b;
		b += sum << rotation | sum >> (32 - rotation);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

void md5_digest(const uint8_t *bytes, size_t size, uint8_t ret[DIGEST_SIZE])
{
	uint32_t state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}, sines[STEPS];
	for (int i = 0; i < STEPS; i++)
		sines[i] = (uint32_t)ldexp(fabs(sin(i + 1)), 32);
	size_t rest = size % BLOCK_SIZE;
	for (size_t at = 0; at < size - rest; at += BLOCK_SIZE)
		add_block(state, bytes + at, sines);

	uint8_t tail[2 * BLOCK_SIZE] = {0};
	uint64_t bits = (uint64_t)size * 8, tail_size = align_up(rest + 1 + sizeof bits, BLOCK_SIZE);
	memcpy(tail, bytes + size - rest, rest);
	tail[rest] = 0x80;
	memcpy(tail + tail_size - sizeof bits, &bits, sizeof bits);
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(state, tail + at, sines);
	memcpy(ret, state, DIGEST_SIZE);
}
