/* build: ${CC:-gcc} -g -O1 $FLAGS -I"$KIT" -o "$OUT" "$SRC" */
/* Chains and tables of large blocks that are no arenas. Each block must stay one object. */
#include "truth.h"

enum { COUNT = 100, LISTS = 20, SLOTS = 300, TOKENS = 200, BLOBS = 3000 };

struct buffer {
	struct buffer *next;
	char *read, *write;
	char bytes[16000];
};

struct link {
	struct link *next, *previous;
};

struct session {
	struct session *next;
	struct {
		struct link link;
		char state[150];
	} queues[LISTS];
};

struct node {
	struct node *left, *right;
	long key, value, weight;
};

struct slab {
	struct slab *next;
	struct node nodes[SLOTS];
};

struct parser {
	struct parser *next;
	char *input;
	char **tokens;
};

struct buffer *buffers;
struct session *sessions;
struct slab *slabs;
struct node *nodes;
struct parser *parsers;
char *files[COUNT], *words[COUNT][TOKENS];
char **blobs, **marks;

static void add_session(void)
{
	struct session *session = live(sizeof *session, "*");
	session->next = sessions;
	for (int i = 0; sessions && i < LISTS; i++) {
		session->queues[i].link.next = &sessions->queues[i].link;
		sessions->queues[i].link.previous = &session->queues[i].link;
	}
	sessions = session;
}

static void add_slab(void)
{
	struct slab *slab = live(sizeof *slab, "*");
	slab->next = slabs;
	slabs = slab;
	for (struct node *node = slab->nodes; node < slab->nodes + SLOTS; node++) {
		node->left = nodes;
		nodes = node;
	}
}

static char *read_text(size_t size, char **tokens)
{
	char *text = memset(live(size, "*"), 'x', size - 1);
	for (int i = 0; i < TOKENS; i++)
		tokens[i] = text + rand() % size;
	return text;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < COUNT; i++) {
		struct buffer *buffer = live(sizeof *buffer, "*");
		buffer->next = buffers;
		buffer->read = buffer->bytes + rand() % 100;
		buffer->write = buffer->read + rand() % 9000;
		buffers = buffer;
		add_session();
		add_slab();
		files[i] = read_text(5000 + rand() % 60000, words[i]);
		struct parser *parser = live(sizeof *parser, "*");
		*parser = (struct parser){.next = parsers, .tokens = live(TOKENS * sizeof(char *), "*")};
		parser->input = read_text(16384, parser->tokens);
		parsers = parser;
	}
	/* Among so many sizes, each has its equal. */
	blobs = live(BLOBS * sizeof *blobs, "*");
	marks = live(BLOBS * sizeof *marks, "*");
	for (int i = 0; i < BLOBS; i++)
		blobs[i] = read_text(2000 + rand() % 12000, i % TOKENS ? words[0] : marks + i);
	truth_ready();
}
