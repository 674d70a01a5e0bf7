// A call recorder reassembles fragmented SIP datagrams in buffers from its own pool. A datagram that lost a
// fragment should expire after 30 seconds, but its deadline is set in milliseconds and compared with a clock in
// seconds, so the reassembly table keeps them all. The subscribers, the call records and the capture ring are
// healthy. The program is stripped. The expectation is model-labelled.
//
// build: ${CC:-cc} -O2 -s -Wall -Wextra $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <stdint.h>
#include <sys/mman.h>

#define CAUSE "INVITE|SIP/2\\.0|a=(rtpmap|candidate)"

enum { MTU = 1480, SLAB_BYTES = 2 << 20, BUCKETS = 4096, SUBSCRIBERS = 40000, RECORDS = 20000, RING = 4 << 20 };

struct buffer {
	struct buffer *next;
	uint32_t offset, length;
	char data[1520];
};

struct datagram {
	struct datagram *next;
	uint32_t id, received;
	uint64_t deadline;
	struct buffer *fragments;
};

struct subscriber {
	char *name;
	uint64_t calls;
};

static struct buffer *spare_buffers;
static struct datagram *reassembly[BUCKETS];
static struct subscriber *subscribers[SUBSCRIBERS];
static char *call_records[RECORDS], *capture_ring;
static uint64_t now_ms = 1700000000000;

static void buffer_put(struct buffer *buffer)
{
	buffer->next = spare_buffers;
	spare_buffers = buffer;
}

static struct buffer *buffer_get(void)
{
	if (!spare_buffers) {
		struct buffer *slab =
			mmap(NULL, SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (slab == MAP_FAILED)
			abort();
		for (size_t i = 0; i < SLAB_BYTES / sizeof *slab; i++)
			buffer_put(&slab[i]);
	}
	struct buffer *buffer = spare_buffers;
	spare_buffers = buffer->next;
	return buffer;
}

static void datagram_drop(struct datagram **link)
{
	struct datagram *datagram = *link;
	*link = datagram->next;
	while (datagram->fragments) {
		struct buffer *buffer = datagram->fragments;
		datagram->fragments = buffer->next;
		buffer_put(buffer);
	}
	free(datagram);
}

static void expire(uint64_t now)
{
	for (int i = 0; i < BUCKETS; i++)
		for (struct datagram **link = &reassembly[i]; *link;)
			if ((*link)->deadline <= now)
				datagram_drop(link);
			else
				link = &(*link)->next;
}

static void receive(uint32_t id, const char *data, uint32_t offset, uint32_t length, uint32_t total)
{
	struct datagram **link = &reassembly[id % BUCKETS];
	while (*link && (*link)->id != id)
		link = &(*link)->next;
	if (!*link) {
		*link = calloc(1, sizeof **link);
		(*link)->id = id;
		(*link)->deadline = now_ms + 30000;
	}
	struct buffer *buffer = buffer_get();
	*buffer = (struct buffer){.next = (*link)->fragments, .offset = offset, .length = length};
	memcpy(buffer->data, data, length);
	(*link)->fragments = buffer;
	if (((*link)->received += length) < total)
		return;
	subscribers[id % SUBSCRIBERS]->calls++;
	snprintf(call_records[id % RECORDS], 160, "call %u answered at %llu", id, (unsigned long long)now_ms);
	datagram_drop(link);
}

static uint32_t compose(char *text, uint32_t id)
{
	int size =
		sprintf(text, "INVITE sip:%u@pbx.example SIP/2.0\r\nCall-ID: %08x\r\n\r\nv=0\r\n", id % 9000, id);
	for (uint32_t i = 0; i < 34 + id % 36; i++)
		size += sprintf(text + size, "a=candidate:%u 1 UDP 2130706431 192.0.2.%u %u typ host\r\n", i,
		                id % 250, 10000 + (id + i) % 50000);
	return size;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	capture_ring = memset(malloc(RING), 0xff, RING);
	for (int i = 0; i < SUBSCRIBERS; i++) {
		subscribers[i] = calloc(1, sizeof *subscribers[i]);
		sprintf(subscribers[i]->name = malloc(72), "Extension %d, floor %d", i, i % 12);
	}
	for (int i = 0; i < RECORDS; i++)
		call_records[i] = memset(malloc(160), ' ', 160);
	size_t before = resident();
	for (uint32_t id = 1; id <= 150000; id++, now_ms += 50) {
		char text[8192];
		uint32_t total = compose(text, id);
		for (uint32_t offset = 0; offset < total; offset += MTU) {
			uint32_t length = total - offset < MTU ? total - offset : MTU;
			if (id % 5 || offset + length < total) // one trunk loses the last fragment
				receive(id, text + offset, offset, length, total);
		}
		if (id % 2000 == 0)
			expire(now_ms / 1000);
	}
	KEEP(&capture_ring);
	truth_cause(CAUSE, resident() - before);
	truth_ready();
	_exit(0);
}
