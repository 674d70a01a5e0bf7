// The part of a ranked table that a person is shown: so many rows in all, with no path cut in the middle.
#include "base/bitmap.h"
#include "base/numbers.h"
#include "views/table.h"

struct weighed_row {
	uint32_t row;
	int64_t weight;
};

static int compare_weights(const void *left, const void *right)
{
	const struct weighed_row *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

static int64_t weight_of(const struct table *table, size_t row)
{
	int64_t weight = 0;
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].flags & COLUMN_RANKS)
			weight = (int64_t)table->cells.items[row * table->column_count + i].number;
	return weight;
}

// No row weighs more than its parent, so the heaviest rows come with all their ancestors.
static void choose_from_tree(const struct table *table, size_t top, uint64_t *is_kept)
{
	const uint32_t *parents = table->parents.items;
	AUTO_FREE struct weighed_row *rows = NEW_ARRAY(struct weighed_row, table->row_count);
	for (size_t row = 0; row < table->row_count; row++) {
		rows[row] = (struct weighed_row){.row = row, .weight = weight_of(table, row)};
		if (parents[row] != NO_ROW && rows[parents[row]].weight < rows[row].weight)
			rows[row].weight = rows[parents[row]].weight;
	}
	qsort(rows, table->row_count, sizeof *rows, compare_weights);
	for (size_t i = 0; i < min_u64(top, table->row_count); i++)
		bitmap_set(is_kept, rows[i].row);
	// The first path goes on to where most of its bytes are.
	for (size_t row = 1;
	     row < table->row_count && parents[row] == row - 1 && weight_of(table, row) > weight_of(table, 0) / 2;
	     row++)
		bitmap_set(is_kept, row);
}

static void choose_runs(const struct table *table, size_t top, uint64_t *is_kept)
{
	for (size_t row = 0; row < table->row_count && table->cells.items[row * table->column_count].number <= top;
	     row++)
		bitmap_set(is_kept, row);
}

void table_excerpt(struct table *table, size_t top)
{
	if (!table->is_tree && !table->has_numbered_runs) {
		table_rank(table, top, SIZE_MAX);
		return;
	}
	AUTO_FREE uint64_t *is_kept = bitmap_new(table->row_count);
	(table->is_tree ? choose_from_tree : choose_runs)(table, top, is_kept);
	AUTO_FREE uint32_t *ranks = bitmap_ranks(is_kept, table->row_count);
	size_t kept = 0, width = table->column_count;
	bitmap_each(row, is_kept, table->row_count) {
		memmove(&table->cells.items[kept * width], &table->cells.items[row * width],
		        width * sizeof(struct cell));
		table->items.items[kept] = table->items.items[row];
		uint32_t parent = table->is_tree ? table->parents.items[row] : NO_ROW;
		if (table->is_tree)
			table->parents.items[kept] =
				parent == NO_ROW ? NO_ROW : bitmap_rank(is_kept, ranks, parent);
		kept++;
	}
	table->omitted += table->row_count - kept;
	table->row_count = table->items.count = kept;
	table->cells.count = kept * width;
	table->parents.count = table->is_tree ? kept : 0;
}
