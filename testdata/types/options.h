/* A struct that is declared beside the one that owns it. Its twin is in the program's own file. */
#pragma once

struct origin {
	const char *file;
	long line;
	double weight;
};

struct option_table {
	struct list *origins;
};
