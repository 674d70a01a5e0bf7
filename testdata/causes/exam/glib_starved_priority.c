// A mail relay sorts its GThreadPool so that urgent mail goes first. Urgent mail never runs out, so the newsletters
// starve at the far end of the pool's queue. The table of suppressed addresses is the decoy.
// needs: libglib2.0-dev
// build: ${CC:-cc} -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs glib-2.0)
#include "causes/cause.h"
#include <glib.h>
#include <stdatomic.h>

#define CAUSE "GThreadPool|g_thread_pool|GAsyncQueue|GQueue|\\bGList\\b|Precedence|[Nn]ewsletter"
enum { URGENT, BULK };

struct relay {
	GThreadPool *senders;
	GHashTable *suppressed;
	GMutex lock;
	GCond room;
	int urgent_waiting;
	struct mail *last_accepted;
};

struct mail {
	struct relay *relay;
	int priority;
	gint64 accepted_at;
	char *recipient;
	GString *message;
};

static atomic_long accepted;
static atomic_int pause_us;

static int by_priority(gconstpointer a, gconstpointer b, gpointer relay G_GNUC_UNUSED)
{
	const struct mail *left = a, *right = b;
	return left->priority < right->priority ? -1 : left->priority > right->priority;
}

static void deliver(gpointer job, gpointer data)
{
	struct mail *mail = job;
	struct relay *relay = data;
	if (pause_us)
		g_usleep(pause_us);
	g_mutex_lock(&relay->lock);
	if (g_str_hash(mail->message->str) % 4 == 0)
		g_hash_table_replace(relay->suppressed, g_strdup(mail->recipient),
		                     g_strnfill(g_random_int_range(60, 200), '5'));
	relay->urgent_waiting -= mail->priority == URGENT;
	g_cond_signal(&relay->room);
	g_mutex_unlock(&relay->lock);
	g_string_free(mail->message, TRUE);
	g_free(mail->recipient);
	g_free(mail);
}

static void submit(struct relay *relay, int priority)
{
	struct mail *mail = g_new(struct mail, 1);
	*mail = (struct mail){relay, priority, g_get_real_time(),
	                      g_strdup_printf("user%ld@example.org", accepted++ % 30000), g_string_new(NULL)};
	g_string_printf(mail->message,
	                priority == BULK ? "Precedence: bulk\r\nSubject: Newsletter\r\nTo: %s\r\n"
	                                 : "Subject: Your sign-in code\r\nTo: %s\r\n",
	                mail->recipient);
	for (int lines = priority == BULK ? g_random_int_range(70, 300) : g_random_int_range(3, 30); lines--;)
		g_string_append(mail->message, "<tr><td class=\"body\">Lorem ipsum dolor sit amet</td></tr>\r\n");
	g_mutex_lock(&relay->lock);
	while (priority == URGENT && relay->urgent_waiting >= 64)
		g_cond_wait(&relay->room, &relay->lock);
	relay->urgent_waiting += priority == URGENT;
	relay->last_accepted = mail;
	g_mutex_unlock(&relay->lock);
	g_thread_pool_push(relay->senders, mail, NULL);
}

static gpointer intake(gpointer relay)
{
	for (unsigned n = 1;; n++)
		submit(relay, pause_us && n % 100 == 0 ? BULK : URGENT);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	struct relay *relay = g_new0(struct relay, 1);
	relay->suppressed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	relay->senders = g_thread_pool_new(deliver, relay, 3, TRUE, NULL);
	g_thread_pool_set_sort_function(relay->senders, by_priority, relay);
	while (accepted < 90000)
		submit(relay, URGENT);
	pause_us = 100000;
	g_thread_new("intake", intake, relay);
	g_usleep(200000);
	size_t before = heap_used();
	for (int i = 0; i < 3000; i++)
		submit(relay, BULK);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
