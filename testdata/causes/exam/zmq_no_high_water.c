// A ZeroMQ publisher has its high-water mark at 0, and a subscriber has stopped reading, so the pipe keeps every
// message. The order books are innocent.
// needs: libzmq3-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lzmq
#include "truth.h"
#include <zmq.h>

#define CAUSE "tick_publisher|chart_subscriber|pipe_t|yqueue|msg_t|content_t|libzmq|quote update"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

struct book {
	double bids[256], asks[256];
};

static struct {
	void *context, *tick_publisher, *chart_subscriber;
	struct book *books[1800];
} feed;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	int none = 0;
	char text[900];
	for (int i = 0; i < 1800; i++)
		feed.books[i] = calloc(1, sizeof(struct book));
	feed.context = zmq_ctx_new();
	feed.tick_publisher = zmq_socket(feed.context, ZMQ_PUB);
	feed.chart_subscriber = zmq_socket(feed.context, ZMQ_SUB);
	zmq_setsockopt(feed.tick_publisher, ZMQ_SNDHWM, &none, sizeof none);
	zmq_setsockopt(feed.chart_subscriber, ZMQ_RCVHWM, &none, sizeof none);
	zmq_setsockopt(feed.chart_subscriber, ZMQ_SUBSCRIBE, "", 0);
	if (zmq_bind(feed.tick_publisher, "inproc://ticks") || zmq_connect(feed.chart_subscriber, "inproc://ticks"))
		abort();
	usleep(50000);
	long before = allocated();
	for (int i = 0; i < 100000; i++)
		zmq_send(feed.tick_publisher, text, sprintf(text, "quote update %0*d", 200 + i % 400, i), 0);
	KEEP(&feed);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
