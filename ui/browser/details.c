// More about the selected row: two lines under the list, and all of it on request.
#include "ui/browser/actions.h"
#include "ui/browser/kinds.h"

enum { LONGEST_STRING_SHOWN = 4096 };

void details_of_selection(struct page *page, struct text ret[DETAIL_LINES])
{
	struct spot spot;
	struct row row;
	if (!page_selection(page, &spot, &row) || row.is_heading)
		return;
	if (!spot_is_more(spot)) {
		spot_item(spot).kind->explain(page, spot_item(spot).id, &row, ret);
		return;
	}
	text_format(&ret[0], "The other %s %s, summed.", human_count(spot.node->ids.count - spot.node->shown).text,
	            spot_item(spot).kind->plural);
	if (row.figures[FIGURE_RETAINED].number == UNKNOWN_NUMBER)
		text_add(&ret[1], "Some own others, so what they retain does not add up.");
}

// Sizes are exact here.
static void add_columns(struct document *document, const struct table *table, size_t row)
{
	for (size_t i = table->is_tree ? TREE_DEPTH + 1 : 0; i < table->column_count; i++) {
		struct column column = table->columns[i];
		struct short_text buffer;
		column.kind = column.kind == COLUMN_BYTES ? COLUMN_COUNT : column.kind;
		const char *text = cell_for_reading(&column, table_cell(table, row, column.name), &buffer);
		if (*text)
			document_add(document, column.name, text);
	}
	document_add(document, "", "");
}

static void add_string(struct browser *browser, uint32_t place)
{
	const struct analysis *analysis = browser->source.analysis;
	if (!ownership_is_object(analysis->ownership, place) || browser->source.query.hides_values)
		return;
	uint32_t object = analysis->ownership->nodes[place];
	const struct label *label = typing_label(analysis->typing, object);
	char text[LONGEST_STRING_SHOWN + 1] = "";
	size_t size = min_u64(graph_span(analysis->graph, object), LONGEST_STRING_SHOWN);
	if (label->form == FORM_ARRAY && label->type->kind == TYPE_CHAR &&
	    graph_read(analysis->graph, object, 0, text, size) && *text)
		document_add(&browser->document, text[LONGEST_STRING_SHOWN - 1] ? "text begins" : "text", text);
}

static void add_command(struct browser *browser)
{
	const struct page *page = browser_page(browser);
	document_add(&browser->document, "command",
	             command_with(&page->query.command, page_report(page).view, page_options(page),
	                          &browser->source.scratch));
}

void show_details(struct browser *browser, int unused)
{
	struct page *page = browser_page(browser);
	struct document *document = &browser->document;
	struct row row = browser_selection(browser);
	document->title = "Details";
	if (row.origin.topic)
		add_columns(document, page_table(page, row.origin.topic), row.origin.row);
	const char *const parts[][2] = {{row.shape == SHAPE_STEP ? "via" : "field", row.name},
	                                {"type", row.note},
	                                {row.shape == SHAPE_STEP ? "address" : "value", row.value}};
	for (size_t i = 0; page->topic == TOPIC_OBJECT && i < LENGTH(parts); i++)
		if (parts[i][1] && *parts[i][1])
			document_add(document, parts[i][0], parts[i][1]);

	struct text lines[DETAIL_LINES] = {0};
	if (page->topic != TOPIC_OBJECT || row.place)
		details_of_selection(page, lines);
	for (size_t i = 0; i < DETAIL_LINES; i++) {
		if (lines[i].count)
			document_add(document,
			             i                          ? ""
			             : row.shape == SHAPE_FIELD ? "points at"
			                                        : "in words",
			             lines[i].items);
		text_free(&lines[i]);
	}
	if (row.place || page->topic == TOPIC_OBJECT)
		add_string(browser, row.place ? row.place : page->place);
	document_add(document, "", "");
	add_command(browser);
}
