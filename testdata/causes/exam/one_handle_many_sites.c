// A stripped link checker uses one libcurl handle for every site, with the cookie engine on, and never clears the
// jar. The consent cookies of thousands of sites that it will not visit again stay in memory. Nothing is fetched
// here. needs: libcurl4-openssl-dev
// build: ${CC:-cc} -s -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lcurl
#include "truth.h"
#include <curl/curl.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct link {
	struct link *next;
	char *address, *anchor;
};

static struct {
	struct link *frontier;
	CURL *transfer;
} checker;

/* What a response's header does to the jar. */
static void receive(int site, int which)
{
	char line[2400];
	int length =
		sprintf(line, ".site%d.example\tTRUE\t/\tFALSE\t4102444800\tchoice%d\tconsent-v2:", site, which);
	for (int i = 0; i < 40 + site % 120; i++)
		length += sprintf(line + length, "vendor%03d-", (site + i * 7) % 1000);
	if (curl_easy_setopt(checker.transfer, CURLOPT_COOKIELIST, line))
		abort();
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	curl_global_init(CURL_GLOBAL_DEFAULT);
	for (int i = 0; i < 60000; i++) {
		char address[80];
		struct link *link = malloc(sizeof *link);
		sprintf(address, "/library/shelves/%d/catalogue/entries/%d.html", i % 300, i);
		*link = (struct link){checker.frontier, strdup(address),
		                      strdup("Read more about this title in our catalogue of books")};
		checker.frontier = link;
	}
	checker.transfer = curl_easy_init();
	curl_easy_setopt(checker.transfer, CURLOPT_COOKIEFILE, "");
	size_t before = allocated();
	for (int n = 0; n < 33000; n++)
		receive(n / 3, n % 3);
	truth_say("cause\t(?i)cookie|curl|consent-v2\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(&checker);
}
