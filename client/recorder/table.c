// The shadows and stacks that format.h describes. Whatever is added is first made whole and then published.
#include "recorder.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { BUCKET_BITS = 18, MAX_PROBES = 256 };

static uint64_t shadows[REGION_SLOTS], segments[MAX_SEGMENTS];
static uint32_t buckets[1 << BUCKET_BITS];
static uint64_t stack_units = 1; // no stack has the number 0

__attribute__((used)) static volatile struct recording recording = {.magic = RECORDING_MAGIC,
                                                                    .version = RECORDING_VERSION};

// Fills an empty slot with a new mapping that begins with that word. Returns what the slot then holds.
static uint64_t fill_slot(uint64_t *slot, size_t size, uint64_t first_word)
{
	int saved_errno = errno;
	recording.segments = (uintptr_t)segments;
	recording.shadows = (uintptr_t)shadows;
	uint64_t *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory != MAP_FAILED) {
		uint64_t empty = 0;
		madvise(memory, size, MADV_NOHUGEPAGE);
		*memory = first_word;
		if (!SWAP(slot, &empty, (uintptr_t)memory))
			munmap(memory, size);
	}
	errno = saved_errno;
	return LOAD(slot);
}

static inline uint32_t *find_entry(const void *block, bool may_add)
{
	uint64_t address = (uintptr_t)block, region = address >> REGION_BITS;
	for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
		uint64_t *slot = &shadows[(region + (uint64_t)probe * 4099) % REGION_SLOTS], found = LOAD(slot);
		if (!found && may_add)
			found = fill_slot(slot, SHADOW_BYTES, region);
		struct shadow *shadow = (struct shadow *)(uintptr_t)found;
		if (!shadow)
			break;
		if (shadow->region == region)
			return &shadow->entries[shadow_index(address)];
	}
	return NULL;
}

void *table_put(void *block, uint32_t entry)
{
	if (!block)
		return NULL;
	uint32_t *place = find_entry(block, true);
	if (place)
		*place = entry;
	else
		__atomic_fetch_add(&recording.missed, 1, __ATOMIC_RELAXED);
	return block;
}

uint32_t table_remove(const void *block)
{
	uint32_t *place = block ? find_entry(block, false) : NULL, entry = place ? *place : 0;
	if (entry)
		*place = 0;
	return entry;
}

static struct recorded_stack *stack_numbered(uint32_t number)
{
	uint64_t *segment = (uint64_t *)(uintptr_t)LOAD(&segments[number >> SEGMENT_BITS]);
	return (struct recorded_stack *)&segment[number % (1 << SEGMENT_BITS)];
}

// Returns the number of a new stack of that depth, or 0.
static uint32_t reserve_stack(unsigned depth)
{
	uint64_t first, segment;
	do {
		first = __atomic_fetch_add(&stack_units, 1 + depth, __ATOMIC_RELAXED);
		segment = first >> SEGMENT_BITS;
	} while ((first + depth) >> SEGMENT_BITS != segment);
	if (segment >= MAX_SEGMENTS)
		return 0;
	return LOAD(&segments[segment]) || fill_slot(&segments[segment], SEGMENT_BYTES, 0) ? first : 0;
}

// Two threads that meet a new stack together may each add it, which does no harm.
static uint32_t intern_stack(const uint64_t *returns, unsigned depth)
{
	uint64_t hash = 0;
	for (unsigned i = 0; i < depth; i++)
		hash = (hash << 7 | hash >> 57) + returns[i];
	uint32_t *bucket = &buckets[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
	for (uint32_t number = LOAD(bucket); number;) {
		const struct recorded_stack *stack = stack_numbered(number);
		if (stack->depth == depth && memcmp(stack->returns, returns, depth * sizeof *returns) == 0)
			return number;
		number = stack->next;
	}
	uint32_t number = reserve_stack(depth);
	if (!number)
		return 0;
	struct recorded_stack *stack = stack_numbered(number);
	stack->depth = depth;
	memcpy(stack->returns, returns, depth * sizeof *returns);
	stack->next = LOAD(bucket);
	while (!SWAP(bucket, &stack->next, number)) {
	}
	return number;
}

uint32_t table_entry_of_caller(void *const *frame)
{
	uint64_t returns[STACK_DEPTH];
	uint32_t number = intern_stack(returns, unwind_callers(frame, returns));
	if (number)
		return number | ENTRY_MARK;
	__atomic_fetch_add(&recording.missed, 1, __ATOMIC_RELAXED);
	return 0;
}
