// A stripped logger prepares a statement for every lookup and resets it instead of finalizing it, so Debian's
// SQLite keeps each compiled statement on the connection's list. A calibration table is the decoy.
// needs: libsqlite3-dev
// build: ${CC:-cc} -O2 -s $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lsqlite3
#include "truth.h"
#include <sqlite3.h>

#define CAUSE "sqlite3|SQLite|Vdbe|prepared statement|SELECT m\\.site"
#define CALIBRATION_POINTS 700000

static sqlite3 *database;
static double *calibration;

static double total_for(int meter)
{
	sqlite3_stmt *statement;
	double total = 0;

	if (sqlite3_prepare_v2(database,
	                       "SELECT m.site, sum(r.kwh) FROM meters m JOIN readings r ON r.meter = m.id "
	                       "WHERE m.id = ? GROUP BY m.site",
	                       -1, &statement, NULL))
		abort();
	sqlite3_bind_int(statement, 1, meter);
	while (sqlite3_step(statement) == SQLITE_ROW)
		total += sqlite3_column_double(statement, 1);
	sqlite3_reset(statement);
	return total * calibration[meter];
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	calibration = malloc(CALIBRATION_POINTS * sizeof *calibration);
	for (int i = 0; i < CALIBRATION_POINTS; i++)
		calibration[i] = 1 + i * 1e-9;
	if (sqlite3_open("meters.db", &database) ||
	    sqlite3_exec(database,
	                 "PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;"
	                 "CREATE TABLE meters (id INTEGER PRIMARY KEY, site TEXT);"
	                 "CREATE TABLE readings (meter INTEGER, kwh REAL);"
	                 "CREATE INDEX by_meter ON readings (meter);"
	                 "WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 499) "
	                 "INSERT INTO meters SELECT i, 'site ' || i FROM n;"
	                 "INSERT INTO readings SELECT id, id * 0.5 FROM meters;",
	                 NULL, NULL, NULL))
		abort();

	sqlite3_int64 before = sqlite3_memory_used();
	for (int i = 0; i < 14000; i++)
		total_for(i % 500);
	truth_say("cause\t%s\t%lld\t25\n", CAUSE, sqlite3_memory_used() - before);
	truth_ready();
	return 0;
}
