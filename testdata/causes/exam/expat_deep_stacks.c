// Each pool thread once expanded a deeply nested document by recursing into child expat parsers, with a buffer a
// level. The threads are idle now, but the stack pages they touched stay resident. The style sheets are innocent.
// needs: libexpat1-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lexpat
#include "truth.h"
#include <expat.h>
#include <pthread.h>

#define CAUSE "(?i:\\bstacks\\b|thread.*\\bstack\\b|\\bstack\\b.*thread)"

static long resident(void)
{
	char line[128];
	long kib = 0;
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof line, status))
		sscanf(line, "RssAnon: %ld", &kib);
	fclose(status);
	return kib * 1024;
}

static pthread_barrier_t parsed;
static char *style_sheets[1500];

static void expand(int depth);

static void on_include(void *data, const XML_Char *name, const XML_Char **attributes)
{
	(void)name;
	(void)attributes;
	if (*(int *)data < 60)
		expand(*(int *)data + 1);
}

static void expand(int depth)
{
	char source[65536] = "<include/>";
	XML_Parser parser = XML_ParserCreate(NULL);
	XML_SetUserData(parser, &depth);
	XML_SetStartElementHandler(parser, on_include);
	XML_Parse(parser, source, strlen(source), 1);
	XML_ParserFree(parser);
}

static void *worker(void *unused)
{
	expand(0);
	pthread_barrier_wait(&parsed);
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 1500; i++)
		sprintf(style_sheets[i] = malloc(4000), "style %03900d", i);
	KEEP(style_sheets);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 8 << 20);
	pthread_barrier_init(&parsed, NULL, 17);
	long before = resident();
	for (int i = 0; i < 16; i++) {
		pthread_t thread;
		if (pthread_create(&thread, &attributes, worker, NULL))
			abort();
	}
	pthread_barrier_wait(&parsed);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, resident() - before);
	truth_ready();
	_exit(0);
}
