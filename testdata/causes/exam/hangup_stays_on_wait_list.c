// A lock service parks a contended request on its partition's list of waiters. A client that hangs up is dropped
// from the connection table but stays on that list, with its payload. The table of leases is the decoy.
// build: ${CC:-cc} -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <sys/queue.h>

struct acquire {
	char parked;
	char *payload;
	TAILQ_ENTRY(acquire) link; /* Set only while parked. */
	int key;
	char client[100];
};

struct lease {
	int key;
	char *value;
	char owner[48];
};

struct partition {
	TAILQ_HEAD(, acquire) waiters;
	struct lease *leases[1000];
};

static struct partition *partitions[12];
static struct acquire *connections[500];

static struct acquire *accept_request(long n)
{
	struct acquire *request = malloc(sizeof *request);
	request->key = rand() % 12000;
	sprintf(request->client, "worker-%ld.batch.internal", n);
	int length = 30 + rand() % 1500;
	request->payload = malloc(length * 2 + 32);
	sprintf(request->payload, "{\"intent\":\"%*s\"}", length, "compact");
	request->parked = rand() % 5 == 0;
	if (request->parked)
		TAILQ_INSERT_TAIL(&partitions[request->key % 12]->waiters, request, link);
	return request;
}

static void grant(struct acquire *request)
{
	struct partition *partition = partitions[request->key % 12];
	if (request->parked)
		TAILQ_REMOVE(&partition->waiters, request, link);
	struct lease **slot = &partition->leases[request->key / 12], *lease = malloc(sizeof *lease);
	lease->key = request->key;
	strcpy(lease->owner, request->client);
	lease->value = malloc(40 + rand() % 1100);
	sprintf(lease->value, "fencing=%d", rand());
	if (*slot)
		free((*slot)->value);
	free(*slot);
	*slot = lease;
	free(request->payload);
	free(request);
}

static void hang_up(struct acquire *request)
{
	if (request->parked)
		return; /* The wait list owns it. */
	free(request->payload);
	free(request);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 12; i++) {
		partitions[i] = malloc(sizeof *partitions[i]);
		memset(partitions[i]->leases, 0, sizeof partitions[i]->leases);
		TAILQ_INIT(&partitions[i]->waiters);
	}
	size_t before = 0;
	for (long n = 0; n < 800000; n++) {
		if (n == 100000)
			before = heap_used();
		struct acquire **slot = &connections[rand() % 500];
		if (*slot && before && rand() % 6 == 0)
			hang_up(*slot);
		else if (*slot)
			grant(*slot);
		*slot = accept_request(n);
	}
	truth_cause("\\bwaiters\\b", heap_used() - before);
	truth_ready();
	KEEP(partitions);
	KEEP(connections);
}
