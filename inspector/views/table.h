// The answer of a view: rows of cells, which one piece of code each turns into text, CSV, JSON or a screen.
#pragma once

#include "base/pool.h"
#include "base/text.h"

enum column_kind {
	COLUMN_TEXT,
	COLUMN_NUMBER, // an id or an offset
	COLUMN_COUNT,
	COLUMN_BYTES,
	COLUMN_ADDRESS,
	COLUMN_MIXED, // text where the cell has some, else a number
};

enum column_flags {
	COLUMN_KEY = 1,      // rows of two snapshots match if all such columns do
	COLUMN_COMPARED = 2, // --baseline adds its difference
	COLUMN_RANKS = 4,    // rows come largest first by it
	COLUMN_DELTA = 8,    // a difference, and so signed
	COLUMN_DETAIL = 16,  // left out of text, where width counts
	COLUMN_SPARE = 32,   // left out of text that would be wider than a screen, the first such column first
};

struct column {
	const char *name;
	enum column_kind kind;
	unsigned flags;
};

#define UNKNOWN_NUMBER (UINT64_C(1) << 63)
#define NO_ROW UINT32_MAX

struct cell {
	const char *text; // NULL is empty
	uint64_t number;
};

#define TEXT(string) ((struct cell){.text = (string), .number = UNKNOWN_NUMBER})
#define NUMBER(value) ((struct cell){.number = (value)})
#define NO_VALUE NUMBER(UNKNOWN_NUMBER)
/** A number that the member cannot hold, such as -1 or 0.5. CSV and JSON write its digits as they are. */
#define SPELT_NUMBER(digits) ((struct cell){.text = (digits)})

static inline bool cell_is_spelt_number(struct cell cell)
{
	return cell.text && cell.number != UNKNOWN_NUMBER;
}

static inline struct cell number_if(bool is_known, uint64_t value)
{
	return NUMBER(is_known ? value : UNKNOWN_NUMBER);
}

static inline bool column_is_amount(const struct column *column)
{
	return column->kind == COLUMN_BYTES || column->kind == COLUMN_COUNT;
}

/** A cell as a person reads it, not yet escaped. It may lie in the buffer. */
const char *cell_for_reading(const struct column *column, struct cell cell, struct short_text *buffer);

/** Appends its heading for a person: RETAINED for retained_bytes. */
void column_add_heading(const struct column *column, struct text *ret);

enum { MAX_COLUMNS = 20 };

/** The first columns of a tree, which table_rank() fills in. */
enum { TREE_ID, TREE_PARENT, TREE_DEPTH };

struct table {
	struct column columns[MAX_COLUMNS];
	size_t column_count, row_count;
	bool is_tree;
	bool has_numbered_runs; // the rows with one number in the first column belong together
	bool is_ranking;        // its view has put the rows in order of importance, though no column ranks
	size_t omitted;         // rows that table_rank() cut
	const char *caption;    // a sentence that text output adds; or NULL
	const char *caveat;     // a warning that goes with it in every format; or NULL
	const char *if_empty;

	/** If set, rows are computed on request, from `source` and one number each. */
	void (*compute_row)(void *source, uint32_t item, struct cell *ret);
	void *source;

	VECTOR(struct cell) cells;
	u32_vector items;   // by row: what it stands for, as its view defines
	u32_vector parents; // of a tree's rows; a parent comes before its children
	struct map sums;    // for table_sum(): by key, one more than its row
	struct pool pool;   // strings that nothing else owns
};

/** The columns end with an empty one. */
void table_init(struct table *table, const struct column *columns);
void table_free(struct table *table);

void table_add_row(struct table *table, uint32_t item, const struct cell *cells);
#define table_add(table, item, ...) table_add_row(table, item, (struct cell[MAX_COLUMNS]){__VA_ARGS__})
/** The same, but if a row has the same texts in the key columns, the amounts are added to that one. */
void table_sum_row(struct table *table, uint32_t item, const struct cell *cells);
#define table_sum(table, item, ...) table_sum_row(table, item, (struct cell[MAX_COLUMNS]){__VA_ARGS__})

/** A hash of `seed` and the texts in the key columns. */
uint64_t table_key(const struct table *table, const struct cell *cells, uint64_t seed);

void table_get_row(const struct table *table, size_t row, struct cell ret[MAX_COLUMNS]);
/** The column's index, or -1. */
int table_column(const struct table *table, const char *name);
/** The cell in the column of that name, and no value if there is none. */
struct cell table_cell(const struct table *table, size_t row, const char *column);

/** Sorts by the column that ranks, if any, and a tree depth first. Keeps `top` rows of each parent, `depth` levels.
 */
void table_rank(struct table *table, size_t top, size_t depth);

/** sort.c: orders a flat table by one column, numbers largest first and texts from A to Z. Keeps `top` rows. */
void table_sort(struct table *table, size_t column, size_t top);

/** baseline.c: appends the columns that table_compare() would. */
void table_add_delta_columns(struct table *table);
/** excerpt.c: keeps the first `top` rows or runs of a ranked table, or a tree's largest rows at any depth. */
void table_excerpt(struct table *table, size_t top);

/** baseline.c: adds the differences from the same view of an earlier snapshot, and its rows that have vanished. */
void table_compare(struct table *table, const struct table *baseline);
