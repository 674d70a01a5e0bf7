/* GLib's containers, and the lists of sys/queue.h.
 * build: ${CC:-cc} -g -O1 -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs glib-2.0)
 * run: G_SLICE=always-malloc "$OUT" "$TRUTH" */
#include "tally.h"

#include <glib.h>
#include <sys/queue.h>

enum { N = 200 };

struct visitor {
	char *name;
	double weight;
	struct visitor *friend;
	int visits;
};

struct job {
	long number;
	TAILQ_ENTRY(job) in_queue;
};

struct timer {
	long due;
	LIST_ENTRY(timer) in_list;
};

GList *list;
GSList *chain;
GQueue *queue;
GPtrArray *pointers, *emptied;
GArray *numbers;
GByteArray *bytes;
GString *texts[N];
GHashTable *by_name, *by_number;
struct visitor *keepers[N];
TAILQ_HEAD(, job) jobs = TAILQ_HEAD_INITIALIZER(jobs);
LIST_HEAD(timer_list, timer) timers;

static char *new_name(int number)
{
	char *name;
	AS("char\\[\\]", name = malloc(32));
	snprintf(name, 32, "the visitor number %d", number);
	return name;
}

static struct visitor *new_visitor(int number)
{
	struct visitor *visitor;
	AS("struct visitor", visitor = malloc(sizeof *visitor));
	*visitor =
		(struct visitor){.name = new_name(number), .weight = number + 0.5, .friend = visitor, .visits = 1};
	return visitor;
}

static void fill_tables(void)
{
	const char *table = "struct _GHashTable|GHashTable (keys|values|hashes)";
	FILL("by_name", 1) AS(table, by_name = g_hash_table_new_full(g_str_hash, g_str_equal, free, free));
	FILL("by_name", N) AS(table, g_hash_table_insert(by_name, new_name(i), new_visitor(i)));
	FILL("by_number", 1) AS(table, by_number = g_hash_table_new(NULL, NULL));
	FILL("by_number", N) AS(table, g_hash_table_insert(by_number, GINT_TO_POINTER(i + 1), new_visitor(i)));
}

static void fill_arrays(void)
{
	FILL("pointers", 1) AS("struct _GPtrArray", pointers = g_ptr_array_new());
	FILL("pointers", N) AS("void \\*\\[\\]", g_ptr_array_add(pointers, new_visitor(i)));
	FILL("numbers", 1) AS("struct _GArray", numbers = g_array_new(FALSE, FALSE, sizeof(int)));
	FILL("numbers", N) AS("*", g_array_append_val(numbers, i));
	FILL("bytes", 1) AS("struct _GByteArray", bytes = g_byte_array_new());
	FILL("bytes", N) AS("unsigned char\\[\\]", g_byte_array_append(bytes, (const guint8 *)&i, sizeof i));
	FILL("texts", N) AS("struct _GString|char\\[\\]", texts[i] = g_string_new("\1\2\3"));
	/* Unused capacity keeps its pointers. */
	emptied = g_ptr_array_new();
	FILL("keepers", N) g_ptr_array_add(emptied, keepers[i] = new_visitor(i));
	emptied->len = 0;
}

static void fill_macro_lists(void)
{
	FILL("jobs", N)
	{
		struct job *job;
		AS("struct job", job = malloc(sizeof *job));
		TAILQ_INSERT_TAIL(&jobs, job, in_queue);
	}
	FILL("timers", N)
	{
		struct timer *timer;
		AS("struct timer", timer = malloc(sizeof *timer));
		LIST_INSERT_HEAD(&timers, timer, in_list);
	}
}

int main(int argc, char **argv)
{
	g_list_free(g_list_prepend(NULL, NULL)); /* the first use sets the allocator up */
	FILL("list", N) AS("struct _GList", list = g_list_prepend(list, new_visitor(i)));
	FILL("chain", N) AS("struct _GSList", chain = g_slist_prepend(chain, new_visitor(i)));
	FILL("queue", 1) AS("struct _GQueue", queue = g_queue_new());
	FILL("queue", N) AS("struct _GList", g_queue_push_tail(queue, new_visitor(i)));
	fill_tables();
	fill_arrays();
	fill_macro_lists();
	tally_ready(argv[argc - 1]);
}
