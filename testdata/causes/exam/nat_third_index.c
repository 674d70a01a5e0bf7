// A translation sits in three intrusive indexes and each holds a reference. Expiry takes it out of the tuple table
// and the age list but forgets by_public_port, which keeps every dead struct translation and its first packet.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <stddef.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define BUCKETS 8192

struct list_head {
	struct list_head *next, *prev;
};

struct translation {
	unsigned source, destination;
	int references;
	struct list_head tuple_node, age_node;
	unsigned long counters[8];
	struct list_head port_node;
	unsigned char *first_packet;
};

struct route {
	struct route *child[2];
	unsigned prefix, gateway;
	char community[64];
};

struct gateway {
	struct list_head by_tuple[BUCKETS], by_age, *by_public_port;
	struct route *routes;
	size_t active;
};
static struct gateway *gateway;

static void list_init(struct list_head *head)
{
	head->next = head->prev = head;
}

static void list_append(struct list_head *head, struct list_head *node)
{
	*node = (struct list_head){head, head->prev};
	head->prev->next = node;
	head->prev = node;
}

static void drop(struct translation *entry, struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
	if (--entry->references)
		return;
	free(entry->first_packet);
	free(entry);
}

static void translate(unsigned source)
{
	struct translation *entry = calloc(1, sizeof *entry);
	size_t length = 60 + source % 400;
	entry->source = source;
	entry->references = 3;
	entry->first_packet = memset(malloc(length), 0x45, length);
	list_append(&gateway->by_tuple[source % BUCKETS], &entry->tuple_node);
	list_append(&gateway->by_public_port[source >> 19], &entry->port_node);
	list_append(&gateway->by_age, &entry->age_node);
	if (++gateway->active <= 6000)
		return;
	entry = container_of(gateway->by_age.next, struct translation, age_node);
	drop(entry, &entry->tuple_node);
	drop(entry, &entry->age_node);
	gateway->active--;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	gateway = calloc(1, sizeof *gateway);
	gateway->by_public_port = calloc(BUCKETS, sizeof(struct list_head));
	list_init(&gateway->by_age);
	for (int i = 0; i < BUCKETS; i++) {
		list_init(&gateway->by_tuple[i]);
		list_init(&gateway->by_public_port[i]);
	}
	for (unsigned i = 0; i < 110000; i++) {
		struct route **slot = &gateway->routes;
		for (unsigned bits = i * 2654435761u; *slot; bits <<= 1)
			slot = &(*slot)->child[bits >> 31];
		*slot = calloc(1, sizeof **slot);
		(*slot)->prefix = i;
	}
	unsigned n = 0;
	while (n < 6000)
		translate(n++ * 2654435761u);
	size_t before = allocated();
	while (n < 120000)
		translate(n++ * 2654435761u);
	truth_say("cause\tby_public_port|port_node|struct translation|\\btranslation\\b\t%zu\t30\n",
	          allocated() - before);
	truth_ready();
}
