/* A relay keeps reading while one of its peers has stopped, so that peer's intrusive queue of unsent writes has no
 * bound.
 * build: ${CC:-cc} -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"

struct link {
	struct link *next, *previous;
};
struct stream {
	void *owner;
	int fd;
	struct link in_loop, write_queue;
	size_t queued_bytes;
};
struct write_request {
	void (*done)(struct write_request *);
	struct stream *stream;
	struct link link;
	char *base;
	size_t length;
};
struct peer {
	char name[32];
	struct stream stream;
	char *read_buffer;
};
struct loop {
	int poller;
	struct link streams;
	struct stream **by_fd;
};
struct relay {
	struct loop loop;
	long forwarded;
};

static void ring(struct link *head)
{
	head->next = head->previous = head;
}
static void append(struct link *head, struct link *item)
{
	*item = (struct link){head, head->previous};
	head->previous = head->previous->next = item;
}
static void written(struct write_request *request)
{
	free(request->base);
	free(request);
}

static void forward(struct stream *to, const char *bytes, size_t length)
{
	struct write_request *request = malloc(sizeof *request);
	*request = (struct write_request){written, to, {0}, memcpy(malloc(length), bytes, length), length};
	if (to->fd != 77)
		return request->done(request);
	append(&to->write_queue, &request->link);
	to->queued_bytes += length;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	struct relay relay = {.loop.by_fd = calloc(200, sizeof(struct stream *))};
	ring(&relay.loop.streams);
	for (int fd = 0; fd < 200; fd++) {
		struct peer *peer = calloc(1, sizeof *peer);
		peer->read_buffer = memset(malloc(65536), 'r', 65536);
		peer->stream = (struct stream){.owner = peer, .fd = fd};
		ring(&peer->stream.write_queue);
		append(&relay.loop.streams, &peer->stream.in_loop);
		relay.loop.by_fd[fd] = &peer->stream;
	}
	size_t before = heap_used();
	for (; relay.forwarded < 64000; relay.forwarded++) {
		struct peer *from = relay.loop.by_fd[3]->owner;
		forward(relay.loop.by_fd[relay.forwarded % 2 ? 77 : relay.forwarded % 200], from->read_buffer,
		        1400);
	}
	truth_cause("write_queue|write_request", heap_used() - before);
	truth_ready();
	KEEP(&relay);
}
