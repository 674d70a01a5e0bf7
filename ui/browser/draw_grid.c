// The rows of an answer, in the table's own columns.
#include "ui/browser/draw.h"
#include "ui/browser/names.h"

enum { GAP = 2, NARROWEST_TEXT = 6, NARROWEST_FIRST_TEXT = 20 };

static bool is_number_column(const struct column *column)
{
	return column->kind != COLUMN_TEXT && column->kind != COLUMN_MIXED;
}

static const char *heading_of(const struct page *page, size_t column)
{
	AUTO_TEXT heading = {0};
	column_add_heading(&page->table->columns[column], &heading);
	return pool_intern(&page->source->scratch, text_string(&heading));
}

static void cells_at(const struct page *page, struct spot spot, struct cell ret[MAX_COLUMNS])
{
	table_get_row(page->table, spot_item(spot).id, ret);
}

// The columns are as wide as the rows in sight need, and one that is empty there is left out. The widest texts give
// way until all fit.
struct widths lay_out_grid(const struct page *page, struct box box)
{
	const struct table *table = page->table;
	const struct outline *outline = &page->outline;
	struct widths widths = {0};
	size_t end = min_u64(outline_height(outline), outline->scroll + box.bottom - box.top);
	for (size_t at = outline->scroll; at < end; at++) {
		struct cell cells[MAX_COLUMNS];
		cells_at(page, outline_spot(outline, at), cells);
		for (size_t i = 0; i < table->column_count; i++) {
			const char *text = cell_for_reading(&table->columns[i], cells[i], &(struct short_text){0});
			widths.columns[i] = (int)max_u64(widths.columns[i],
			                                 min_u64(canvas_measure(box.canvas, text), box.right));
		}
	}
	int excess = 1 - (box.right - box.left) - GAP;
	for (size_t i = 0; i < table->column_count; i++) {
		if (!widths.columns[i] || table->columns[i].flags & COLUMN_DETAIL) {
			widths.columns[i] = 0;
			continue;
		}
		widths.columns[i] = (int)max_u64(
			widths.columns[i], min_u64(canvas_measure(box.canvas, heading_of(page, i)), box.right / 3));
		excess += widths.columns[i] + GAP;
	}
	for (; excess > 0; excess--) {
		int *widest = NULL;
		for (size_t i = 0; i < table->column_count; i++)
			if (!is_number_column(&table->columns[i]) &&
			    (i || widths.columns[i] > NARROWEST_FIRST_TEXT) &&
			    widths.columns[i] > (widest ? *widest : NARROWEST_TEXT))
				widest = &widths.columns[i];
		if (!widest)
			break;
		--*widest;
	}
	return widths;
}

// A number that is cut would be another number, so one that does not fit is left out.
static void draw_cell(struct pen *pen, unsigned style, const struct column *column, const char *text, int width)
{
	if (!width)
		return;
	int end = pen->x + width, needed = canvas_measure(pen->canvas, text);
	if (is_number_column(column) && needed < width)
		pen_pad(pen, end - needed);
	if (!is_number_column(column) || needed <= pen_cells_left(pen))
		pen_write(pen, style, text, equal(column->name, "type") ? shorten_name : shorten_text, width);
	pen_pad(pen, end + GAP);
}

void draw_grid_heading(struct pen *pen, const struct page *page, const struct widths *widths)
{
	pen->x++;
	for (size_t i = 0; i < page->table->column_count; i++)
		draw_cell(pen, STYLE_CYAN, &page->table->columns[i], heading_of(page, i), widths->columns[i]);
}

void draw_grid_row(struct pen *pen, const struct page *page, const struct widths *widths, struct spot spot)
{
	struct cell cells[MAX_COLUMNS];
	cells_at(page, spot, cells);
	pen_put(pen, STYLE_BOLD, pen->is_selected ? ">" : " ");
	for (size_t i = 0; i < page->table->column_count; i++) {
		const struct column *column = &page->table->columns[i];
		draw_cell(pen, column->kind == COLUMN_ADDRESS ? STYLE_GREEN : STYLE_PLAIN, column,
		          cell_for_reading(column, cells[i], &(struct short_text){0}), widths->columns[i]);
	}
}
