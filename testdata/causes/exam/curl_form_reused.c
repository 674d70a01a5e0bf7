// A crash reporter (stripped) keeps one curl_mime form for each endpoint and adds every report's parts to it, in
// the belief that setting CURLOPT_MIMEPOST again starts a new form. The form's list keeps a copy of every stack
// trace. The symbol cache and the table of signatures are healthy. Nothing is sent. The expectation is
// model-labelled.
// needs: libcurl4-openssl-dev
// build: ${CC:-cc} -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lcurl
#include "causes/cause.h"
#include <curl/curl.h>

#define CAUSE "(?i:mime)|libcurl|stacktrace|Crashed thread|frame #|crash-\\d|\\.trace\\b|text/x-crash"

enum { SYMBOLS = 40000, BUCKETS = 8192 };

struct symbol {
	struct symbol *next;
	unsigned address;
	char *name;
};

struct signature {
	unsigned long hits;
	char title[120];
};

struct endpoint {
	CURL *easy;
	curl_mime *form;
	unsigned long submitted;
};

struct reporter {
	struct symbol *symbols[BUCKETS];
	struct signature *signatures[4096];
	struct endpoint *collector;
};

static struct reporter *reporter;

static const char *symbolize(unsigned address)
{
	struct symbol **bucket = &reporter->symbols[address % BUCKETS];
	for (struct symbol *known = *bucket; known; known = known->next)
		if (known->address == address)
			return known->name;
	char name[96];
	snprintf(name, sizeof name, "render::Layer%u::paint(Canvas&, Rect const&)", address);
	struct symbol *fresh = malloc(sizeof *fresh);
	*fresh = (struct symbol){*bucket, address, strdup(name)};
	*bucket = fresh;
	return fresh->name;
}

static void count_signature(unsigned top)
{
	struct signature **slot = &reporter->signatures[top % 4096];
	if (!*slot) {
		*slot = calloc(1, sizeof **slot);
		snprintf((*slot)->title, sizeof(*slot)->title, "SIGSEGV in %s", symbolize(top));
	}
	(*slot)->hits++;
}

static struct endpoint *endpoint_open(void)
{
	struct endpoint *endpoint = calloc(1, sizeof *endpoint);
	endpoint->easy = curl_easy_init();
	endpoint->form = curl_mime_init(endpoint->easy);
	return endpoint;
}

static void endpoint_submit(struct endpoint *endpoint, const char *trace)
{
	char file[48];
	snprintf(file, sizeof file, "crash-%lu.trace", endpoint->submitted++);
	curl_mimepart *part = curl_mime_addpart(endpoint->form);
	curl_mime_name(part, "stacktrace");
	curl_mime_filename(part, file);
	curl_mime_type(part, "text/x-crash");
	curl_mime_data(part, trace, CURL_ZERO_TERMINATED);
	curl_easy_setopt(endpoint->easy, CURLOPT_MIMEPOST, endpoint->form);
}

static void report_crash(unsigned number)
{
	char trace[8192];
	int length = sprintf(trace, "Crashed thread %u\n", number % 16);
	for (unsigned depth = 0; depth < 12 + number * 7 % 50; depth++)
		length += sprintf(trace + length, "frame #%u %s\n", depth,
		                  symbolize((number * 31 + depth) % SYMBOLS));
	count_signature(number * 31 % SYMBOLS);
	endpoint_submit(reporter->collector, trace);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	curl_global_init(CURL_GLOBAL_DEFAULT);
	reporter = calloc(1, sizeof *reporter);
	reporter->collector = endpoint_open();
	for (unsigned address = 0; address < SYMBOLS; address++)
		count_signature(address), symbolize(address);
	size_t before = heap_used();
	for (unsigned number = 0; number < 20000; number++)
		report_crash(number);
	KEEP(&reporter);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
