/* build: gcc -g -O1 -I"$KIT" -o "$OUT" "$SRC" $(pkg-config --cflags --libs gobject-2.0) */
/* GObjects whose structs are in the DWARF, and which alone lead to some blocks. */
#include "truth.h"

#include <glib-object.h>

struct page {
	long number;
};

struct loan {
	long days;
};

typedef struct _LibItem {
	GObject parent;
} LibItem;
typedef GObjectClass LibItemClass;
typedef struct {
	long shelf;
	struct loan *loan;
} LibItemPrivate;
G_DEFINE_TYPE_WITH_PRIVATE(LibItem, lib_item, G_TYPE_OBJECT)

typedef struct _LibBook {
	LibItem parent;
	struct page *first_page;
} LibBook;
typedef LibItemClass LibBookClass;
typedef struct {
	char title[40];
} LibBookPrivate;
G_DEFINE_TYPE_WITH_PRIVATE(LibBook, lib_book, lib_item_get_type())

static void lib_item_class_init(LibItemClass *class)
{
}

static void lib_book_class_init(LibBookClass *class)
{
}

static void lib_item_init(LibItem *item)
{
	LibItemPrivate *private = lib_item_get_instance_private(item);
	private->loan = LIVE(struct loan);
}

static void lib_book_init(LibBook *book)
{
	book->first_page = LIVE(struct page);
}

void *books[100];

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 100; i++)
		books[i] = g_object_new(lib_book_get_type(), NULL);
	truth_ready();
}
