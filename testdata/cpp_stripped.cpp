// Piles that differ in what they point at, how they are linked and what they hold, in a program that is stripped of
// all but two exported functions. Each pile has a count of its own, by which the tests know it.
// build: ${CXX:-c++} -O1 -g $FLAGS -I"$KIT" "$SRC" -o "$OUT.full" -lz -Wl,--export-dynamic-symbol=on_timeout,--export-dynamic-symbol=timer_add && strip "$OUT.full" -o "$OUT"
#include "truth.h"

#include <map>
#include <new>
#include <stdint.h>
#include <string>
#include <zlib.h>

static uint64_t next_random()
{
	static uint64_t state = 1;
	state = state * 6364136223846793005U + 1442695040888963407U;
	return state >> 33;
}

static void **kept[32];

template <class Fill> static void pile(int count, size_t size, Fill fill)
{
	int slot = 0;
	while (kept[slot])
		slot++;
	kept[slot] = (void **)calloc(count, sizeof(void *));
	for (int i = 0; i < count; i++)
		fill((char *)(kept[slot][i] = calloc(1, size)), i);
}

struct timer {
	timer *next;
	void (*handler)();
	char rest[72];
};

static timer *timers;

extern "C" void on_timeout()
{
}

extern "C" __attribute__((noinline)) void timer_add()
{
	timers = new timer{timers, on_timeout, {}};
}

struct ring {
	ring *next, *previous;
	char rest[88];
};

struct tree {
	long key;
	tree *left, *right;
	char rest[96];
};

struct chained {
	long key;
	chained *next;
	char rest[120];
};

struct Codec {
	virtual void encode()
	{
	}
};

struct driver {
	const char *name;
	void (*methods[3])();
};

static ring *waiting;
static tree *index_root;
static chained **buckets;
static std::map<long, long> *balances;
static const driver disk_driver = {"disk-driver", {on_timeout, timer_add, on_timeout}};

static void make_shapes()
{
	for (int i = 0; i < 2001; i++)
		timer_add();
	waiting = new ring{};
	waiting->next = waiting->previous = waiting;
	for (int i = 1; i < 2002; i++) {
		ring *node = new ring{waiting->next, waiting, {}};
		node->next->previous = waiting->next = node;
	}
	for (int i = 0; i < 2003; i++) {
		long key = (long)next_random() % 1000000;
		tree **place = &index_root;
		while (*place)
			place = key < (*place)->key ? &(*place)->left : &(*place)->right;
		*place = new tree{key, nullptr, nullptr, {}};
	}
	buckets = (chained **)calloc(2048, sizeof *buckets);
	for (int i = 0; i < 2004; i++) {
		chained **bucket = &buckets[next_random() % 2048];
		*bucket = new chained{i, *bucket, {}};
	}
	balances = new std::map<long, long>;
	for (int i = 0; i < 2005; i++)
		(*balances)[i] = i;
	KEEP(&timers);
	KEEP(&waiting);
	KEEP(&index_root);
	KEEP(&buckets);
	KEEP(&balances);
}

static void make_labels()
{
	pile(301, 152, [](char *block, int) { ((const char **)block)[2] = "query-plan"; });
	pile(302, 168, [](char *block, int) { ((const driver **)block)[1] = &disk_driver; });
	pile(303, 184, [](char *block, int) { new (block + 16) Codec; });
	for (int i = 0; i < 7; i++) {
		z_stream stream{};
		if (deflateInit2(&stream, 6, Z_DEFLATED, 9, 1, Z_DEFAULT_STRATEGY) != Z_OK)
			abort();
	}
}

static void make_texts()
{
	pile(401, 200, [](char *block, int i) {
		sprintf(block + 37, "session:%d:token=hunter-two;user=%d", i * 7, (int)next_random());
	});
	pile(402, 216, [](char *block, int i) {
		char narrow[40];
		for (int at = sprintf(narrow, "Window title %d", i); at--;)
			((uint16_t *)block)[8 + at] = narrow[at];
	});
	pile(403, 232, [](char *block, int) {
		for (int at = 0; at < 230; at++)
			block[at] = (char)('a' + next_random() % 26);
	});
	pile(404, 264, [](char *block, int) { memcpy(block + 16, "\x91Ik[i`+\x02", 8); }); // as in copies of a key
	pile(410, 32, [](char *block, int i) {
		KEEP(strcpy(block, "a former text left in the block"));
		new (block) std::string(i ? 20 + i : 5, 'x');
	});
	pile(1, 3 << 20, [](char *block, int) {
		for (int at = 100000; at < (3 << 20) - 100;)
			at += sprintf(block + at, "WARN retry %d failed\n", (int)next_random());
	});
}

static void make_fillings()
{
	pile(101, 2000, [](char *, int) {});
	pile(102, 2200, [](char *block, int) {
		for (int at = 0; at < 275; at++)
			((double *)block)[at] = 0.7;
	});
	pile(103, 2400, [](char *block, int) {
		for (int at = 0; at < 2400; at++)
			block[at] = (char)next_random();
	});
	pile(104, 2600, [](char *block, int) { strcpy(block, "\x89PNG"); });
	pile(9, 64000, [](char *block, int) {
		for (int at = 0; at < 64000; at += 320)
			*(void **)(block + at) = block;
	});
}

int main()
{
	make_shapes();
	make_labels();
	make_texts();
	make_fillings();
	KEEP(kept);
	truth_ready();
}
