// The options, in one table from which both the parser and --help are made.
#pragma once

#include "ui/options.h"

struct option_entry {
	const char *name; // NULL for a heading, whose text is `help`
	char letter;
	const char *argument; // NULL if it takes none
	const char *help;
	struct error *(*apply)(struct options *options, const char *argument);
};

/** Ends with an entry that has no help. */
extern const struct option_entry option_table[];
