// An event-stream server frees a subscriber's slot when the browser hangs up, but never calls
// evhttp_send_reply_end, so libevent keeps each detached request with its headers and bearer token. The ring of
// recent quotes is the decoy.
// needs: libevent-dev
// build: ${CC:-cc} -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -levent
#include "causes/cause.h"
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/un.h>

#define CAUSE "evhttp|evkeyval|libevent|Bearer|eyJhbGci|Authorization|event-stream|/v2/stream"
enum { SLOTS = 256, QUOTES = 30000 };

static struct subscriber {
	struct evhttp_request *request;
	int connected;
} subscribers[SLOTS];
static char *quotes[QUOTES];
static unsigned long published, next_slot;
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static atomic_long visits, rush = 13000;

static const char *publish(void)
{
	char **slot = &quotes[published++ % QUOTES];
	size_t depth = 100 + random() % 250;
	free(*slot);
	*slot = calloc(1, depth + 40);
	memset(*slot + sprintf(*slot, "quote %lu levels ", published), '7', depth);
	return *slot;
}

static void hung_up(struct evhttp_connection *connection, void *subscriber)
{
	(void)connection;
	((struct subscriber *)subscriber)->connected = 0;
}

static void subscribe(struct evhttp_request *request, void *scratch)
{
	struct subscriber *subscriber;
	do
		subscriber = &subscribers[next_slot++ % SLOTS];
	while (subscriber->connected);
	*subscriber = (struct subscriber){request, 1};
	evhttp_connection_set_closecb(evhttp_request_get_connection(request), hung_up, subscriber);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/event-stream");
	evhttp_send_reply_start(request, HTTP_OK, "OK");
	evbuffer_add_printf(scratch, "data: %s\n\n", publish());
	evhttp_send_reply_chunk(request, scratch);
}

static void *serve(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

static void *browser(void *unused)
{
	for (char text[4096];;) {
		long n = visits++;
		int peer = socket(AF_UNIX, SOCK_STREAM, 0);
		int length = sprintf(text,
		                     "GET /v2/stream?tab=%ld HTTP/1.1\r\nHost: ticker\r\nAccept: "
		                     "text/event-stream\r\nAuthorization: Bearer eyJhbGciOiJSUzI1NiJ9.",
		                     n);
		for (int claims = 1500 + random() % 1500; claims--;)
			text[length++] = 'a' + (n + claims * 7) % 26;
		length += sprintf(text + length, "\r\n\r\n");
		if (connect(peer, (struct sockaddr *)&address, sizeof address) || write(peer, text, length) < 0 ||
		    read(peer, text, sizeof text) < 0)
			abort();
		if (n >= rush)
			usleep(700000);
		close(peer);
	}
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	signal(SIGPIPE, SIG_IGN);
	while (published < 20 * QUOTES)
		publish();
	sprintf(address.sun_path + 1, "ticker-%d", getpid());
	struct event_base *base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	evhttp_bind_listener(http, evconnlistener_new_bind(base, NULL, NULL, 0, 64, (struct sockaddr *)&address,
	                                                   sizeof address));
	evhttp_set_gencb(http, subscribe, evbuffer_new());
	size_t before = heap_used();
	pthread_t thread;
	pthread_create(&thread, NULL, serve, base);
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, browser, NULL);
	while (visits < rush)
		usleep(10000);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
