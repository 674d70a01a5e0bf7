#include "ui/formats.h"

#include "base/files.h"

#include <errno.h>

const struct format *const all_formats[] = {
#define FORMAT(name) &name##_output,
#include "ui/formats.def"
	NULL,
};

const struct format *format_named(const char *name)
{
	for (const struct format *const *format = all_formats; *format; format++)
		if (equal((*format)->name, name))
			return *format;
	return NULL;
}

static struct error *write_failure(const char *name)
{
	return error_new("cannot write to %s: %s; free some space, or name another file with -o", name,
	                 strerror(errno));
}

static struct error *write_and_flush(const struct report *report, const struct format *format, FILE *out,
                                     const char *name)
{
	TRY(format->write(report, out));
	return fflush(out) != 0 || ferror(out) ? write_failure(name) : NULL;
}

struct error *report_write(const struct report *report, const struct format *format, const char *path)
{
	if (!path || equal(path, "-"))
		return write_and_flush(report, format, stdout, "the standard output");
	AUTO(new_file_abandon) struct new_file file = {.fd = -1};
	TRY(new_file_open(&file, path, 0666));
	AUTO_CLOSE int copy = dup(file.fd);
	FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
	if (!out)
		return write_failure(path);
	copy = -1;
	struct error *error = write_and_flush(report, format, out, path);
	fclose(out);
	return error ? error : new_file_commit(&file);
}
