// The tables of --sql as an SQLite database.
#include "sql/sql.h"
#include "ui/formats.h"

#include <errno.h>

static struct error *write_sqlite(const struct report *report, FILE *out)
{
	if (isatty(fileno(out)))
		return error_new("a database is binary, and would garble the terminal; name a file with -o");
	AUTO_CLOSE int fd = -1;
	TRY(sql_export(&report->query, &fd));
	char bytes[1 << 16];
	ssize_t size;
	while ((size = read(fd, bytes, sizeof bytes)) > 0 && !ferror(out))
		fwrite(bytes, 1, size, out);
	return size < 0 ? error_new("cannot read the database back: %s; check TMPDIR", strerror(errno)) : NULL;
}

const struct format sqlite_output = {.name = "sqlite",
                                     .is_export = true,
                                     .compares = true,
                                     .shows_history = true,
                                     .is_whole = true,
                                     .write = write_sqlite};
