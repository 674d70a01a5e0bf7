// What the recorder keeps in a process, and heapinspect reads from a snapshot. It is the same on every word size.
//
// The address space is cut into regions. One that has had a block gets a shadow, with an entry for each address
// at which a block can start: 0, or the number of the block's stack. So no block's address is stored anywhere.
// Each distinct stack is stored once, in segments that only grow; its number is its place there, in 8-byte units.
#pragma once

#include <stdint.h>

#define RECORDER_LIBRARY "libheapinspect-recorder.so"
#define RECORDING_MAGIC UINT64_C(0x64726f6365726968)

/** Set in each entry in use, so that a page of entries never looks like pointers or an allocator's header. */
#define ENTRY_MARK UINT32_C(0x80000000)

enum {
	RECORDING_VERSION = 1,

	REGION_BITS = 24,
	REGION_SLOTS = 1 << 16,
	SHADOW_ENTRIES = 1 << (REGION_BITS - 3),
	SHADOW_BYTES = SHADOW_ENTRIES * 4 + (64 << 10), // whole pages of any size

	SEGMENT_BITS = 19,
	SEGMENT_BYTES = 8 << SEGMENT_BITS,
	MAX_SEGMENTS = 512,

	STACK_DEPTH = 24,
};

/** It lies in the library's initialised data. Every version begins with the same two fields. */
struct recording {
	uint64_t magic, version;
	uint64_t shadows;  // the address of REGION_SLOTS addresses of shadows, with 0 for none
	uint64_t segments; // likewise, MAX_SEGMENTS
	uint64_t missed;   // allocations for which there was no room
} __attribute__((aligned(8)));

struct shadow {
	uint64_t region; // the bits of its addresses above REGION_BITS
	uint32_t entries[SHADOW_ENTRIES];
};

struct recorded_stack {
	uint32_t next; // in its hash chain
	uint32_t depth;
	uint64_t returns[]; // innermost first
};

/** Few allocators start blocks at odd multiples of 8. Those get the second half, which so stays untouched. */
static inline uint32_t shadow_index(uint64_t address)
{
	uint32_t offset = address & ((1 << REGION_BITS) - 1);
	return (offset >> 4) + (offset & 8 ? SHADOW_ENTRIES / 2 : 0);
}
