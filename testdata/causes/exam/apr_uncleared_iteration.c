// A mirroring job has an APR pool for what one revision needs, scratch_pool, and its loop never calls
// apr_pool_clear. Its sibling authors_pool, which holds a table that is still in use, is the decoy.
// needs: libapr1-dev pkg-config
// build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs apr-1)
#include "truth.h"
#include <apr_hash.h>
#include <apr_strings.h>
#include <apr_tables.h>

#define CAUSE "scratch_pool|revision scratch|changed_path|trunk/modules"

struct changed_path {
	const char *path;
	const char *checksum;
	apr_off_t size;
};

struct mirror {
	apr_pool_t *pool, *authors_pool, *scratch_pool;
	apr_hash_t *authors;
	long copied;
};

static size_t resident(void)
{
	size_t pages, shared;
	FILE *statm = fopen("/proc/self/statm", "r");

	if (!statm || fscanf(statm, "%*s %zu %zu", &pages, &shared) != 2)
		abort();
	fclose(statm);
	return (pages - shared) * getpagesize();
}

static void copy_revision(struct mirror *mirror, int revision)
{
	apr_pool_t *pool = mirror->scratch_pool;
	apr_array_header_t *changes = apr_array_make(pool, 4, sizeof(struct changed_path *));

	for (int i = 0; i < 5 + revision % 30; i++) {
		struct changed_path *change = apr_palloc(pool, sizeof *change);

		change->path = apr_psprintf(pool, "trunk/modules/part%d/source/file%d.c", revision % 70, i);
		change->checksum = apr_psprintf(pool, "%040x", revision * 7919 + i);
		change->size = 100 * i;
		APR_ARRAY_PUSH(changes, struct changed_path *) = change;
	}
	if (apr_hash_get(mirror->authors, apr_psprintf(pool, "user%d", revision), APR_HASH_KEY_STRING))
		mirror->copied += changes->nelts;
}

int main(int argc, char **argv)
{
	apr_pool_t *pool;

	if (argc != 2 || apr_initialize() || apr_pool_create(&pool, NULL))
		return 2;
	truth_open(argv[1]);
	struct mirror *mirror = apr_pcalloc(pool, sizeof *mirror);
	mirror->pool = pool;
	apr_pool_create(&mirror->authors_pool, pool);
	apr_pool_tag(mirror->authors_pool, "authors");
	mirror->authors = apr_hash_make(mirror->authors_pool);
	for (int i = 0; i < 60000; i++)
		apr_hash_set(mirror->authors, apr_psprintf(mirror->authors_pool, "user%d", i), APR_HASH_KEY_STRING,
		             apr_psprintf(mirror->authors_pool, "Contributor number %d", i));
	apr_pool_create(&mirror->scratch_pool, pool);
	apr_pool_tag(mirror->scratch_pool, "revision scratch");

	size_t before = resident();
	for (int revision = 0; revision < 22000; revision++)
		copy_revision(mirror, revision);
	truth_say("cause\t%s\t%zu\t25\n", CAUSE, resident() - before);
	truth_ready();
	apr_pool_destroy(mirror->pool);
	apr_terminate();
	return 0;
}
