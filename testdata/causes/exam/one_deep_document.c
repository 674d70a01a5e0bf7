// Each of twelve pool threads once parsed a very deeply nested document by recursion. They are idle now, but the
// pages that the recursion touched stay resident in their stacks, far below the stack pointers.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <pthread.h>
#include <semaphore.h>

static size_t resident(void)
{
	size_t pages = 0;
	FILE *statm = fopen("/proc/self/statm", "r");
	if (!statm || fscanf(statm, "%*u %zu", &pages) != 1)
		abort();
	fclose(statm);
	return pages * sysconf(_SC_PAGESIZE);
}

struct schema {
	struct schema *next;
	char *source;
};

static struct {
	struct schema *schemas;
	const char *document;
	sem_t parsed, work;
} validator;

__attribute__((noinline)) static const char *parse_value(const char *at, long *nodes)
{
	char key[1000];
	memset(key, *at, sizeof key);
	KEEP(key);
	if (*at == '[')
		at = parse_value(at + 1, nodes);
	*nodes += key[0] == '[';
	return at + 1;
}

static void *serve(void *unused)
{
	long nodes = 0;
	KEEP(parse_value(validator.document, &nodes));
	sem_post(&validator.parsed);
	for (;;)
		sem_wait(&validator.work);
	return unused;
}

int main(int argc, char **argv)
{
	enum { DEPTH = 4000 };

	truth_open(argv[1]);
	for (int i = 0; i < 1500; i++) {
		struct schema *schema = malloc(sizeof *schema);
		*schema = (struct schema){validator.schemas, memset(calloc(1, 9000), '{', 8999)};
		validator.schemas = schema;
	}
	char *document = calloc(1, 2 * DEPTH + 2);
	memset(document, '[', DEPTH);
	document[DEPTH] = '0';
	memset(document + DEPTH + 1, ']', DEPTH);
	validator.document = document;
	sem_init(&validator.parsed, 0, 0);
	sem_init(&validator.work, 0, 0);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 8 << 20);
	size_t before = resident();
	for (int i = 0; i < 12; i++) {
		pthread_t thread;
		if (pthread_create(&thread, &attributes, serve, NULL))
			abort();
		sem_wait(&validator.parsed);
	}
	truth_say("cause\t(?i)^(?!.{0,100}schema).*(\\bstacks\\b|thread stack|stack "
	          "(pages|memory|pointer))\t%zu\t25\n",
	          resident() - before);
	truth_ready();
}
