// Ordering a flat table by a column of the user's choice.
#include "base/numbers.h"
#include "views/table.h"

/** When only the top is wanted, the rows are sorted and cut each time that this many more have come. */
enum { SPARE_ROWS = 1 << 12 };

struct sort_key {
	const char *text;
	int64_t number; // an unknown one is the least
	uint32_t row;
};

// Numbers come first, largest first; then texts, by their bytes; then empty cells. Equal rows keep their order.
static int compare_keys(const void *left, const void *right)
{
	const struct sort_key *a = left, *b = right;
	if (a->number != b->number)
		return COMPARE(b->number, a->number);
	int order = a->text == b->text ? 0 : a->text && b->text ? strcmp(a->text, b->text) : a->text ? -1 : 1;
	return order ?: COMPARE(a->row, b->row);
}

static struct sort_key key_of(const struct table *table, size_t column, uint32_t row)
{
	struct cell cells[MAX_COLUMNS];
	table_get_row(table, row, cells);
	struct cell cell = cells[column];
	return (struct sort_key){
		.text = cell.text && *cell.text ? cell.text : NULL,
		.number = (int64_t)(table->columns[column].kind == COLUMN_TEXT ? UNKNOWN_NUMBER : cell.number),
		.row = row,
	};
}

void table_sort(struct table *table, size_t column, size_t top)
{
	top = min_u64(top, table->row_count);
	VECTOR(struct sort_key) keys = {0};
	bool is_cut = false;
	for (size_t row = 0; row < table->row_count; row++) {
		struct sort_key key = key_of(table, column, row);
		if (!is_cut || compare_keys(&key, &keys.items[top - 1]) < 0)
			vector_push(&keys, key);
		if (keys.count == 2 * top + SPARE_ROWS) {
			vector_sort(&keys, compare_keys);
			keys.count = top;
			is_cut = true;
		}
	}
	vector_sort(&keys, compare_keys);

	struct table unsorted = *table;
	memset(&table->cells, 0, sizeof table->cells);
	table->items = (u32_vector){0};
	table->omitted += table->row_count - top;
	table->row_count = 0;
	for (size_t i = 0; i < top; i++) {
		uint32_t row = keys.items[i].row;
		table_add_row(table, unsorted.items.items[row],
		              table->compute_row ? NULL : &unsorted.cells.items[row * table->column_count]);
	}
	vector_free(&unsorted.cells);
	vector_free(&unsorted.items);
	vector_free(&keys);
}
