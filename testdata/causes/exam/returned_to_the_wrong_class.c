// A mail relay (stripped) has its own pool: 256 KiB slabs cut into power-of-two classes, one free list each, and no
// headers, so the caller gives the size back. A bounce is cut down to its first lines in place and then released
// with its new length. Its large block lands on a small class's free list, while the large class keeps cutting new
// slabs. The slabs are full of old bounces that nothing uses. The routes, in the same pool, and the spam filter's
// token counts are healthy. The expectation is model-labelled.
// build: ${CC:-cc} -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"

/* With no names in the binary: the content, the free list, or the slabs by their size. */
#define CAUSE                                                                                                      \
	"MAILER-DAEMON|Undelivered|Diagnostic-Code|mailbox (is )?full|free[ -]list|\\b256(\\.0+)? "                \
	"?[Kk]i?B?\\b|\\b262,?1[456]\\d\\b"

enum { SLAB = 256 << 10, SMALLEST = 64, CLASSES = 10, ROUTES = 20000, BUCKETS = 4096, TOKENS = 1 << 20 };

struct link {
	struct link *next;
};

struct pool {
	struct link *slabs;
	char *cursor, *end;
	struct link *spare[CLASSES];
};

struct route {
	struct route *next;
	unsigned long delivered;
	char domain[48], hop[48];
};

struct message {
	char *text;
	size_t size;
};

static struct pool pool;
static struct route *routes[BUCKETS];
static unsigned *token_counts;

static unsigned class_of(size_t size)
{
	unsigned class = 0;
	while ((size_t)SMALLEST << class < size)
		class += 1;
	return class;
}

static void *pool_take(size_t size)
{
	unsigned class = class_of(size);
	struct link *block = pool.spare[class];
	if (block) {
		pool.spare[class] = block->next;
		return block;
	}
	size = (size_t)SMALLEST << class;
	if (!pool.cursor || (size_t)(pool.end - pool.cursor) < size) {
		struct link *slab = malloc(SLAB);
		slab->next = pool.slabs;
		pool.slabs = slab;
		pool.cursor = (char *)slab + 16;
		pool.end = (char *)slab + SLAB;
	}
	pool.cursor += size;
	return pool.cursor - size;
}

static void pool_give(void *memory, size_t size)
{
	struct link *block = memory, **list = &pool.spare[class_of(size)];
	block->next = *list;
	*list = block;
}

static void route_add(unsigned number)
{
	struct route *route = pool_take(sizeof *route);
	*route = (struct route){.next = routes[number % BUCKETS]};
	snprintf(route->domain, sizeof route->domain, "customer%u.example", number);
	snprintf(route->hop, sizeof route->hop, "smtp:[mx%u.example]:25", number % 90);
	routes[number % BUCKETS] = route;
}

static struct message receive(unsigned number)
{
	int bounce = number % 4 == 0;
	const char *head = bounce ? "From: MAILER-DAEMON\r\nSubject: Undelivered Mail Returned to Sender\r\n\r\n"
	                          : "From: shop@example.org\r\nSubject: Your order\r\n\r\n";
	const char *line = bounce ? "Diagnostic-Code: smtp; 552 5.2.2 the mailbox is full\r\n"
	                          : "Thank you for your order. It leaves our store today.\r\n";
	struct message message = {.size = 6000 + number * 97 % 2100};
	message.text = pool_take(message.size);
	char *end = stpcpy(message.text, head);
	while (end + strlen(line) < message.text + message.size)
		end = stpcpy(end, line);
	return message;
}

static void relay(unsigned number)
{
	struct message message = receive(number);
	if (!strncmp(message.text, "From: MAILER-DAEMON", 19)) {
		message.size = 400;
		message.text[message.size - 1] = 0;
	}
	token_counts[(number * 2654435761u + strlen(message.text)) % TOKENS]++;
	routes[number % BUCKETS]->delivered++;
	pool_give(message.text, message.size);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	token_counts = malloc(TOKENS * sizeof *token_counts);
	for (unsigned token = 0; token < TOKENS; token++)
		token_counts[token] = token * 31 % 500;
	for (unsigned number = 0; number < ROUTES; number++)
		route_add(number);
	size_t before = heap_used();
	for (unsigned number = 0; number < 36000; number++)
		relay(number);
	KEEP(&pool);
	KEEP(routes);
	KEEP(&token_counts);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
