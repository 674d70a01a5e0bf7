/* A heap small enough to check every row of every view, with text that a terminal or a spreadsheet would act on.
 * Its truth is a list of its objects: NAME ADDRESS USABLE-BYTES.
 * build: ${CC:-cc} -g -O1 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"
#include <pthread.h>
#include <sys/prctl.h>

enum { BOOKS = 30, PAGES = 10, LOST = 50 };

enum binding { PAPER, CLOTH };

struct page {
	struct page *next;
	long words[12];
};

struct author {
	char *name;
	long born;
};

struct book {
	char *title;
	struct page *pages;
	struct author *author;
	int year;
	enum binding binding;
	double price;
};

struct shelf {
	struct book *books[BOOKS];
};

struct lamp {
	long watts[20];
};

struct note {
	long marks[50];
};

struct shelf *shelf;
struct lamp *desk, *window;
static pthread_barrier_t reading;

static void *make(const char *name, size_t size)
{
	void *object = calloc(1, size);
	truth_say("%s\t%p\t%zu\n", name, object, malloc_usable_size(object));
	return object;
}

static char *make_text(const char *text)
{
	return strcpy(make("text", strlen(text) + 1), text);
}

static struct book *make_book(struct author *author, int year)
{
	struct book *book = make("book", sizeof *book);
	*book = (struct book){make_text("A History of Heaps"), NULL, author, year, CLOTH, 12.5};
	for (int i = 0; i < PAGES; i++) {
		struct page *page = make("page", sizeof *page);
		page->next = book->pages;
		book->pages = page;
	}
	return book;
}

__attribute__((noinline)) static void furnish(void)
{
	for (int i = 0; i < LOST; i++)
		*(void **)make("lost", 3000) = make("lost part", 700);
	struct author *author = make("author", sizeof *author);
	*author = (struct author){make_text("say \"hi\",\n\033[2J caf\xc3\xa9 \xff"), -65};
	shelf = make("shelf", sizeof *shelf);
	for (int i = 0; i < BOOKS; i++)
		shelf->books[i] = make_book(author, 1900 + i);
	desk = window = make("lamp", sizeof *desk);
}

static void *reader(void *unused)
{
	struct note *draft = make("note", sizeof *draft);
	prctl(PR_SET_NAME, "=1+1,\"a\"\033[2J\xff");
	pthread_barrier_wait(&reading);
	pause();
	KEEP(draft);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	truth_open(argv[argc - 1]);
	furnish();
	pthread_barrier_init(&reading, NULL, 2);
	pthread_create(&thread, NULL, reader, NULL);
	pthread_barrier_wait(&reading);
	struct mallinfo2 counters = mallinfo2();
	truth_say("system\t0x0\t%zu\n", counters.arena + counters.hblkhd);
	truth_ready();
}
