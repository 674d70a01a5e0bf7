// A libevent server reads lines that end in CRLF, strictly, and a few senders end theirs with LF alone. No line is
// ever complete, so those connections' input evbuffers grow: there is no read watermark.
// needs: libevent-dev
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -levent_core
#include "truth.h"
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/socket.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct sender {
	struct sender *next;
	struct bufferevent *channel;
	long lines;
	int far_end;
};

struct gauge {
	char name[48];
	float *minutes;
};

static struct {
	struct event_base *base;
	struct sender *senders;
	struct gauge *gauges;
} relay;

static void on_readable(struct bufferevent *channel, void *argument)
{
	struct sender *sender = argument;
	struct evbuffer *input = bufferevent_get_input(channel);
	struct evbuffer_ptr last;
	char ending[2];
	if (evbuffer_get_length(input) < 2)
		return;
	evbuffer_ptr_set(input, &last, evbuffer_get_length(input) - 2, EVBUFFER_PTR_SET);
	if (evbuffer_copyout_from(input, &last, ending, 2) != 2 || memcmp(ending, "\r\n", 2) != 0)
		return;
	for (char *line; (line = evbuffer_readln(input, NULL, EVBUFFER_EOL_CRLF_STRICT)); free(line))
		sender->lines++;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	relay.base = event_base_new();
	relay.gauges = calloc(2000, sizeof *relay.gauges);
	for (int i = 0; i < 2000; i++)
		relay.gauges[i].minutes = memset(malloc(5760), 1, 5760);
	for (int i = 0; i < 60; i++) {
		int pair[2];
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair))
			abort();
		struct sender *sender = malloc(sizeof *sender);
		*sender =
			(struct sender){relay.senders, bufferevent_socket_new(relay.base, pair[0], 0), 0, pair[1]};
		bufferevent_setcb(sender->channel, on_readable, NULL, NULL, sender);
		bufferevent_enable(sender->channel, EV_READ);
		relay.senders = sender;
	}
	size_t before = allocated();
	for (int turn = 0; turn % 20 || allocated() - before < 46 << 20; turn++) {
		int index = 0;
		for (struct sender *sender = relay.senders; sender; sender = sender->next) {
			char text[4096];
			int bare = index++ % 10 == 3, length = 0;
			do
				length += sprintf(text + length, "rack.power.watts %d%s", turn + length,
				                  bare ? "\n" : "\r\n");
			while (bare && length < 3900);
			if ((bare || turn % 50 == 0) && write(sender->far_end, text, length) != length)
				abort();
		}
		event_base_loop(relay.base, EVLOOP_NONBLOCK);
	}
	truth_say("cause\tevbuffer|bufferevent|[.>]channel\\b|rack\\.power\\.watts\t%zu\t30\n",
	          allocated() - before);
	truth_ready();
}
