/* build: ${CC:-gcc} -g -O1 $FLAGS -I"$KIT" -o "$OUT" "$SRC" -ltalloc */
/* Trees of talloc: typed, named and empty blocks, a talloc_pool(), a reference, a limit, and a tree that is lost.
 */
#include "truth.h"

#include <talloc.h>

enum { CONNECTIONS = 8, REQUESTS = 500, HEADER_SIZE = 96 };

struct reply {
	char *account;
	unsigned *groups;
};

struct connection {
	struct connection *next;
	char *peer;
};

struct server {
	struct connection *connections;
	void *scratch, *limited;
};

struct server *server;
void *workspace;
struct reply *latest; /* refers to a reply, but does not own it */

static void *claim(const char *state, void *block, const char *type)
{
	truth_say("%s\t%p\t%zu\t%s\n", state, block, talloc_get_size(block), type);
	return block;
}

static void serve(struct connection *connection, int number)
{
	void *request = talloc_new(connection);
	struct reply *reply = latest = claim("object", talloc_zero(connection, struct reply), "struct reply");
	reply->account = claim("object", talloc_asprintf(reply, "user%d", number), "char\\[\\]");
	reply->groups = claim("object", talloc_zero_array(reply, unsigned, 20), "unsigned( int)?(\\[\\])?");
	talloc_free(request);
}

__attribute__((noinline)) static void lose_a_tree(void)
{
	void *lost = claim("leaked", talloc_named_const(NULL, 40, "lost job"), "talloc \"lost job\"");
	for (int i = 0; i < 100; i++)
		claim("leaked", talloc_strdup(lost, "step"), "char\\[\\]");
}

static void fill_workspace(void)
{
	workspace = claim("object", talloc_named_const(NULL, 0, "workspace"), "talloc \"workspace\"");
	void *pool = claim("object", talloc_pool(workspace, 400000), "*");
	for (int i = 0; i < 800; i++) {
		char *line = talloc_asprintf(pool, "line %d", i);
		char *spare = talloc_strdup(pool, "spare");
		claim("object", talloc_strdup(line, "word"), "char\\[\\]");
		claim("object", line, "char\\[\\]");
		truth_say("freed\t%p\n", (void *)spare);
		talloc_free(spare);
	}
}

static void damage(const char *kind)
{
	void **header = (void **)((char *)latest - HEADER_SIZE);
	if (!strcmp(kind, "cycle"))
		header[1] = header;
	else if (!strcmp(kind, "wild"))
		header[4] = (void *)0x1230;
	else
		header[8] = (void *)0x7fffffff;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	lose_a_tree();
	server = claim("object", talloc_zero(NULL, struct server), "struct server");
	for (int i = 0; i < CONNECTIONS; i++) {
		struct connection *connection =
			claim("object", talloc(server, struct connection), "struct connection");
		*connection = (struct connection){server->connections, talloc_asprintf(connection, "desk%d", i)};
		server->connections = connection;
		for (int number = 0; number < REQUESTS; number++)
			serve(connection, number);
	}
	fill_workspace();
	server->limited = talloc_size(server, 10);
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
	talloc_set_memlimit(server->limited, 1 << 20);
	server->scratch = talloc_reference(workspace, server->limited);
	FILE *sizes = fopen("sizes", "w");
	fprintf(sizes, "%p %zu %zu\n", (void *)server, talloc_total_size(server), talloc_total_blocks(server));
	fprintf(sizes, "%p %zu %zu\n", workspace, talloc_total_size(workspace), talloc_total_blocks(workspace));
	fclose(sizes);
	if (getenv("DAMAGE"))
		damage(getenv("DAMAGE"));
	truth_ready();
}
