// Every request subscribes to a reply subject of its own. Unsubscribing removes the subscriber but never prunes
// the empty branch, so the subject trie fills with struct subject_level nodes that lead to nobody.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <sys/queue.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct interest {
	LIST_ENTRY(interest) at_level;
	struct subject_level *level;
	struct client *client;
};

struct subject_level {
	struct subject_level *parent, **children;
	unsigned short child_count, child_room;
	LIST_HEAD(, interest) interests;
	char *token;
};

struct client {
	TAILQ_ENTRY(client) link;
	struct broker *broker;
	struct interest *standing;
	char *input;
};

struct broker {
	TAILQ_HEAD(, client) clients;
	struct subject_level *subject_trie;
};

static struct subject_level *descend(struct subject_level *level, const char *token)
{
	for (int i = 0; i < level->child_count; i++)
		if (!strcmp(level->children[i]->token, token))
			return level->children[i];
	if (level->child_count == level->child_room) {
		level->child_room = level->child_room ? 2 * level->child_room : 4;
		level->children = realloc(level->children, level->child_room * sizeof *level->children);
	}
	struct subject_level *child = calloc(1, sizeof *child);
	child->parent = level;
	child->token = strdup(token);
	return level->children[level->child_count++] = child;
}

static struct interest *subscribe(struct client *client, char *subject)
{
	struct interest *interest = calloc(1, sizeof *interest);
	interest->client = client;
	interest->level = client->broker->subject_trie;
	for (char *token; (token = strsep(&subject, "."));)
		interest->level = descend(interest->level, token);
	LIST_INSERT_HEAD(&interest->level->interests, interest, at_level);
	return interest;
}

static void unsubscribe(struct interest *interest)
{
	LIST_REMOVE(interest, at_level);
	free(interest);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	struct broker broker = {.subject_trie = calloc(1, sizeof *broker.subject_trie)};
	struct client *client;
	char subject[96];
	TAILQ_INIT(&broker.clients);
	for (int i = 0; i < 400; i++) {
		client = calloc(1, sizeof *client);
		client->broker = &broker;
		client->input = memset(malloc(32768), ' ', 32768);
		TAILQ_INSERT_TAIL(&broker.clients, client, link);
		sprintf(subject, "fleet.%d.commands", i);
		client->standing = subscribe(client, subject);
	}
	size_t before = allocated();
	unsigned serial = 0;
	for (int turn = 0; turn < 220; turn++)
		for (client = TAILQ_FIRST(&broker.clients); client; client = TAILQ_NEXT(client, link)) {
			unsigned id = ++serial * 2654435761u;
			sprintf(subject, "inbox.%02x.%x.%08x.rpc.status.done", id >> 26, id >> 20 & 63, id);
			unsubscribe(subscribe(client, subject));
		}
	truth_say("cause\tsubject_trie|subject_level\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(&broker);
}
