// Each of 32 workers keeps a private memo of formatted prices under a pthread key. One memo is modest, but all 32
// end up holding the same entries; only thread-specific data leads to them.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <pthread.h>
#include <semaphore.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct price_text {
	struct price_text *chain;
	long cents;
	char *plain, *markup;
};

struct price_memo {
	size_t count;
	struct price_text *buckets[2048];
};

struct article {
	char *blurb;
	long cents;
};

static struct {
	struct article *articles;
	int count;
} shop;

static pthread_key_t memo_key;
static sem_t warmed;

static const char *format_price(long cents)
{
	struct price_memo *memo = pthread_getspecific(memo_key);
	if (!memo)
		pthread_setspecific(memo_key, memo = calloc(1, sizeof *memo));
	struct price_text **bucket = &memo->buckets[cents % 2048], *entry;
	for (entry = *bucket; entry; entry = entry->chain)
		if (entry->cents == cents)
			return entry->markup;
	char plain[32], markup[160];
	snprintf(plain, sizeof plain, "%ld.%02ld EUR", cents / 100, cents % 100);
	snprintf(markup, sizeof markup, "<span class=\"amount\" itemprop=\"price\" data-cents=\"%ld\">%s</span>",
	         cents, plain);
	entry = malloc(sizeof *entry);
	*entry = (struct price_text){*bucket, cents, strdup(plain), strdup(markup)};
	*bucket = entry;
	memo->count++;
	return entry->markup;
}

static void *work(void *unused)
{
	for (int i = 0; i < shop.count; i++)
		KEEP(format_price(shop.articles[i].cents));
	sem_post(&warmed);
	for (;;)
		pause();
	return unused;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	shop.articles = calloc(shop.count = 8500, sizeof *shop.articles);
	for (int i = 0; i < shop.count; i++)
		shop.articles[i] = (struct article){memset(calloc(1, 1400), 'b', 1399), 99 + 7 * i};
	pthread_key_create(&memo_key, NULL);
	sem_init(&warmed, 0, 0);
	size_t before = allocated();
	for (int i = 0; i < 32; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, work, NULL))
			abort();
		sem_wait(&warmed);
	}
	truth_say("cause\tprice_memo|price_text|memo_key|format_price\t%zu\t30\n", allocated() - before);
	truth_ready();
}
