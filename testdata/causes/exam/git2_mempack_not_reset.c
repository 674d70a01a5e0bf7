// A wiki's storage service (stripped) writes each batch of edits to libgit2's in-memory object backend, packs the
// batch and hands the pack on. It never calls git_mempack_reset() afterwards, so the backend keeps every revision
// of every page. The cache of rendered pages and the table of links are healthy. The expectation is model-labelled.
// needs: libgit2-dev
// build: ${CC:-cc} -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lgit2
#include "causes/cause.h"
#include <git2.h>
#include <git2/sys/mempack.h>

#define CAUSE "libgit2|mempack|git_odb|git_blob|wiki-revision|edited-by|\\* step \\d|restart the worker"

enum { PAGES = 900, LINKS = 50000, BATCHES = 300, BATCH = 25 };

struct link {
	struct link *next;
	char *target;
};

struct page {
	git_oid head;
	char *rendered;
	struct link *links;
};

struct wiki {
	git_odb *objects;
	git_odb_backend *staging;
	git_repository *repository;
	struct page *pages[PAGES];
	size_t shipped;
};

static struct wiki *wiki;

static void check(int status)
{
	if (status < 0) {
		fprintf(stderr, "%s\n", git_error_last()->message);
		exit(1);
	}
}

static struct page *page_open(unsigned number)
{
	struct page *page = calloc(1, sizeof *page);
	page->rendered = malloc(8192);
	for (int length = 0; length < 8000;)
		length += sprintf(page->rendered + length, "<p class=\"body\">Article %u, part %d</p>", number,
		                  length);
	return page;
}

static void link_add(struct page *page, unsigned number)
{
	char target[48];
	snprintf(target, sizeof target, "/articles/topic-%u", number);
	struct link *link = malloc(sizeof *link);
	*link = (struct link){page->links, strdup(target)};
	page->links = link;
}

static struct page *save_edit(unsigned edit)
{
	char text[20000];
	struct page *page = wiki->pages[edit * 13 % PAGES];
	int length = sprintf(text, "wiki-revision: %u\nedited-by: author%u\n\n", edit, edit % 70);
	for (unsigned step = 0; step < 30 + edit * 37 % 280; step++)
		length += sprintf(text + length, "* step %u: drain the node, then restart the worker\n", step);
	check(git_odb_write(&page->head, wiki->objects, text, length, GIT_OBJECT_BLOB));
	return page;
}

static void save_batch(unsigned batch)
{
	git_packbuilder *builder;
	git_buf pack = {0};
	check(git_packbuilder_new(&builder, wiki->repository));
	for (unsigned edit = 0; edit < BATCH; edit++)
		check(git_packbuilder_insert(builder, &save_edit(batch * BATCH + edit)->head, NULL));
	check(git_packbuilder_write_buf(&pack, builder));
	wiki->shipped += pack.size;
	git_buf_dispose(&pack);
	git_packbuilder_free(builder);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	check(git_libgit2_init());
	wiki = calloc(1, sizeof *wiki);
	check(git_odb_new(&wiki->objects));
	check(git_mempack_new(&wiki->staging));
	check(git_odb_add_backend(wiki->objects, wiki->staging, 999));
	check(git_repository_wrap_odb(&wiki->repository, wiki->objects));
	for (unsigned number = 0; number < PAGES; number++)
		wiki->pages[number] = page_open(number);
	for (unsigned number = 0; number < LINKS; number++)
		link_add(wiki->pages[number % PAGES], number);
	size_t before = heap_used();
	for (unsigned batch = 0; batch < BATCHES; batch++)
		save_batch(batch);
	KEEP(&wiki);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
