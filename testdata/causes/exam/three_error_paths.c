// A log shipper has three faults at once: it compiles a filter for each batch without regfree, loses the
// struct spool_record of each rejected line, and never takes anything off its dead_letters list.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <regex.h>
#include <sys/queue.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct label {
	char *name, *value;
};

struct spool_record {
	const struct source *source;
	struct label *labels;
	size_t label_count;
	char *line;
};

struct failed_post {
	STAILQ_ENTRY(failed_post) link;
	int status;
	size_t length;
	char body[];
};

struct source {
	char path[64];
	char *window;
};

static struct {
	struct source sources[80];
	STAILQ_HEAD(, failed_post) dead_letters;
	long matched;
} shipper;

__attribute__((noinline)) static void filter_batch(const char *line)
{
	regex_t filter;
	if (regcomp(&filter, "^(GET|POST|PUT) /[a-z]+/[0-9]+ (2|3|4|5)[0-9][0-9]$", REG_EXTENDED | REG_NOSUB))
		abort();
	shipper.matched += !regexec(&filter, line, 0, NULL, 0);
}

__attribute__((noinline)) static struct spool_record *parse_line(int n)
{
	struct spool_record *record = malloc(sizeof *record);
	size_t length = 120 + n % 200;
	*record = (struct spool_record){&shipper.sources[n % 80], calloc(2, sizeof(struct label)), 2,
	                                memset(calloc(1, length + 1), 'x', length)};
	record->labels[0] = (struct label){strdup("unit"), strdup("checkout.service")};
	record->labels[1] = (struct label){strdup("level"), strdup("notice")};
	KEEP(record);
	return record->line[0] == '<' ? record : NULL;
}

static void post_failed(size_t length)
{
	struct failed_post *post = malloc(sizeof *post + length);
	post->status = 413;
	post->length = length;
	memset(post->body, 'j', length);
	STAILQ_INSERT_TAIL(&shipper.dead_letters, post, link);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	STAILQ_INIT(&shipper.dead_letters);
	for (int i = 0; i < 80; i++)
		shipper.sources[i].window = memset(malloc(65536), 'w', 65536);
	size_t filters = 0, records = 0, posts = 0;
	for (int batch = 0; filters < 24 << 20; batch++) {
		size_t start = allocated();
		for (int i = 0; i < 8; i++)
			filter_batch("GET /orders/17 200");
		size_t filtered = allocated();
		for (int i = 0; records < (filters + filtered - start) * 3 / 4 - i * 480 && i < 2000; i++)
			KEEP(parse_line(batch + i));
		size_t parsed = allocated();
		for (size_t size = 0; size < (filtered - start) * 3 / 5; size += 6000)
			post_failed(4000 + (batch + size) % 4000);
		filters += filtered - start;
		records += parsed - filtered;
		posts += allocated() - parsed;
	}
	truth_say("cause\tregcomp|regex|re_dfa|re_pattern_buffer\t%zu\t35\n", filters);
	truth_say("cause\tspool_record\t%zu\t35\n", records);
	truth_say("cause\tdead_letters|failed_post\t%zu\t35\n", posts);
	truth_ready();
}
