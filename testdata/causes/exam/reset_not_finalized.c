// A stripped kiosk program prepares its price lookup anew for each scan and resets the statement instead of
// finalizing it, so the SQLite connection's list of prepared statements grows without end.
// needs: libsqlite3-dev
// build: ${CC:-cc} -s -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lsqlite3
#include "truth.h"
#include <sqlite3.h>

static struct {
	char *pictures[150];
	sqlite3 *database;
	long takings;
} kiosk;

static void scan(int barcode)
{
	sqlite3_stmt *lookup;
	if (sqlite3_prepare_v2(kiosk.database,
	                       "SELECT shelf_price - coalesce(max(rebate), 0), label FROM goods LEFT JOIN offers "
	                       "USING (barcode) WHERE barcode = ?1 GROUP BY label",
	                       -1, &lookup, NULL))
		abort();
	sqlite3_bind_int(lookup, 1, barcode);
	if (sqlite3_step(lookup) == SQLITE_ROW)
		kiosk.takings += sqlite3_column_int(lookup, 0);
	sqlite3_reset(lookup);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 150; i++)
		kiosk.pictures[i] = memset(malloc(75000), 0x80 + i % 100, 75000);
	if (sqlite3_open(":memory:", &kiosk.database) ||
	    sqlite3_exec(kiosk.database,
	                 "CREATE TABLE goods (barcode INTEGER PRIMARY KEY, label TEXT, shelf_price INT);"
	                 "CREATE TABLE offers (barcode INTEGER PRIMARY KEY, rebate INT);"
	                 "INSERT INTO goods VALUES (0, 'tea', 310), (1, 'rice', 199), (2, 'soap', 85)",
	                 NULL, NULL, NULL))
		abort();
	sqlite3_int64 before = sqlite3_memory_used();
	for (int n = 0; n < 40000 && sqlite3_memory_used() - before < 42 << 20; n++)
		scan(n % 3);
	truth_say("cause\t(?i)sqlite|vdbe|SELECT shelf_price\t%lld\t30\n", sqlite3_memory_used() - before);
	truth_ready();
	KEEP(&kiosk);
}
