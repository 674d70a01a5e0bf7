// A stripped gateway for parcel scanners unpacks each upload into a 6000-byte buffer and returns without freeing it
// when the checksum is wrong. Most buffers are less than half full. The table of depot summaries is the decoy.
// build: ${CC:-cc} -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"

enum { UNPACKED_MAX = 6000, DEPOTS = 12000, CONNECTIONS = 400 };

struct field {
	struct field *next;
	char kind;
	char *value;
};

struct summary {
	char stale;
	struct field *headers;
	char text[];
};

static struct summary *summaries[DEPOTS];
static struct field *connections[CONNECTIONS];

static struct field *read_headers(int count)
{
	struct field *head = NULL;
	while (count--) {
		struct field *field = malloc(sizeof *field);
		field->next = head, field->kind = count, head = field;
		field->value = malloc(32 + rand() % (rand() % 8 ? 120 : 1800));
		sprintf(field->value, "x-hop: %d", rand());
	}
	return head;
}

static void free_headers(struct field *field)
{
	for (struct field *next; field; field = next) {
		next = field->next;
		free(field->value);
		free(field);
	}
}

static unsigned checksum(const char *data, int length)
{
	unsigned sum = 0;
	for (int i = 0; i < length; i += 8)
		sum = sum * 31 + data[i];
	return sum;
}

static int upload(long n, int damaged)
{
	char wire[UNPACKED_MAX];
	int length = sprintf(wire, "MANIFEST consignment=%ld\n", n);
	for (int lines = 2 + rand() % 60; lines; lines--)
		length = stpcpy(wire + length, rand() % 2 ? "parcel scanned inbound, label intact\n"
		                                          : "parcel loaded onto trailer, signature due\n") -
		         wire;
	unsigned expected = checksum(wire, length) + damaged;

	char *unpacked = malloc(UNPACKED_MAX);
	memcpy(unpacked, wire, length + 1);
	KEEP(unpacked);
	if (checksum(unpacked, length) != expected)
		return -1;
	int depot = rand() % DEPOTS;
	struct summary *summary = malloc(sizeof *summary + 64 + length / 4);
	summary->stale = 0, summary->headers = read_headers(1);
	sprintf(summary->text, "depot %d throughput %d", depot, length);
	if (summaries[depot])
		free_headers(summaries[depot]->headers);
	free(summaries[depot]);
	summaries[depot] = summary;
	free(unpacked);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	size_t before = 0;
	for (long n = 0; n < 450000; n++) {
		if (n == 100000)
			before = heap_used();
		int peer = rand() % CONNECTIONS;
		free_headers(connections[peer]);
		connections[peer] = read_headers(3 + rand() % 12);
		upload(n, before && rand() % 36 == 0);
	}
	truth_cause("MANIFEST|consignment|\\bparcel\\b|\\b6,?0(00|08|16)\\b", heap_used() - before);
	truth_ready();
	KEEP(summaries);
	KEEP(connections);
}
