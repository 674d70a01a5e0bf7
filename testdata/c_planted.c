/* A process with one planted cause of memory use, named by $CAUSE. Each line on stdin makes the cause grow again.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <sys/mman.h>

enum { ROUND = 20000, MEGABYTE = 1 << 20 };

struct page {
	struct page *next;
	char *url;
	char body[400];
};

struct job {
	void (*run)(struct job *);
	char *name;
	long argument[40];
};

struct child;

struct parent {
	struct child *child;
	void (*on_exit)(struct parent *);
	long state[20];
};

struct child {
	struct parent *parent;
	long state[30];
};

struct padded {
	char flag;
	struct padded *next;
	char other;
	char *text;
};

struct {
	long hits;
	struct page *pages;
} cache;
struct page *home;
struct padded *wasteful;
char *survivors[ROUND];
void *scratch;

static void run_job(struct job *job)
{
	KEEP(job);
}

static void reap(struct parent *parent)
{
	KEEP(parent->child);
}

static void grow_cache(void)
{
	for (int i = 0; i < ROUND; i++) {
		struct page *page = calloc(1, sizeof *page);
		*page = (struct page){cache.pages, strdup("/index.html")};
		cache.pages = page;
	}
}

struct page *archive;

static void grow_cache_elsewhere(void)
{
	grow_cache();
	archive = cache.pages;
	cache.pages = NULL;
}

static void leak_jobs(void)
{
	for (int i = 0; i < ROUND; i++) {
		struct job *job = calloc(1, sizeof *job);
		*job = (struct job){run_job, strdup("resize")};
		KEEP(job);
	}
}

static void leak_cycles(void)
{
	for (int i = 0; i < ROUND; i++) {
		struct parent *parent = calloc(1, sizeof *parent);
		*parent = (struct parent){calloc(1, sizeof(struct child)), reap};
		parent->child->parent = parent;
		KEEP(parent);
	}
}

static void fragment(void)
{
	static char *buffers[ROUND];
	for (int i = 0; i < ROUND; i++) {
		buffers[i] = memset(malloc(2000), 1, 2000);
		survivors[i] = strdup("small");
	}
	for (int i = 0; i < ROUND; i++) {
		KEEP(buffers[i]);
		free(buffers[i]);
		buffers[i] = NULL;
	}
}

static void map_scratch(void)
{
	scratch = mmap(NULL, 64 * MEGABYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memset(scratch, 1, 24 * MEGABYTE);
	home = calloc(1, sizeof *home);
}

static void waste(void)
{
	for (int i = 0; i < ROUND; i++) {
		struct padded *padded = calloc(1, sizeof *padded);
		*padded = (struct padded){.next = wasteful, .text = strdup("the very same words, again and again")};
		wasteful = padded;
	}
}

struct document {
	struct document *next;
	struct page *pages[ROUND];
	void *notes;
} * current;

struct {
	struct document *first_document;
} all_documents;

struct page *last_page;

// Two variables point at one document, and a third into the list of its pages. So no root owns either.
static void tangle(void)
{
	current = all_documents.first_document = calloc(1, sizeof *current);
	current->notes = memset(malloc(2 * MEGABYTE), 0xff, 2 * MEGABYTE);
	for (int i = 0; i < ROUND; i++) {
		current->pages[i] = calloc(1, sizeof(struct page));
		current->pages[i]->next = last_page;
		last_page = current->pages[i];
	}
}

static void reserve(void)
{
	scratch = memset(malloc(64 * MEGABYTE), 0xff, 6 * MEGABYTE);
}

static void stay_healthy(void)
{
	home = calloc(1, sizeof *home);
}

__attribute__((noinline)) static void wipe_stack(void)
{
	char dead[1 << 14] = {0};
	KEEP(dead);
}

int main(void)
{
	static const struct {
		const char *name;
		void (*plant)(void);
	} causes[] = {{"cache", grow_cache},  {"leak", leak_jobs},
	              {"cycle", leak_cycles}, {"fragmentation", fragment},
	              {"mmap", map_scratch},  {"waste", waste},
	              {"tangle", tangle},     {"reserve", reserve},
	              {"none", stay_healthy}, {"cache elsewhere", grow_cache_elsewhere}};
	char line[64];
	do {
		for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
			if (strcmp(causes[i].name, getenv("CAUSE")) == 0)
				causes[i].plant();
		wipe_stack();
		if (write(1, "ready\n", 6) != 6)
			abort();
	} while (read(0, line, sizeof line) > 0);
	return 0;
}
