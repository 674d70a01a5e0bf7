// The glibc walker on heaps built by hand, in every layout that a release has had.
#include "analysis/analysis.h"
#include "base/text.h"
#include "child.h"
#include "heapwalkers/walkers.h"
#include "made_heap.h"

#define each_release(release)                                                                                      \
	for (const struct release *release = releases; release < releases + LENGTH(releases); release++)

struct trial {
	bool lacks_thread_pointer;
	size_t lost_bytes;
	const char *problem; // the only one that is expected; or NULL
	uint64_t address;
};

static void check_blocks(const struct made *made, const struct heaps *heaps)
{
	size_t count = 0;
	for (uint32_t object = 0; object < heaps->objects.count; object++)
		count += equal(heaps_heap_of(heaps, object)->walker->name, "glibc");
	if (count != made->used_count)
		fail_msg("%s: %zu blocks of %zu", made->release->name, count, made->used_count);
	for (const struct range *block = made->used; block < made->used + made->used_count; block++) {
		uint32_t object = heaps_object_at(heaps, block->start);
		if (object == NO_OBJECT || block_start(&heaps->objects, object) != block->start ||
		    block_end(&heaps->objects, object) != block->end)
			fail_msg("%s: the block at %#lx is wrong", made->release->name,
			         (unsigned long)block->start);
	}
}

static void check(const struct made *made, struct trial trial)
{
	byte_vector core = {0};
	made_core(made, !trial.lacks_thread_pointer, &core);
	struct journal journal = {0};
	struct settings settings = {.walkers = built_in_walkers};
	struct snapshot *snapshot = NULL;
	struct analysis *analysis = NULL;
	assert_no_error(snapshot_from_bytes(core.items, core.count - trial.lost_bytes, &journal, &snapshot));
	assert_no_error(analysis_open(snapshot, &settings, &journal, &analysis));
	check_blocks(made, analysis->heaps);
	vector_each(problem, &journal.problems)
		if (!equal(problem_kind_name(problem->kind), trial.problem) || problem->address != trial.address)
			fail_msg("%s: %s at %#lx", made->release->name, problem_kind_name(problem->kind),
			         (unsigned long)problem->address);
	assert_int_equal(journal.problem_count, trial.problem != NULL);
	analysis_destroy(analysis);
	journal_free(&journal);
	vector_free(&core);
}

static void sound_heaps(void **state)
{
	each_release(release)
	{
		struct made made;
		made_build(&made, release);
		check(&made, (struct trial){0});
		check(&made, (struct trial){.lacks_thread_pointer = true});
	}
}

static void cores_that_lost_the_main_arena(void **state)
{
	each_release(release)
	{
		struct made made;
		made_build(&made, release);
		if (release->top == 8) // without its arena, nothing tells a fastbin's chunks from those in use
			check(&made, (struct trial){.lacks_thread_pointer = false,
			                            .lost_bytes = 2 * (size_t)MADE_SIZE,
			                            .problem = "missing-memory",
			                            .address = MADE_DATA});
	}
}

static void overwritten_sizes(void **state)
{
	static const uint64_t sizes[] = {0, 0x4141414141414141, 8 | 1, 3 * MADE_SMALL + 16 + 1, MADE_SMALL | 2};
	each_release(release)
	{
		for (size_t i = 0; i < LENGTH(sizes); i++) {
			struct made made;
			made_build(&made, release);
			uint64_t header = made.used[3].start - release->word;
			made_put(&made, header, sizes[i]);
			check(&made, (struct trial){.problem = "damaged-header", header});
		}
	}
}

static void broken_caches(void **state)
{
	each_release(release)
	{
		struct made made;
		made_build(&made, release);
		if (!release->cache_bins)
			continue;
		made_link(&made, made.cached[2], made.cached[1]);
		check(&made, (struct trial){.problem = "double-free", made.cached[1]});
		made_link(&made, made.cached[2], made.binned);
		check(&made, (struct trial){.problem = "double-free", made.binned});
		made_put(&made, made.cached[0], 0);
		check(&made, (struct trial){.problem = "broken-list", made.cached[0]});
	}
}

static void a_locked_arena_is_not_a_broken_one(void **state)
{
	each_release(release)
	{
		struct made made;
		made_build(&made, release);
		made_put(&made, made.binned, MADE_STACK);
		check(&made, (struct trial){.problem = "broken-list", made.binned});
		made_put_number(&made, MADE_ARENA, 1, 4);
		check(&made, (struct trial){0});
	}
}

// Old bytes in the place of a header that is yet to be written can lead the walk past a cached chunk.
static void a_stale_size_breaks_no_list(void **state)
{
	each_release(release)
	{
		struct made made;
		made_build(&made, release);
		if (!release->cache_bins)
			continue;
		uint64_t stale = made.cached[2], size = 2 * (uint64_t)MADE_SMALL;
		made_put(&made, stale - release->word, size | 1);
		made.used[made.used_count++] = (struct range){stale, stale + size - release->word};
		check(&made, (struct trial){.problem = "broken-list", made.cached[0]});
		made_put_number(&made, MADE_ARENA, 1, 4);
		check(&made, (struct trial){0});
		made_link(&made, made.cached[0], made.cached[1] + 16); // the lock excuses no link to a non-chunk
		check(&made, (struct trial){.problem = "broken-list", made.cached[0]});
	}
}

// While the break is being moved, the counters are stale.
static void arenas_caught_in_a_system_call(void **state)
{
	each_release(release)
	{
		struct made made;
		made_build(&made, release);
		uint64_t counter =
			MADE_ARENA + release->top + (257 + release->counters) * (uint64_t)release->word + 16;
		made_put(&made, counter, 3 * (uint64_t)MADE_SIZE);
		made_put(&made, counter + release->word, 3 * (uint64_t)MADE_SIZE);
		check(&made, (struct trial){.problem = "wrong-total", MADE_ARENA});
		made_put_number(&made, MADE_ARENA, 1, 4);
		check(&made, (struct trial){0});
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_heaps),
		cmocka_unit_test(cores_that_lost_the_main_arena),
		cmocka_unit_test(overwritten_sizes),
		cmocka_unit_test(broken_caches),
		cmocka_unit_test(a_locked_arena_is_not_a_broken_one),
		cmocka_unit_test(a_stale_size_breaks_no_list),
		cmocka_unit_test(arenas_caught_in_a_system_call),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
