// Comparing one view of two snapshots. Rows match by their names, never by address, so two runs can be compared.
// In a tree the names of all ancestors count too. Rows of one name are matched in their order.
#include "views/table.h"

static uint64_t *row_keys(const struct table *table)
{
	uint64_t *keys = NEW_ARRAY(uint64_t, table->row_count);
	struct map uses = {0};
	for (size_t row = 0; row < table->row_count; row++) {
		uint32_t parent = table->is_tree ? table->parents.items[row] : NO_ROW;
		uint64_t key = table_key(table, &table->cells.items[row * table->column_count],
		                         parent == NO_ROW ? 0 : keys[parent]);
		map_put(&uses, key, map_get(&uses, key) + 1);
		keys[row] = hash_pair(key, map_get(&uses, key));
	}
	map_free(&uses);
	return keys;
}

void table_add_delta_columns(struct table *table)
{
	for (size_t i = 0, count = table->column_count; i < count; i++) {
		struct column column = table->columns[i];
		if (column.flags & COLUMN_COMPARED)
			table->columns[table->column_count++] = (struct column){
				.name = pool_format(&table->pool, "%s_delta", column.name),
				.kind = column.kind,
				.flags = COLUMN_DELTA | (column.flags & (COLUMN_RANKS | COLUMN_DETAIL))};
	}
}

/** `before` is NULL for a new row. */
static void add_compared(struct table *table, size_t own_columns, uint32_t item, struct cell *now,
                         const struct cell *before)
{
	for (size_t i = 0, next = own_columns; i < own_columns; i++) {
		uint64_t earlier = before ? before[i].number : 0;
		if (table->columns[i].flags & COLUMN_COMPARED)
			now[next++] = number_if(now[i].number != UNKNOWN_NUMBER && earlier != UNKNOWN_NUMBER,
			                        now[i].number - earlier);
	}
	table_add_row(table, item, now);
}

static void add_vanished(struct table *table, size_t own_columns, const struct cell *before)
{
	struct cell now[MAX_COLUMNS];
	for (size_t i = 0; i < own_columns; i++)
		now[i] = column_is_amount(&table->columns[i])
		                 ? NUMBER(0)
		                 : TEXT(before[i].text ? pool_intern(&table->pool, before[i].text) : NULL);
	add_compared(table, own_columns, NO_ROW, now, before);
}

void table_compare(struct table *table, const struct table *baseline)
{
	struct table own = *table;
	AUTO_FREE uint64_t *keys = row_keys(&own), *earlier_keys = row_keys(baseline);
	AUTO_FREE uint32_t *successors = NEW_ARRAY(uint32_t, baseline->row_count); // each one more than its row
	struct map earlier = {0};
	for (size_t row = 0; row < baseline->row_count; row++)
		map_put(&earlier, earlier_keys[row], row + 1);

	memset(&table->cells, 0, sizeof table->cells);
	table->items = (u32_vector){0};
	table->row_count = 0;
	table_add_delta_columns(table);
	for (size_t row = 0; row < own.row_count; row++) {
		struct cell now[MAX_COLUMNS];
		table_get_row(&own, row, now);
		size_t match = map_get(&earlier, keys[row]);
		add_compared(table, own.column_count, own.items.items[row], now,
		             match ? &baseline->cells.items[(match - 1) * own.column_count] : NULL);
		if (match)
			successors[match - 1] = row + 1;
	}
	for (size_t row = 0; row < baseline->row_count; row++) {
		if (successors[row])
			continue;
		add_vanished(table, own.column_count, &baseline->cells.items[row * own.column_count]);
		successors[row] = table->row_count;
		uint32_t parent = table->is_tree ? baseline->parents.items[row] : NO_ROW;
		if (table->is_tree)
			vector_push(&table->parents, parent == NO_ROW ? NO_ROW : successors[parent] - 1);
	}
	map_free(&earlier);
	vector_free(&own.cells);
	vector_free(&own.items);
}
