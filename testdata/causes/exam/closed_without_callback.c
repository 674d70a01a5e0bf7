// A libuv server gives each visitor an idle timer and, when the visitor leaves, stops the timer but never closes
// it. The loop's handle queue still links every timer, and so the struct visitor that it is embedded in. needs:
// libuv1-dev
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -luv
#include "truth.h"
#include <uv.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct asset {
	struct asset *next;
	uv_buf_t body;
	char route[40];
};

struct site {
	uv_loop_t loop;
	struct asset *assets;
	long served;
};

struct visitor {
	struct site *site;
	char peer[46];
	int users;
	uv_timer_t idle_timer;
	uv_buf_t request;
};

static void release(struct visitor *visitor)
{
	if (--visitor->users)
		return;
	free(visitor->request.base);
	free(visitor);
}

static void on_closed(uv_handle_t *handle)
{
	release(handle->data);
}

static void on_idle(uv_timer_t *timer)
{
	uv_close((uv_handle_t *)timer, on_closed);
}

static void serve(struct site *site, int n)
{
	struct visitor *visitor = calloc(1, sizeof *visitor);
	visitor->site = site;
	visitor->users = 2; /* the request and the timer */
	visitor->request = uv_buf_init(memset(malloc(1024), ' ', 1024), 1024);
	sprintf(visitor->request.base, "GET /page/%d HTTP/1.1", n);
	uv_timer_init(&site->loop, &visitor->idle_timer);
	visitor->idle_timer.data = visitor;
	uv_timer_start(&visitor->idle_timer, on_idle, 0, 0);
	if (n % 5)
		uv_timer_stop(&visitor->idle_timer);
	release(visitor);
	site->served++;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	struct site *site = calloc(1, sizeof *site);
	if (uv_loop_init(&site->loop))
		abort();
	for (int i = 0; i < 500; i++) {
		struct asset *asset = malloc(sizeof *asset);
		*asset = (struct asset){site->assets, uv_buf_init(memset(malloc(24000), 's', 24000), 24000),
		                        "/static"};
		site->assets = asset;
	}
	size_t before = allocated();
	for (int n = 1; n <= 44000; n++) {
		serve(site, n);
		if (n % 100 == 0)
			uv_run(&site->loop, UV_RUN_DEFAULT);
	}
	truth_say("cause\t\\bvisitor\\b|idle_timer|handle_queue|uv_timer\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(site);
}
