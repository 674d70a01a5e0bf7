// A traffic monitor reassembles streams in segments from its own slab pool. One packet of a long database dump was
// never captured and nothing skips the gap, so all later segments of that flow wait. The rule set is the decoy.
// build: ${CC:-cc} -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/queue.h>

#define CAUSE "INSERT INTO|ledger_lines|\\b1,?496\\b|\\b(4[5-9]|5[01]) (\\w+ ){0,3}of (1(\\.0+)? ?Mi?B|1,?048,?576)"
enum { SLAB = 1 << 20, FLOWS = 512, DUMP = 77, RULES = 24000 };

struct segment {
	TAILQ_ENTRY(segment) link;
	struct flow *flow;
	unsigned long sequence;
	unsigned length;
	char payload[1460];
};

struct flow {
	TAILQ_HEAD(segments, segment) waiting;
	unsigned long sent, expected, alerts;
	struct segment *last_seen;
};

static struct segments spare = TAILQ_HEAD_INITIALIZER(spare);
static struct flow *flows[FLOWS];
static char **rules;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_long bursts, rush = 60000;

static struct segment *segment_get(void)
{
	if (TAILQ_EMPTY(&spare)) {
		struct segment *slab = mmap(NULL, SLAB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		for (size_t i = 0; i < SLAB / sizeof *slab; i++)
			TAILQ_INSERT_TAIL(&spare, &slab[i], link);
	}
	struct segment *segment = TAILQ_FIRST(&spare);
	TAILQ_REMOVE(&spare, segment, link);
	return segment;
}

static void receive(struct flow *flow, unsigned long sequence, const char *line)
{
	struct segment *segment = segment_get(), *before = TAILQ_LAST(&flow->waiting, segments);
	segment->flow = flow;
	segment->sequence = sequence;
	segment->length = 0;
	for (size_t step = strlen(line); segment->length + step < sizeof segment->payload; segment->length += step)
		memcpy(segment->payload + segment->length, line, step + 1);
	while (before && before->sequence > sequence)
		before = TAILQ_PREV(before, segments, link);
	if (before)
		TAILQ_INSERT_AFTER(&flow->waiting, before, segment, link);
	else
		TAILQ_INSERT_HEAD(&flow->waiting, segment, link);
	flow->last_seen = segment;
	while ((segment = TAILQ_FIRST(&flow->waiting)) && segment->sequence == flow->expected) {
		flow->alerts += strstr(segment->payload, rules[flow->expected++ % RULES]) != NULL;
		TAILQ_REMOVE(&flow->waiting, segment, link);
		TAILQ_INSERT_HEAD(&spare, segment, link);
	}
}

static void *capture(void *unused)
{
	for (char line[100];;) {
		long n = bursts++, id = n % 10 ? random() % FLOWS : DUMP;
		sprintf(line,
		        id == DUMP ? "INSERT INTO ledger_lines VALUES (%ld, 'EUR', 1250);\n"
		                   : "GET /assets/%ld.png HTTP/1.1\r\n\r\n",
		        n);
		pthread_mutex_lock(&lock);
		for (int i = 0; i < 4; i++)
			receive(flows[id], flows[id]->sent + (i + n) % 4, line);
		flows[id]->sent += 4;
		pthread_mutex_unlock(&lock);
		if (n >= rush)
			usleep(120000);
	}
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	rules = calloc(RULES, sizeof *rules);
	for (int i = 0; i < 3 * RULES; i++) {
		free(rules[i % RULES]);
		sprintf(rules[i % RULES] = malloc(400), "signature/%0*d", 300 + i % 80, i);
	}
	for (int i = 0; i < FLOWS; i++) {
		flows[i] = calloc(1, sizeof **flows);
		TAILQ_INIT(&flows[i]->waiting);
	}
	pthread_t thread;
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, capture, NULL);
	while (bursts < rush)
		usleep(10000);
	size_t before = resident();
	pthread_mutex_lock(&lock);
	flows[DUMP]->sent++; // The tap drops one packet.
	pthread_mutex_unlock(&lock);
	for (rush += 82000; bursts < rush;)
		usleep(10000);
	truth_cause(CAUSE, resident() - before);
	truth_ready();
	_exit(0);
}
