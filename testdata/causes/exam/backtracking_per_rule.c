// A stripped filter keeps one PCRE2 match block for each rule. One long line made every rule backtrack deeply, and
// since 10.41 a match block keeps the vector of heap frames that it grew.
// needs: libpcre2-dev
// build: ${CC:-cc} -s -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lpcre2-8
#define PCRE2_CODE_UNIT_WIDTH 8
#include "truth.h"
#include <pcre2.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct rule {
	pcre2_code *code;
	pcre2_match_data *match;
	long hits;
};

static struct {
	struct rule *rules;
	int count;
	char **allowed;
} filter;

static void apply_rules(const char *line)
{
	for (struct rule *rule = filter.rules; rule < filter.rules + filter.count; rule++)
		rule->hits += pcre2_match(rule->code, (PCRE2_SPTR)line, strlen(line), 0, 0, rule->match, NULL) > 0;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	filter.allowed = calloc(120000, sizeof *filter.allowed);
	for (int i = 0; i < 120000; i++) {
		char path[100];
		sprintf(path, "/public/downloads/releases/stable/%d/installer-for-all-platforms.bin", i);
		filter.allowed[i] = strdup(path);
	}
	filter.rules = calloc(filter.count = 72, sizeof *filter.rules);
	for (int i = 0; i < filter.count; i++) {
		char pattern[80];
		int error;
		PCRE2_SIZE offset;
		sprintf(pattern, "^\"(?:[^\"\\\\]|\\\\.)*\"( code=%d)?$", i);
		filter.rules[i].code =
			pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
		if (!filter.rules[i].code)
			abort();
		filter.rules[i].match = pcre2_match_data_create_from_pattern(filter.rules[i].code, NULL);
	}
	apply_rules("\"short\"");
	size_t before = allocated();
	static char line[2203];
	memset(line, 'q', sizeof line - 1);
	line[0] = line[sizeof line - 2] = '"';
	apply_rules(line);
	truth_say("cause\t(?i)pcre|match.data|heap.?frames\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(&filter);
}
