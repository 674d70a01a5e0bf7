// The ways to write an answer.
#pragma once

#include "base/text.h"
#include "views/view.h"

#include <stdio.h>

/** What to write. */
struct report {
	struct query query;
	const struct view *view; // NULL: the format's own choice
	size_t top, depth;       // 0: likewise
	const char *sort;        // a column; NULL for the view's own order
};

struct format {
	const char *name;
	bool is_export;     // it shows the whole heap, and takes no view
	bool compares;      // of an export: it shows the differences from a baseline
	bool shows_history; // of an export: it shows every snapshot of a series
	bool is_whole;      // of an export: no filter or limit applies to it
	/** Writes nothing if it fails. */
	struct error *(*write)(const struct report *report, FILE *out);
};

#define FORMAT(name) extern const struct format name##_output;
#include "ui/formats.def"
#undef FORMAT

/** Ends with NULL. */
extern const struct format *const all_formats[];
const struct format *format_named(const char *name);

/** The report's view, cut to its limits. The view's caveat becomes a warning. The caller frees *ret in any case. */
struct error *report_answer(const struct report *report, struct table *ret);

/** Writes to the file, which appears only once it is whole; to stdout if the path is NULL or "-". */
struct error *report_write(const struct report *report, const struct format *format, const char *path);
