// A metrics client sends "fire and forget" with redisAppendCommand and never reads a reply, so nothing leaves obuf.
// The label names and the session connection are innocent.
// needs: libhiredis-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lhiredis
#include "truth.h"
#include <hiredis/hiredis.h>
#include <sys/socket.h>

#define CAUSE "obuf|metrics_link|HINCRBY"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

static struct {
	redisContext *session_link, *metrics_link;
	char *labels[30000];
} app;

static redisContext *link_up(void)
{
	int pair[2];
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair))
		abort();
	return redisConnectFd(pair[0]);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	app.session_link = link_up();
	app.metrics_link = link_up();
	for (int i = 0; i < 30000; i++)
		sprintf(app.labels[i] = malloc(220), "route.%0180d", i);
	long before = allocated();
	for (int i = 0; i < 220000; i++)
		redisAppendCommand(app.metrics_link, "HINCRBY hits %s 1", app.labels[i % 30000]);
	KEEP(&app);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
