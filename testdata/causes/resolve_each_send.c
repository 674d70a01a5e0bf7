/* Every datagram looks its (numeric) destination up with getaddrinfo, and nothing calls freeaddrinfo.
 * build: ${CC:-cc} -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <netdb.h>

struct series {
	char name[40];
	double *points;
};
struct {
	struct series *series;
	int count;
	struct sockaddr_storage destination;
	long sent;
} reporter;

__attribute__((noinline)) static void address_datagram(const char *host, const char *port)
{
	struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM}, *found;
	if (getaddrinfo(host, port, &hints, &found))
		abort();
	memcpy(&reporter.destination, found->ai_addr, found->ai_addrlen);
	reporter.sent++;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	reporter.series = calloc(reporter.count = 200, sizeof *reporter.series);
	for (int i = 0; i < reporter.count; i++)
		reporter.series[i].points = memset(malloc(28800), 1, 28800);
	size_t before = heap_used();
	for (int i = 0; i < 300000; i++)
		address_datagram("127.0.0.1", "8125");
	truth_cause("addrinfo", heap_used() - before);
	truth_ready();
}
