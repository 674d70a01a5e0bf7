// A spool keeps its queue in SQLite. The session that recorded changes for a migration, catch_up, is still attached
// after the cut-over and remembers the key of every row that came and went. The accounts database is the decoy.
// needs: libsqlite3-dev
// build: ${CC:-cc} -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lsqlite3
#define SQLITE_ENABLE_SESSION
#include "causes/cause.h"
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>

struct migration {
	sqlite3_session *catch_up;
	int bytes_shipped, finished;
};

struct spool {
	pthread_mutex_t lock;
	sqlite3 *queue, *accounts;
	sqlite3_stmt *enqueue, *retire, *charge;
	struct migration migration;
};

static struct spool *spool;
static atomic_long batches, rush = 3000;

static sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
	sqlite3_stmt *statement;
	if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL))
		abort();
	return statement;
}

static void run(sqlite3_stmt *statement, char *key)
{
	sqlite3_bind_text(statement, 1, key, -1, sqlite3_free);
	if (sqlite3_step(statement) != SQLITE_DONE)
		abort();
	sqlite3_reset(statement);
}

static char *object_key(long n)
{
	return sqlite3_mprintf("uploads/%09ld/part?signature=%0*lx", n, (int)(200 + n % 240), n * 2654435761);
}

static void *worker(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&spool->lock);
		long batch = batches++;
		sqlite3_exec(spool->queue, "BEGIN", NULL, NULL, NULL);
		for (long n = batch * 20; n < batch * 20 + 20; n++) {
			run(spool->enqueue, object_key(n));
			if (n >= 500)
				run(spool->retire, object_key(n - 500));
		}
		sqlite3_exec(spool->queue, "COMMIT", NULL, NULL, NULL);
		run(spool->charge, sqlite3_mprintf("%ld", batch % 20000));
		pthread_mutex_unlock(&spool->lock);
		if (batch >= rush)
			usleep(900000);
	}
	return unused;
}

static void cut_over(struct migration *migration)
{
	void *changes;
	sqlite3session_changeset(migration->catch_up, &migration->bytes_shipped, &changes);
	sqlite3_free(changes);
	migration->finished = 1;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	spool = calloc(1, sizeof *spool);
	pthread_mutex_init(&spool->lock, NULL);
	sqlite3_open(":memory:", &spool->queue);
	sqlite3_open(":memory:", &spool->accounts);
	sqlite3_exec(spool->queue, "CREATE TABLE pending(object TEXT PRIMARY KEY, tries)", NULL, NULL, NULL);
	sqlite3_exec(spool->accounts,
	             "CREATE TABLE account(id INTEGER PRIMARY KEY, used, profile);"
	             "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 20000)"
	             "INSERT INTO account SELECT i, 0, hex(randomblob(170)) FROM n",
	             NULL, NULL, NULL);
	spool->enqueue = prepare(spool->queue, "INSERT INTO pending VALUES (?, 0)");
	spool->retire = prepare(spool->queue, "DELETE FROM pending WHERE object = ?");
	spool->charge = prepare(spool->accounts, "UPDATE account SET used = used + 20 WHERE id = ?");
	pthread_t thread;
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, worker, NULL);
	while (batches < rush)
		usleep(10000);
	size_t before = heap_used();
	pthread_mutex_lock(&spool->lock);
	sqlite3session_create(spool->queue, "main", &spool->migration.catch_up);
	sqlite3session_attach(spool->migration.catch_up, NULL);
	cut_over(&spool->migration);
	pthread_mutex_unlock(&spool->lock);
	for (rush += 5600; batches < rush;)
		usleep(10000);
	truth_cause("catch_up|migration|sqlite3_session", heap_used() - before);
	truth_ready();
	_exit(0);
}
