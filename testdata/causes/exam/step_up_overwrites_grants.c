// When a user signs in again with a second factor, the server assigns session->grants anew without freeing the old
// list, which leaks every struct grant and its scope. The cache of rendered profiles is the decoy.
// build: ${CC:-cc} -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"

struct grant {
	struct grant *next;
	unsigned char rights;
	char *scope;
	unsigned expires;
	char issuer[44];
};

struct session {
	int user;
	struct grant *grants;
	char *agent;
	char token[64];
};

struct profile {
	int user;
	char *page;
	char display_name[56];
};

static struct server {
	struct session *sessions[600];
	struct profile *profiles[14000];
} * server;

static void authenticate(struct session *session, int rights)
{
	struct grant *list = NULL;
	for (int left = 3 + rand() % 22; left; left--) {
		struct grant *grant = malloc(sizeof *grant);
		grant->next = list, grant->rights = rights, grant->expires = 3600, list = grant;
		strcpy(grant->issuer, "directory");
		grant->scope = malloc(32 << rand() % 3);
		sprintf(grant->scope, "projects/%d/boards", rand() % 99999);
	}
	session->grants = list;
}

static void sign_out(struct session *session)
{
	for (struct grant *grant = session->grants, *next; grant; grant = next) {
		next = grant->next;
		free(grant->scope);
		free(grant);
	}
	free(session->agent);
	free(session);
}

static void render(int user)
{
	struct profile *old = server->profiles[user], *profile = malloc(sizeof *profile);
	int length = 40 + rand() % 700;
	profile->user = user;
	sprintf(profile->display_name, "Member %d", user);
	profile->page = malloc(length * 3 / 2 + 16);
	sprintf(profile->page, "<main>%*s", length, "</main>");
	server->profiles[user] = profile;
	if (old)
		free(old->page);
	free(old);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	server = malloc(sizeof *server);
	memset(server, 0, sizeof *server);
	size_t before = 0;
	for (long n = 0; n < 480000; n++) {
		if (n == 100000)
			before = heap_used();
		struct session **slot = &server->sessions[rand() % 600];
		if (*slot)
			sign_out(*slot);
		struct session *session = *slot = malloc(sizeof *session);
		session->user = rand() % 14000;
		session->agent = strcpy(malloc(24 + rand() % 300), "Mozilla/5.0");
		sprintf(session->token, "%x%x", rand(), rand());
		authenticate(session, 1);
		if (before && rand() % 20 == 0)
			authenticate(session, 7);
		render(session->user);
	}
	truth_cause("\\bgrant\\b", heap_used() - before);
	truth_ready();
	KEEP(server);
}
