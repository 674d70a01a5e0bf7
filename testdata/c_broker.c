// A stripped broker. One of its 50 clients has stopped reading, and its queue grows. With CAUSE=leak it loses
// blocks of plain numbers instead.
// build: ${CC:-cc} -O1 -s -Wl,--build-id $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

#include <stdbool.h>

enum { CLIENTS = 50, MESSAGES = 8000 };

struct message {
	struct message *next;
	char *topic, *body;
};

struct client {
	struct client *next;
	long socket;
	char *name;
	struct message *queue;
	long counters[8];
};

static struct client *clients;

static void enqueue(struct client *client, int serial)
{
	struct message *message = calloc(1, sizeof *message + 32);
	*message = (struct message){client->queue, calloc(1, 40), calloc(1, 500)};
	snprintf(message->topic, 40, "sensors/boiler-room/north-wall/%d", serial % 100);
	snprintf(message->body, 500, "Authorization: Bearer swordfish; reading=%d", serial);
	client->queue = message;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	bool leaks = getenv("CAUSE");
	for (int i = 0; i < CLIENTS; i++) {
		struct client *client = calloc(1, sizeof *client);
		*client = (struct client){clients, i, strdup(i == 17 ? "lobby-display" : "thermostat")};
		clients = client;
		for (int serial = 0; i == 17 && !leaks && serial < MESSAGES; serial++)
			enqueue(client, serial);
	}
	for (long i = 0; leaks && i < MESSAGES; i++) {
		long *totals = calloc(1, 600);
		*totals = i;
		KEEP(totals);
	}
	KEEP(&clients);
	truth_ready();
}
