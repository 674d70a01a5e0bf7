// A proxy submits requests to an HTTP/2 session whose socket never turns writable, so nghttp2 queues every header
// block. The route table is innocent.
// needs: libnghttp2-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lnghttp2
#include "truth.h"
#include <nghttp2/nghttp2.h>

#define CAUSE "upstream_session|nghttp2|ob_syn|authorization|Bearer"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

#define HEADER(name, value)                                                                                        \
	{                                                                                                          \
		(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0                                  \
	}

struct route {
	struct route *next;
	char prefix[200];
};

static struct {
	struct route *routes;
	nghttp2_session *upstream_session;
} proxy;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 30000; i++) {
		struct route *route = calloc(1, sizeof *route);
		sprintf(route->prefix, "/tenant/%d", i);
		route->next = proxy.routes;
		proxy.routes = route;
	}
	nghttp2_session_callbacks *callbacks;
	nghttp2_session_callbacks_new(&callbacks);
	nghttp2_session_client_new(&proxy.upstream_session, callbacks, NULL);
	long before = allocated();
	for (int i = 0; i < 50000; i++) {
		char token[900];
		sprintf(token, "Bearer %0*d", 400 + i % 300, i);
		nghttp2_nv headers[] = {HEADER(":method", "GET"), HEADER(":scheme", "https"),
		                        HEADER(":path", "/feed"), HEADER("authorization", token)};
		if (nghttp2_submit_request(proxy.upstream_session, NULL, headers, 4, NULL, NULL) < 0)
			abort();
	}
	KEEP(&proxy);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
