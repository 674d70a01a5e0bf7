// A directory server (stripped) builds each search result under its request. To write the audit line it takes a
// talloc_reference() to the result from the audit context, and never unlinks it. Freeing the request then does not
// free the result: talloc makes the audit context its parent, with every entry and attribute under it. The schema
// and the cache of group memberships, also in talloc, are healthy. The expectation is model-labelled.
// needs: libtalloc-dev
// build: ${CC:-cc} -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -ltalloc
#include "causes/cause.h"
#include <talloc.h>

/* The library alone does not tell the cause from the healthy data. */
#define CAUSE "audit_log|search_(result|entry)|uid=staff|ou=People|@mail\\.example|/home/staff|homeDirectory"

enum { GROUPS = 6000, CLASSES = 3000, SEARCHES = 7000 };

struct search_entry {
	char *dn;
	char *attributes[3];
};

struct search_result {
	unsigned count;
	struct search_entry **entries;
};

struct request {
	char *filter;
	struct search_result *result;
};

struct audit_log {
	unsigned long lines;
	char last[160];
};

struct group {
	char *name;
	unsigned *members;
};

struct server {
	struct group **groups;
	char **schema;
	struct audit_log *audit;
};

static struct server *server;

static void load_groups(void)
{
	server->groups = talloc_array(server, struct group *, GROUPS);
	for (unsigned number = 0; number < GROUPS; number++) {
		struct group *group = server->groups[number] = talloc(server->groups, struct group);
		unsigned count = 20 + number * 11 % 400;
		group->name = talloc_asprintf(group, "team-%u", number);
		group->members = talloc_array(group, unsigned, count);
		for (unsigned member = 0; member < count; member++)
			group->members[member] = number + member * 3;
	}
}

static void load_schema(void)
{
	server->schema = talloc_array(server, char *, CLASSES);
	for (unsigned number = 0; number < CLASSES; number++)
		server->schema[number] = talloc_asprintf(
			server->schema, "( 2.5.6.%u NAME 'class%u' SUP top STRUCTURAL MUST cn )", number, number);
}

static struct search_result *search(struct request *request, const struct group *group, unsigned limit)
{
	struct search_result *result = talloc(request, struct search_result);
	result->count = limit;
	result->entries = talloc_array(result, struct search_entry *, limit);
	for (unsigned index = 0; index < limit; index++) {
		unsigned user = group->members[index];
		struct search_entry *entry = result->entries[index] = talloc(result->entries, struct search_entry);
		entry->dn = talloc_asprintf(entry, "uid=staff%u,ou=People,dc=example,dc=org", user);
		entry->attributes[0] = talloc_asprintf(entry, "mail: staff%u@mail.example.org", user);
		entry->attributes[1] = talloc_asprintf(entry, "homeDirectory: /home/staff%u", user);
		entry->attributes[2] = NULL;
	}
	return result;
}

static void audit_search(struct audit_log *audit, const struct request *request)
{
	struct search_result *result = talloc_reference(audit, request->result);
	snprintf(audit->last, sizeof audit->last, "%s gave %u entries", request->filter, result->count);
	audit->lines++;
}

static void serve(unsigned number)
{
	const struct group *group = server->groups[number * 7 % GROUPS];
	struct request *request = talloc(server, struct request);
	request->filter = talloc_asprintf(request, "(memberOf=%s)", group->name);
	request->result = search(request, group, 8 + number % 13);
	audit_search(server->audit, request);
	talloc_free(request);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	server = talloc_zero(NULL, struct server);
	server->audit = talloc_zero(server, struct audit_log);
	load_schema();
	load_groups();
	size_t before = heap_used();
	for (unsigned number = 0; number < SEARCHES; number++)
		serve(number);
	KEEP(&server);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
