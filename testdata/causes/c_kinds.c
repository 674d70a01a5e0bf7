/* Ways in which a C program holds too much, one for each $CAUSE. A table of fonts is there to distract from it.
 * build: ${CC:-cc} -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"

#include <pthread.h>
#include <sys/mman.h>

enum { ENTRIES = 20000, BUCKETS = 8192, SHARDS = 8, THREADS = 40, SEGMENTS = 24, MEGABYTE = 1 << 20 };

static size_t other_bytes; // of a second cause

struct font {
	char *glyphs;
	long size;
} fonts[12];

static void *filled(size_t size)
{
	return memset(malloc(size), 1, size);
}

struct message {
	struct message *previous, *next;
	char *body;
};

struct outbox {
	long sent;
	struct message *last, *first;
} * outbox;

unsigned long bookmarks[4];

static const char *list_with_two_ends(void)
{
	outbox = calloc(1, sizeof *outbox);
	outbox->first = outbox->last = calloc(1, sizeof(struct message));
	for (int i = 1; i < ENTRIES; i++) {
		struct message *message = malloc(sizeof *message);
		*message = (struct message){.previous = outbox->last, .body = filled(500)};
		outbox->last = outbox->last->next = message;
	}
	return "^outbox\\.first keeps 20,000 struct message";
}

// Only its last node is held, and other words lead into its middle.
static const char *list_held_by_its_tail(void)
{
	list_with_two_ends();
	struct message *message = outbox->first;
	for (int i = 0; i < ENTRIES; i++, message = message->next)
		if (i % (ENTRIES / 4) == 100)
			bookmarks[i / (ENTRIES / 4)] = (unsigned long)message;
	outbox->first = NULL;
	return "^outbox\\.last keeps 20,000 struct message";
}

struct item {
	struct item *chain, *newer, *older;
	struct cache *cache;
	char value[480];
};

struct cache {
	struct item **buckets, *newest, *oldest;
};

struct item *last_used;

static void fill_cache(struct cache *cache, int count)
{
	cache->buckets = calloc(BUCKETS, sizeof(struct item *));
	for (int i = 0; i < count; i++) {
		struct item *item = calloc(1, sizeof *item), **bucket = &cache->buckets[i * 2654435761U % BUCKETS];
		*item = (struct item){.chain = *bucket, .older = cache->newest, .cache = cache};
		*(cache->newest ? &cache->newest->newer : &cache->oldest) = item;
		*bucket = cache->newest = item;
		last_used = i == count / 2 ? item : last_used;
	}
}

static struct cache *volatile thumbnails;

static const char *cache_with_a_cursor(void)
{
	thumbnails = calloc(1, sizeof *thumbnails);
	fill_cache(thumbnails, ENTRIES);
	return "^thumbnails\\.\\w+ keeps 20,000 struct item";
}

struct cache *shards[SHARDS];

static const char *sharded_cache(void)
{
	for (int i = 0; i < SHARDS; i++)
		fill_cache(shards[i] = calloc(1, sizeof(struct cache)), ENTRIES / SHARDS);
	return "^shards\\[\\]\\.\\w+ keeps 20,000 struct item";
}

struct account {
	long id, balance;
};

struct index_node {
	struct index_node *next;
	struct account *account;
	long key[4];
} * by_id[BUCKETS], *by_name[BUCKETS];

static void add_to_index(struct index_node **bucket, struct account *account)
{
	struct index_node *node = malloc(sizeof *node);
	*node = (struct index_node){.next = *bucket, .account = account};
	*bucket = node;
}

static const char *two_indexes(void)
{
	for (int i = 0; i < 4 * ENTRIES; i++) {
		struct account *account = calloc(1, sizeof *account);
		add_to_index(&by_id[i % BUCKETS], account);
		add_to_index(&by_name[i * 7 % BUCKETS], account);
	}
	return "by_id.*by_name|by_name.*by_id";
}

struct login {
	struct login *next;
	char user[240];
} * logins;

struct audit_record {
	struct audit_record *next;
	char text[280];
} * audit_trail;

static const char *two_lists_in_step(void)
{
	for (int i = 0; i < ENTRIES; i++) {
		struct login *login = calloc(1, sizeof *login);
		struct audit_record *record = calloc(1, sizeof *record);
		login->next = logins;
		record->next = audit_trail;
		logins = login;
		audit_trail = record;
	}
	return "^audit_trail keeps 20,000 struct audit_record.*logins";
}

struct connection {
	int fd;
	char *output;
	size_t unsent;
} * connections[200];

static const char *one_large_buffer(void)
{
	for (int i = 0; i < 200; i++) {
		connections[i] = calloc(1, sizeof(struct connection));
		connections[i]->output = filled(i == 77 ? 10 * MEGABYTE : 2000);
	}
	return "^connections\\[\\]\\.output keeps .* 1 of 200 struct connection";
}

static pthread_barrier_t started;

static void *serve(void *unused)
{
	char *scratch = filled(MEGABYTE / 4);
	pthread_barrier_wait(&started);
	pause();
	KEEP(scratch);
	return unused;
}

static const char *local_in_many_threads(void)
{
	pthread_barrier_init(&started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&(pthread_t){0}, NULL, serve, NULL);
	pthread_barrier_wait(&started);
	return "^serve\\(\\): scratch in 40 threads keeps";
}

struct segment {
	struct segment *next;
	char *mapped;
} * open_segments;

static size_t mapped_bytes;

static const char *mapped_files(void)
{
	char *zeros = calloc(1, MEGABYTE), name[32];
	for (int i = 0; i < SEGMENTS; i++) {
		snprintf(name, sizeof name, "segment-%d", i);
		int file = open(name, O_RDWR | O_CREAT, 0600);
		if (write(file, zeros, MEGABYTE) != MEGABYTE)
			abort();
		struct segment *segment = malloc(sizeof *segment);
		*segment = (struct segment){open_segments,
		                            mmap(NULL, MEGABYTE, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0)};
		open_segments = segment;
		mapped_bytes += MEGABYTE;
		close(file);
	}
	free(zeros);
	return "24 mapped files that open_segments\\.mapped holds";
}

struct paragraph {
	struct paragraph *next;
	struct document *document;
	char text[1000];
};

struct document {
	struct paragraph *paragraphs;
	void (*close)(struct document *);
	long revision[6];
} * current_document;

static void close_document(struct document *document)
{
	KEEP(document);
}

static const char *leaked_documents(void)
{
	for (int i = 0; i <= 300; i++) {
		struct paragraph *paragraphs[32];
		for (int j = 0; j < 32; j++)
			paragraphs[j] = calloc(1, sizeof(struct paragraph));
		current_document = calloc(1, sizeof *current_document);
		*current_document = (struct document){.paragraphs = paragraphs[0], .close = close_document};
		for (int j = 0; j < 32; j++)
			*paragraphs[j] = (struct paragraph){.next = j < 31 ? paragraphs[j + 1] : NULL,
			                                    .document = current_document};
	}
	return "^is leaked: (29\\d|300) struct document that keep 31.\\d KiB each(?!.*cycle)";
}

struct receipt {
	struct receipt *copy;
	char text[592];
};

struct receipt *volatile last_receipt;

static const char *two_leaks(void)
{
	const char *documents = leaked_documents();
	for (int i = 0; i < 7001; i++) {
		last_receipt = calloc(1, sizeof *last_receipt);
		last_receipt->copy = last_receipt;
	}
	other_bytes = 7001 * sizeof *last_receipt;
	truth_cause("^is leaked: (6,99\\d|7,000) struct receipt", other_bytes);
	return documents;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		const char *(*plant)(void);
	} causes[] = {{"list_with_two_ends", list_with_two_ends},
	              {"list_held_by_its_tail", list_held_by_its_tail},
	              {"cache_with_a_cursor", cache_with_a_cursor},
	              {"sharded_cache", sharded_cache},
	              {"two_indexes", two_indexes},
	              {"two_lists_in_step", two_lists_in_step},
	              {"one_large_buffer", one_large_buffer},
	              {"local_in_many_threads", local_in_many_threads},
	              {"mapped_files", mapped_files},
	              {"leaked_documents", leaked_documents},
	              {"two_leaks", two_leaks}};
	truth_open(argv[argc - 1]);
	for (size_t i = 0; i < sizeof fonts / sizeof *fonts; i++)
		fonts[i].glyphs = filled(200000);
	size_t before = heap_used();
	for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
		if (strcmp(causes[i].name, getenv("CAUSE")) != 0)
			continue;
		const char *pattern = causes[i].plant();
		truth_cause(pattern, heap_used() - before + mapped_bytes - other_bytes);
	}
	truth_ready();
}
