/* Turns the statistics of whichever allocator is loaded into claims. musl keeps none. */
#pragma once
#define _GNU_SOURCE
#include "truth.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

typedef bool block_visitor(const void *heap, const void *area, void *block, size_t size, void *total);

static int (*jemalloc_control)(const char *name, void *ret, size_t *size, void *value, size_t value_size);
static int (*tcmalloc_property)(const char *name, size_t *ret);
static void *(*mimalloc_heap)(void);
static bool (*mimalloc_visit)(const void *heap, bool visits_blocks, block_visitor *visitor, void *total);

static size_t jemalloc_statistic(const char *name)
{
	uint64_t epoch = 1;
	size_t value, size = sizeof value;
	if (jemalloc_control("epoch", NULL, NULL, &epoch, sizeof epoch) ||
	    jemalloc_control(name, &value, &size, NULL, 0))
		abort();
	return value;
}

static size_t tcmalloc_statistic(const char *name)
{
	size_t value;
	if (!tcmalloc_property(name, &value))
		abort();
	return value;
}

static bool add_block(const void *heap, const void *area, void *block, size_t size, void *total)
{
	*(size_t *)total += block ? size : 0;
	return true;
}

/* Call it first, because it may allocate. */
static void find_statistics(void)
{
	jemalloc_control = dlsym(RTLD_DEFAULT, "mallctl");
	tcmalloc_property = dlsym(RTLD_DEFAULT, "MallocExtension_GetNumericProperty");
	mimalloc_heap = dlsym(RTLD_DEFAULT, "mi_heap_get_default");
	mimalloc_visit = dlsym(RTLD_DEFAULT, "mi_heap_visit_blocks");
}

static void claim_statistics(bool is_only_thread)
{
	if (jemalloc_control) { /* arena 4096 stands for all of them */
		size_t not_the_programs = jemalloc_statistic("stats.arenas.4096.tcache_bytes") +
		                          jemalloc_statistic("stats.arenas.4096.internal");
		truth_say("heap\tjemalloc\tused_bytes\t%zu\t%s\n",
		          jemalloc_statistic("stats.allocated") - not_the_programs, getenv("PERCENT") ?: "0");
		truth_say("heap\tjemalloc\tsystem_bytes\t%zu\t%s\n", jemalloc_statistic("stats.mapped"),
		          getenv("PERCENT") ?: "0");
	}
	if (tcmalloc_property)
		truth_say("heap\ttcmalloc\tused_bytes\t%zu\t0\n",
		          tcmalloc_statistic("generic.current_allocated_bytes"));
	if (mimalloc_heap && is_only_thread) { /* it tells only of the calling thread's blocks */
		size_t total = 0;
		mimalloc_visit(mimalloc_heap(), true, add_block, &total);
		truth_say("heap\tmimalloc\tused_bytes\t%zu\t0\n", total);
	}
}
