// The frame: tabs, a title, the page, two lines of details and the key bar.
#include "ui/browser/draw.h"

#include "ui/browser/actions.h"
#include "ui/browser/names.h"

#include <stdio.h>

enum { SMALLEST_WIDTH = 40, SMALLEST_HEIGHT = 8, HEIGHT_FOR_DETAILS = 16 };
enum { WIDTH_FOR_PREVIEW = 140, NARROWEST_LIST = 80, WIDTH_FOR_TAB_NAMES = 80, GAP = 2, MOST_HINTS = 32 };

static void draw_tabs(const struct browser *browser, struct pen pen)
{
	enum topic_id current = topic_tab(browser->topic);
	for (enum topic_id tab = TOPIC_SUMMARY; tab <= (enum topic_id)TAB_COUNT; tab++) {
		bool is_current = tab == current, is_named = is_current || pen.end >= WIDTH_FOR_TAB_NAMES;
		bool is_alarming = (tab == TOPIC_LEAKS && browser->source.tables[tab].row_count) ||
		                   (tab == TOPIC_PROBLEMS && browser->source.analysis->journal->problem_count);
		AUTO_FREE char *label = string_format(is_current ? "[%d%s%s]" : " %d%s%s ", tab,
		                                      is_named ? " " : "", is_named ? topics[tab].name : "");
		pen_put(&pen,
		        is_current    ? STYLE_REVERSE | STYLE_BOLD
		        : is_alarming ? STYLE_RED
		                      : STYLE_PLAIN,
		        label);
	}
}

/** Where the cursor is in a tree, from its top; "" if it is at the top. */
static void describe_ancestors(struct page *page, struct text *ret)
{
	struct spot spot;
	struct row row;
	if (page->topic != TOPIC_ROOTS && page->topic != TOPIC_MODULES)
		return;
	if (page_selection(page, &spot, &row) && spot_is_more(spot))
		row = outline_row(&page->outline, spot_above(spot.node));
	if (row.objects.kind && spot.node->parent)
		text_add(ret, source_branch_path(page->source, row.objects.id));
}

static void describe_troubles(const struct source *source, struct text *ret)
{
	size_t problems = source->analysis->journal->problem_count, warnings = source->warnings.count;
	if (problems)
		text_format(ret, "%s problem%s%s", human_count(problems).text, plural(problems),
		            warnings ? ", " : "");
	if (warnings)
		text_format(ret, "%zu warning%s", warnings, plural(warnings));
}

static void describe_position(const struct page *page, struct text *ret)
{
	const struct outline *outline = &page->outline;
	if (outline->filter)
		text_format(ret, "filter '%s'  ", outline->filter);
	if (page->topic == TOPIC_SUMMARY)
		describe_troubles(page->source, ret);
	else if (page->topic == TOPIC_OBJECT && page->peers.count)
		text_format(ret, "object %s of %s", human_count(page->peers.index + 1).text,
		            human_count(page->peers.count).text);
	else if (page->topic != TOPIC_OBJECT && outline_height(outline))
		text_format(ret, "row %s of %s", human_count(outline->cursor + 1).text,
		            human_count(outline_height(outline)).text);
}

static void draw_title(const struct browser *browser, struct page *page, struct pen pen)
{
	AUTO_TEXT title = {0};
	AUTO_TEXT position = {0};
	describe_ancestors(page, &title);
	bool is_path = title.count;
	text_add(&title, is_path ? "" : page->title);
	if (page->topic == TOPIC_SUMMARY && *browser->taken_at.text)
		text_format(&title, ", snapshot of %s", browser->taken_at.text);
	describe_position(page, &position);
	int width = (int)min_u64(canvas_measure(pen.canvas, position.items), pen_cells_left(&pen) / 2);
	pen_write(&pen, STYLE_BOLD, title.items, is_path ? shorten_path : shorten_sentence,
	          pen_cells_left(&pen) - (width ? width + GAP : 0));
	pen.x = pen.end - width;
	pen_write(&pen, page->topic == TOPIC_SUMMARY || page->outline.filter ? STYLE_YELLOW : STYLE_PLAIN,
	          position.items, shorten_text, width);
}

static void draw_rule(struct box box, int y)
{
	struct pen pen = box_pen(box, y);
	pen_repeat(&pen, STYLE_DIM, box.canvas->is_utf8 ? "─" : "-", pen_cells_left(&pen));
}

// A first line that is too long goes on in the second, if that is empty or only a command.
static void draw_details(struct page *page, struct box box)
{
	struct text lines[DETAIL_LINES] = {0};
	details_of_selection(page, lines);
	int width = box.right - box.left;
	bool wraps = canvas_measure(box.canvas, lines[0].items) > width &&
	             (!lines[1].count || starts_with(lines[1].items, "$ "));
	if (wraps)
		draw_wrapped(box, box.top, STYLE_PLAIN, lines[0].items);
	for (int i = 0; i < DETAIL_LINES; i++) {
		struct pen pen = box_pen(box, box.top + i);
		if (!wraps)
			pen_write(&pen, STYLE_PLAIN, lines[i].items,
			          starts_with(lines[i].items, "$ ") ? shorten_start : shorten_sentence, width);
		text_free(&lines[i]);
	}
}

static void draw_preview(struct browser *browser, struct box box)
{
	struct pen pen = box_pen(box, box.top);
	for (int y = box.top; y < box.bottom; y++) {
		struct pen edge = {.canvas = box.canvas, .y = y, .x = box.left - GAP, .end = box.left};
		pen_put(&edge, STYLE_DIM, box.canvas->is_utf8 ? "│" : "|");
	}
	uint32_t place = browser_selection(browser).place;
	if (browser->preview && browser->preview->place != place)
		browser->preview = page_destroy(browser->preview);
	if (!browser->preview && place)
		browser->preview = page_of_object(&browser->source, place);
	if (!browser->preview)
		return;
	pen_write(&pen, STYLE_BOLD, browser->preview->title, shorten_name, pen_cells_left(&pen));
	box.top++;
	draw_page(browser->preview, box, false);
}

static void draw_body(struct browser *browser, struct box box)
{
	struct page *page = browser_page(browser);
	if (box.canvas->height >= HEIGHT_FOR_DETAILS) {
		struct box details = box;
		details.top = box.bottom - DETAIL_LINES;
		box.bottom = details.top - 1;
		draw_rule(box, box.bottom);
		draw_details(page, details);
	}
	if (box.right >= WIDTH_FOR_PREVIEW && topics[page->topic].has_objects) {
		struct box preview = box;
		box.right = (int)max_u64(NARROWEST_LIST, box.right * 52 / 100);
		preview.left = box.right + 1 + GAP;
		draw_preview(browser, preview);
	}
	draw_title(browser, page, box_pen(box, box.top++));
	browser->list_height = box.bottom - box.top - 1;
	draw_page(page, box, true);
}

struct key_hint {
	struct short_text key;
	const char *word;
	unsigned rank;
};

static void draw_hints(struct pen pen, const struct key_hint *hints, size_t count)
{
	bool is_shown[MOST_HINTS] = {0};
	int available = pen_cells_left(&pen) + GAP;
	for (unsigned rank = 0; rank < MOST_HINTS; rank++) {
		for (size_t i = 0; i < count; i++) {
			int width = (int)(strlen(hints[i].key.text) + 1 + strlen(hints[i].word)) + GAP;
			if (hints[i].rank == rank && width <= available) {
				is_shown[i] = true;
				available -= width;
			}
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (!is_shown[i])
			continue;
		pen_put(&pen, STYLE_BOLD | STYLE_CYAN, hints[i].key.text);
		pen.x++;
		pen_put(&pen, STYLE_PLAIN, hints[i].word);
		pen.x += GAP;
	}
}

static void draw_key_bar(const struct browser *browser, struct pen pen)
{
	struct key_hint hints[MOST_HINTS] = {0};
	size_t count = 0;
	struct row row = browser_selection(browser);
	for (const struct action *action = actions; action->keys && count < MOST_HINTS; action++) {
		hints[count] = (struct key_hint){.word = action->hint ? action->hint(browser, &row) : NULL,
		                                 .rank = action->rank};
		bool is_pair = !action->help; // the second of two has the hint for both
		snprintf(hints[count].key.text, sizeof hints[count].key.text, "%.*s%s%.*s",
		         is_pair ? (int)strcspn(action[-1].keys, " ") : 0, is_pair ? action[-1].keys : "",
		         is_pair ? " " : "", (int)strcspn(action->keys, " "), action->keys);
		count += hints[count].word != NULL;
	}
	draw_hints(pen, hints, count);
}

// A long answer shows its end, where the typing is.
static void draw_prompt(const struct browser *browser, struct pen pen)
{
	struct canvas *canvas = pen.canvas;
	pen_put(&pen, STYLE_BOLD, browser->prompt.label);
	pen_write(&pen, STYLE_PLAIN, browser->prompt.answer.items, shorten_start, pen_cells_left(&pen) - 1);
	canvas->has_cursor = true;
	canvas->cursor_y = pen.y;
	canvas->cursor_x = pen.x;
	pen.x += GAP;
	pen_write(&pen, STYLE_YELLOW, browser->message.items, shorten_text, pen_cells_left(&pen));
	AUTO_TEXT hint = {0};
	if (browser->prompt.add_hint)
		browser->prompt.add_hint(&hint);
	pen_write(&pen, STYLE_DIM, hint.items, shorten_text, pen_cells_left(&pen));
}

// A long message grows upwards, over the details.
static void draw_message(const struct browser *browser, struct box box)
{
	struct box nowhere = box;
	nowhere.bottom = nowhere.top;
	int lines = draw_wrapped(nowhere, box.top, STYLE_PLAIN, browser->message.items);
	box.top = box.bottom - (int)min_u64(lines, DETAIL_LINES + 1);
	for (int y = box.top; y < box.bottom; y++) {
		struct pen pen = box_pen(box, y);
		pen_pad(&pen, pen.end);
	}
	draw_wrapped(box, box.top, STYLE_BOLD, browser->message.items);
}

static void draw_covering_document(struct browser *browser, struct box box)
{
	struct pen title = box_pen(box, box.top++), bar = box_pen(box, box.bottom--);
	pen_put(&title, STYLE_BOLD, browser->document.title);
	draw_rule(box, box.bottom);
	browser->list_height = box.bottom - box.top - 1;
	bool has_more = draw_document(&browser->document, box);
	struct key_hint hints[] = {{{"Space"}, "more below", 1}, {{"q"}, "back"}};
	draw_hints(bar, hints + !has_more, LENGTH(hints) - !has_more);
}

void draw_browser(struct browser *browser, struct canvas *canvas)
{
	struct box screen = {.canvas = canvas,
	                     .top = 0,
	                     .bottom = canvas->height,
	                     .left = 0,
	                     .right = canvas->width},
		   body = screen;
	if (canvas->width < SMALLEST_WIDTH || canvas->height < SMALLEST_HEIGHT) {
		draw_wrapped(screen, 0, STYLE_PLAIN, "too small: it needs 40x8");
		return;
	}
	draw_tabs(browser, pen_at(canvas, body.top++));
	struct pen last_line = pen_at(canvas, --body.bottom);
	if (browser->document.title) {
		draw_covering_document(browser, body);
		return;
	}
	draw_body(browser, body);
	if (browser->prompt.label)
		draw_prompt(browser, last_line);
	else if (browser->message.count)
		draw_message(browser, screen);
	else
		draw_key_bar(browser, last_line);
}
