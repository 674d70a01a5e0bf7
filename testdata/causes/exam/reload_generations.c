// Each reload builds its rules in a new reference-counted arena. A probe that returns early forgets to drop its
// reference, so retired rule sets stay on the list draining with their arenas. The flow table's arena is the decoy.
// build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <stdint.h>
#include <sys/queue.h>

#define CAUSE "\\bdraining\\b|\\bruleset\\b"
#define CHUNK_BYTES 65536
#define FLOW_BUCKETS 8192

struct chunk {
	struct chunk *older;
	size_t used;
	char bytes[];
};

struct arena {
	struct chunk *newest;
};

struct rule {
	struct rule *next;
	char *comment;
	uint32_t network, mask;
};

struct ruleset {
	LIST_ENTRY(ruleset) link;
	int references;
	struct arena memory;
	struct rule *rules;
};

struct flow {
	struct flow *next;
	uint32_t source, destination;
	uint64_t packets, octets;
};

static struct {
	struct ruleset *active;
	LIST_HEAD(, ruleset) draining;
	struct arena flow_memory;
	struct flow *flows[FLOW_BUCKETS];
} firewall;

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

static void *arena_take(struct arena *arena, size_t size)
{
	struct chunk *chunk = arena->newest;

	size = (size + 7) & ~(size_t)7;
	if (!chunk || sizeof *chunk + chunk->used + size > CHUNK_BYTES) {
		chunk = calloc(1, CHUNK_BYTES);
		chunk->older = arena->newest;
		arena->newest = chunk;
	}
	chunk->used += size;
	return chunk->bytes + chunk->used - size;
}

static void release(struct ruleset *set)
{
	if (--set->references)
		return;
	LIST_REMOVE(set, link);
	for (struct chunk *chunk = set->memory.newest, *older; chunk; chunk = older) {
		older = chunk->older;
		free(chunk);
	}
	free(set);
}

static void reload(void)
{
	struct ruleset *old = firewall.active, *set = calloc(1, sizeof *set);

	set->references = 1;
	for (uint32_t i = 0; i < 6000; i++) {
		struct rule *rule = arena_take(&set->memory, sizeof *rule);

		*rule = (struct rule){set->rules, arena_take(&set->memory, 48), i << 8, 0xffffff00};
		snprintf(rule->comment, 48, "allow tenant %u to reach storage", i);
		set->rules = rule;
	}
	firewall.active = set;
	if (old) {
		LIST_INSERT_HEAD(&firewall.draining, old, link);
		release(old);
	}
}

static int probe(uint32_t address)
{
	struct ruleset *set = firewall.active;

	set->references++;
	for (struct rule *rule = set->rules; rule; rule = rule->next)
		if ((address & rule->mask) == rule->network)
			return 1;
	release(set);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (uint32_t i = 0; i < 250000; i++) {
		struct flow *flow = arena_take(&firewall.flow_memory, sizeof *flow);

		*flow = (struct flow){firewall.flows[i % FLOW_BUCKETS], i, i * 7, 1, 60};
		firewall.flows[i % FLOW_BUCKETS] = flow;
	}
	reload();

	size_t before = allocated();
	for (uint32_t i = 0; i < 240; i++) {
		probe(i * 10000);
		reload();
	}
	KEEP(&firewall);
	truth_say("cause\t%s\t%zu\t25\n", CAUSE, allocated() - before);
	truth_ready();
	return 0;
}
