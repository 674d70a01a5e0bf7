// The ways to write an answer.
#pragma once

#include "base/text.h"
#include "ui/report.h"

#include <stdio.h>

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

/** Writes to the file, which appears only once it is whole; to stdout if the path is NULL or "-". */
struct error *report_write(const struct report *report, const struct format *format, const char *path);
