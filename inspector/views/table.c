#include "views/table.h"

#include "base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

const char *cell_for_reading(const struct column *column, struct cell cell, struct short_text *buffer)
{
	if (cell.text || column->kind == COLUMN_TEXT || cell.number == UNKNOWN_NUMBER)
		return cell.text ? cell.text : "";
	bool is_delta = column->flags & COLUMN_DELTA, is_negative = is_delta && (int64_t)cell.number < 0;
	uint64_t number = is_negative ? -cell.number : cell.number;
	const char *sign = is_negative ? "-" : is_delta && number ? "+" : "";
	if (column_is_amount(column))
		snprintf(buffer->text, sizeof buffer->text, "%s%.30s", sign,
		         (column->kind == COLUMN_BYTES ? human_size(number) : human_count(number)).text);
	else
		snprintf(buffer->text, sizeof buffer->text,
		         column->kind == COLUMN_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, number);
	return buffer->text;
}

void column_add_heading(const struct column *column, struct text *ret)
{
	const char *name = column->name;
	if (strchr(name, '(')) { // an expression of SQL
		text_add(ret, name);
		return;
	}
	for (; *name; name++) {
		if (starts_with(name, "_bytes"))
			name += strlen("_bytes") - 1;
		else
			text_format(ret, "%c", *name == '_' ? ' ' : toupper((unsigned char)*name));
	}
}

void table_init(struct table *table, const struct column *columns)
{
	*table = (struct table){.if_empty = "Nothing matches."};
	for (; columns->name; columns++)
		table->columns[table->column_count++] = *columns;
}

void table_free(struct table *table)
{
	vector_free(&table->cells);
	vector_free(&table->items);
	vector_free(&table->parents);
	map_free(&table->sums);
	pool_free(&table->pool);
	*table = (struct table){0};
}

void table_add_row(struct table *table, uint32_t item, const struct cell *cells)
{
	for (size_t i = 0; !table->compute_row && i < table->column_count; i++)
		vector_push(&table->cells, cells[i]);
	vector_push(&table->items, item);
	table->row_count++;
}

uint64_t table_key(const struct table *table, const struct cell *cells, uint64_t seed)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].flags & COLUMN_KEY)
			seed = hash_pair(seed, cells[i].text ? hash_string(cells[i].text) : 0);
	return seed;
}

void table_sum_row(struct table *table, uint32_t item, const struct cell *cells)
{
	uint64_t key = table_key(table, cells, 0), row = map_get(&table->sums, key);
	if (!row) {
		table_add_row(table, item, cells);
		map_put(&table->sums, key, table->row_count);
		return;
	}
	struct cell *sums = &table->cells.items[(row - 1) * table->column_count];
	for (size_t i = 0; i < table->column_count; i++)
		if (column_is_amount(&table->columns[i]))
			sums[i] = number_if(sums[i].number != UNKNOWN_NUMBER && cells[i].number != UNKNOWN_NUMBER,
			                    sums[i].number + cells[i].number);
}

void table_get_row(const struct table *table, size_t row, struct cell ret[MAX_COLUMNS])
{
	if (table->compute_row)
		table->compute_row(table->source, table->items.items[row], ret);
	else
		memcpy(ret, &table->cells.items[row * table->column_count], table->column_count * sizeof *ret);
}

int table_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (equal(table->columns[i].name, name))
			return (int)i;
	return -1;
}

struct cell table_cell(const struct table *table, size_t row, const char *column)
{
	struct cell cells[MAX_COLUMNS];
	table_get_row(table, row, cells);
	int index = table_column(table, column);
	return index < 0 ? NO_VALUE : cells[index];
}

struct ranked_row {
	uint32_t parent; // one more than its row, so 0 at the top
	uint32_t row;
	int64_t weight, second_weight;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return a->second_weight != b->second_weight ? COMPARE(b->second_weight, a->second_weight)
	                                            : COMPARE(a->row, b->row);
}

// A later column that ranks, which is a difference, leads an earlier one.
static struct ranked_row *sort_rows(const struct table *table)
{
	struct ranked_row *rows = NEW_ARRAY(struct ranked_row, table->row_count);
	for (size_t row = 0; row < table->row_count; row++) {
		struct ranked_row *ranked = &rows[row];
		*ranked = (struct ranked_row){.parent = table->is_tree ? table->parents.items[row] + 1 : 0,
		                              .row = row};
		for (size_t i = 0; i < table->column_count; i++) {
			if (table->columns[i].flags & COLUMN_RANKS) {
				ranked->second_weight = ranked->weight;
				ranked->weight = (int64_t)table->cells.items[row * table->column_count + i].number;
			}
		}
	}
	qsort(rows, table->row_count, sizeof *rows, compare_ranked);
	return rows;
}

struct level {
	size_t next, end; // in the sorted rows
	uint32_t parent;  // in the new table
};

static void copy_in_order(const struct table *table, size_t top, size_t depth, struct table *ret)
{
	AUTO_FREE struct ranked_row *rows = sort_rows(table);
	AUTO_FREE uint32_t *first = NEW_ARRAY(uint32_t, table->row_count + 2); // by parent
	for (size_t i = 0; i < table->row_count; i++)
		first[rows[i].parent + 1]++;
	for (size_t i = 0; i <= table->row_count; i++)
		first[i + 1] += first[i];

	VECTOR(struct level) levels = {0};
	vector_push(&levels, (struct level){.next = 0, .end = min_u64(first[1], top), .parent = NO_ROW});
	while (levels.count) {
		struct level *level = vector_last(&levels);
		if (level->next == level->end || levels.count > depth) {
			levels.count--;
			continue;
		}
		uint32_t row = rows[level->next++].row, id = ret->row_count;
		struct cell cells[MAX_COLUMNS];
		table_get_row(table, row, cells);
		if (table->is_tree) {
			cells[TREE_ID] = NUMBER(id + 1);
			cells[TREE_PARENT] = number_if(level->parent != NO_ROW, level->parent + 1);
			cells[TREE_DEPTH] = NUMBER(levels.count - 1);
			vector_push(&ret->parents, level->parent);
		}
		table_add_row(ret, table->items.items[row], cells);
		size_t start = first[row + 1];
		vector_push(&levels, (struct level){.next = start,
		                                    .end = start + min_u64(first[row + 2] - start, top),
		                                    .parent = id});
	}
	vector_free(&levels);
}

void table_rank(struct table *table, size_t top, size_t depth)
{
	size_t before = table->row_count;
	if (table->compute_row) {
		table->row_count = min_u64(before, top);
	} else {
		struct table ranked = {.column_count = table->column_count};
		copy_in_order(table, top, table->is_tree ? depth : 1, &ranked);
		vector_free(&table->cells);
		vector_free(&table->items);
		vector_free(&table->parents);
		table->cells = ranked.cells;
		table->items = ranked.items;
		table->parents = ranked.parents;
		table->row_count = ranked.row_count;
	}
	table->omitted += before - table->row_count;
}
