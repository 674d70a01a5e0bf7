// The runtime's records that the heap itself leads to: generations, threads, capabilities and weak pointers.
#include "base/text.h"
#include "heapwalkers/ghc/ghc.h"

enum {
	GENERATION_THREADS = 104,
	GENERATION_WEAKS = 112,
	GENERATION_NEXT = 120, // the oldest leads to itself
	GENERATION_SIZE = 232,
	THREADED_GENERATION_SIZE = 368,
	COUNTING_GENERATION_SIZE = 384, // its lock counts spins: before 9.6, and in the debugging runtime
	// The lock lies in the middle, so these count back from the end. Only a collection uses them.
	GENERATION_OLD_BLOCKS = 80,
	GENERATION_SCAVENGED_LARGE = 56,
	GENERATION_OLD_THREADS = 16,
	MOST_GENERATIONS = 256,

	CAPABILITY_THREAD = 896,
	CAPABILITY_NURSERY_BLOCK = 912,
	CAPABILITY_IN_HASKELL = 960,
	// Releases have put up to two words before the list of new weak pointers. Only that list leads to one.
	CAPABILITY_FIRST_WEAKS = 1160,
	CAPABILITY_LAST_WEAKS = 1176,

	PROFILING_HEADER = 16,
	THREAD_KILLED = 3,
	THREAD_COMPLETE = 4,
};

static bool follow_generations(struct ghc *ghc, uint64_t generation)
{
	ghc->generations.count = 0;
	for (uint32_t number = 0; number < MOST_GENERATIONS; number++) {
		if ((uint32_t)ghc_word(ghc, generation) != number)
			return false;
		vector_push(&ghc->generations, generation);
		uint64_t next = ghc_word(ghc, generation + GENERATION_NEXT), size = next - generation;
		if (!size)
			return true;
		if (size != GENERATION_SIZE && size != THREADED_GENERATION_SIZE && size != COUNTING_GENERATION_SIZE)
			return false;
		generation = next;
	}
	return false;
}

// Between collections the list of old threads is empty, which is a static closure.
static uint64_t guess_generation_size(struct ghc *ghc, uint64_t generation)
{
	if (ghc_info_of(ghc, ghc_word(ghc, generation + GENERATION_SIZE - GENERATION_OLD_THREADS)))
		return GENERATION_SIZE;
	if (ghc_info_of(ghc, ghc_word(ghc, generation + THREADED_GENERATION_SIZE - GENERATION_OLD_THREADS)))
		return THREADED_GENERATION_SIZE;
	return COUNTING_GENERATION_SIZE;
}

static bool find_generations(struct ghc *ghc)
{
	const struct group *youngest = NULL;
	vector_each(group, &ghc->groups)
		if (!youngest && group->generation && !group->generation_number &&
		    follow_generations(ghc, group->generation))
			youngest = group;
	if (!youngest)
		return false;
	const uint64_t *all = ghc->generations.items;
	ghc->generation_size = ghc->generations.count > 1 ? all[1] - all[0] : guess_generation_size(ghc, all[0]);
	ghc->is_threaded = ghc->generation_size != GENERATION_SIZE;
	vector_each(group, &ghc->groups)
		if (group->generation_number >= ghc->generations.count ||
		    group->generation != all[group->generation_number])
			group->generation = 0;
	return true;
}

static bool is_collecting(struct ghc *ghc, uint64_t generation)
{
	uint64_t end = generation + ghc->generation_size;
	return ghc_word(ghc, end - GENERATION_OLD_BLOCKS) || ghc_word(ghc, end - GENERATION_SCAVENGED_LARGE) ||
	       ghc_in_heap(ghc, ghc_word(ghc, end - GENERATION_OLD_THREADS));
}

static void add_thread(struct ghc *ghc, uint64_t tso, struct map *seen)
{
	uint64_t capability = ghc_word(ghc, tso + ghc->series->capability);
	if (capability && map_claim(seen, capability))
		vector_push(&ghc->capabilities, capability);
	uint16_t state = ghc_word(ghc, tso + TSO_STATE);
	if (state == THREAD_KILLED || state == THREAD_COMPLETE)
		return;
	bool is_running = ghc_word(ghc, capability + CAPABILITY_THREAD) == tso &&
	                  (uint8_t)ghc_word(ghc, capability + CAPABILITY_IN_HASKELL);
	vector_push(&ghc->threads, (struct haskell_thread){.tso = tso, .is_running = is_running});
	map_put(&ghc->threads_by_tso, tso, ghc->threads.count);
}

static const char *read_threads(struct ghc *ghc, uint64_t tso, struct map *seen)
{
	for (; ghc_in_heap(ghc, tso); tso = ghc_word(ghc, tso + TSO_NEXT)) {
		if (ghc_word(ghc, tso) & 1)
			return GHC_IS_COLLECTING;
		if (!map_claim(seen, tso) || !ghc_is_a(ghc, tso, TSO))
			break;
		if (ghc_is_a(ghc, ghc_word(ghc, tso + PROFILING_HEADER + TSO_STACK), STACK))
			return "built this program for profiling";
		add_thread(ghc, tso, seen);
	}
	return ghc_is_a(ghc, tso, CONSTR) ? NULL : "has a damaged list of threads";
}

static bool is_weak(struct ghc *ghc, uint64_t address)
{
	const struct info *info = ghc_group_at(ghc, address) ? ghc_info_of(ghc, address) : NULL;
	return info && (info->type == WEAK || equal(info->constructor, "DEAD_WEAK"));
}

static void read_weaks(struct ghc *ghc, uint64_t address, struct map *seen)
{
	for (; ghc_in_heap(ghc, address) && map_claim(seen, address);
	     address = ghc_word(ghc, address + WEAK_NEXT)) {
		if (!ghc_is_a(ghc, address, WEAK)) // it was finalised early
			continue;
		uint64_t key = ghc_resolve(ghc, ghc_word(ghc, address + WEAK_KEY));
		vector_push(
			&ghc->weaks,
			(struct weak){.address = address, .key = key, .next = map_get(&ghc->weaks_by_key, key)});
		map_put(&ghc->weaks_by_key, key, ghc->weaks.count);
	}
}

const char *ghc_read_runtime(struct ghc *ghc)
{
	if (!find_generations(ghc))
		return "has generations that cannot be read";
	vector_each(group, &ghc->groups)
		if (group->generation && group->flags & GROUP_NONMOVING)
			return "runs with the non-moving collector";
	vector_each(generation, &ghc->generations)
		if (is_collecting(ghc, *generation))
			return GHC_IS_COLLECTING;

	AUTO_MAP seen = {0};
	vector_each(generation, &ghc->generations) {
		const char *obstacle = read_threads(ghc, ghc_word(ghc, *generation + GENERATION_THREADS), &seen);
		if (obstacle)
			return obstacle;
		read_weaks(ghc, ghc_word(ghc, *generation + GENERATION_WEAKS), &seen);
	}
	vector_each(capability, &ghc->capabilities) {
		for (uint64_t at = CAPABILITY_FIRST_WEAKS; at <= CAPABILITY_LAST_WEAKS; at += WORD)
			if (is_weak(ghc, ghc_word(ghc, *capability + at)))
				read_weaks(ghc, ghc_word(ghc, *capability + at), &seen);
		ghc_empty_nursery_after(ghc, ghc_word(ghc, *capability + CAPABILITY_NURSERY_BLOCK));
	}
	return NULL;
}
