// The actions that move in a page, and from one page to another.
#include "ui/browser/actions.h"
#include "ui/browser/kinds.h"

/** Single objects can own each other a million deep. */
enum { DEEPEST_DIVE = 64 };

void move_by_rows(struct browser *browser, int rows)
{
	if (browser->document.title)
		browser->document.scroll += rows;
	else
		outline_move(&browser_page(browser)->outline, rows);
}

void move_by_half_pages(struct browser *browser, int halves)
{
	struct outline *outline = &browser_page(browser)->outline;
	int rows = halves * browser->list_height / 2;
	if (!browser->document.title)
		outline->scroll = rows < 0 && outline->scroll < (size_t)-rows ? 0 : outline->scroll + rows;
	move_by_rows(browser, rows);
}

enum entrance entrance_of_selection(const struct browser *browser)
{
	const struct page *page = browser_page(browser);
	struct spot spot;
	struct row row;
	if (!page_selection(page, &spot, &row))
		return ENTER_NOTHING;
	if (spot_is_more(spot))
		return ENTER_MORE;
	if (row.has_children && !spot_node(spot))
		return ENTER_OPEN;
	if (row.has_children && !(row.shape == SHAPE_FIELD && row.place))
		return ENTER_INSIDE;
	if (row.link.topic)
		return ENTER_LINK;
	if (row.objects.kind && (row.figures[FIGURE_COUNT].number != 1 || !row.place))
		return ENTER_OBJECTS;
	return row.place && (page->topic != TOPIC_OBJECT || row.place != page->place) ? ENTER_OBJECT
	                                                                              : ENTER_NOTHING;
}

// Its peers are the rows beside it, if it is listed itself, and else the objects of its row.
static void push_object(struct browser *browser, struct spot spot, const struct row *row)
{
	struct page *page = page_of_object(&browser->source, row->place);
	if (page && spot_item(spot).kind->is_object)
		page->peers = (struct peers){.index = spot.index, .count = spot.node->ids.count};
	else if (page && row->objects.kind && row_figure(row, FIGURE_COUNT) > 1)
		page->peers = (struct peers){.group = row->objects, .count = row_figure(row, FIGURE_COUNT)};
	browser_push(browser, page);
}

void enter_row(struct browser *browser, int unused)
{
	struct outline *outline = &browser_page(browser)->outline;
	struct spot spot;
	struct row row;
	page_selection(browser_page(browser), &spot, &row);
	switch (entrance_of_selection(browser)) {
	case ENTER_MORE:
		outline_show_all(outline, spot.node);
		break;
	case ENTER_OPEN:
		outline_open(outline, spot);
		break;
	case ENTER_INSIDE:
		outline_move(outline, 1);
		break;
	case ENTER_LINK:
		browser_follow(browser, row.link);
		break;
	case ENTER_OBJECTS:
		list_objects(browser, 0);
		break;
	case ENTER_OBJECT:
		push_object(browser, spot, &row);
		break;
	case ENTER_NOTHING:
		show_details(browser, 0);
		break;
	}
}

void leave_row(struct browser *browser, int unused)
{
	struct outline *outline = &browser_page(browser)->outline;
	struct spot spot;
	struct row row;
	bool has_row = page_selection(browser_page(browser), &spot, &row);
	if (has_row && spot_node(spot))
		outline_close(outline, spot_node(spot));
	else if (has_row && spot.node->parent)
		outline_select(outline, spot_above(spot.node));
	else
		browser_go_back(browser);
}

static uint64_t bytes_at(const struct outline *outline, struct spot spot)
{
	return item_figure(outline->page, spot_item(spot), FIGURE_RETAINED);
}

static struct spot biggest_child(const struct outline *outline, struct node *node)
{
	struct spot biggest = {.node = node};
	if (outline->order.column == FIGURE_RETAINED && !outline->order.is_reversed)
		return biggest;
	for (struct spot spot = {.node = node}; spot.index < node->ids.count; spot.index++)
		biggest = bytes_at(outline, spot) > bytes_at(outline, biggest) ? spot : biggest;
	return biggest;
}

void open_biggest(struct browser *browser, int unused)
{
	struct outline *outline = &browser_page(browser)->outline;
	struct spot spot;
	struct row row;
	if (!page_selection(browser_page(browser), &spot, &row) || spot_is_more(spot))
		return;
	for (int depth = 0; depth < DEEPEST_DIVE && row.has_children; depth++) {
		struct node *node = outline_open(outline, spot);
		if (!node || !node->ids.count)
			return;
		struct spot child = biggest_child(outline, node);
		if (!bytes_at(outline, child) || 2 * bytes_at(outline, child) < bytes_at(outline, spot))
			return;
		spot = child;
		outline_select(outline, spot);
		row = outline_row(outline, spot);
	}
}

void zoom(struct browser *browser, int unused)
{
	struct page *page = browser_page(browser);
	struct spot spot;
	struct row row;
	if (!page_selection(page, &spot, &row) || spot_is_more(spot) || !row.has_children ||
	    row.shape != SHAPE_ENTRY) {
		browser_say(browser, "Only a row of a list that opens can be the top.");
		return;
	}
	struct source *source = &browser->source;
	AUTO_TEXT title = {0};
	text_add(&title, "Inside ");
	if (spot_item(spot).kind->is_object)
		describe_place(source, row.place, &title);
	else
		text_add(&title, row.objects.kind == &objects_of_branch ? source_branch_path(source, row.objects.id)
		                                                        : row.name);
	browser_push(browser, page_zoomed(page, spot_item(spot), title.items));
}

void list_objects(struct browser *browser, int unused)
{
	struct row row = browser_selection(browser);
	if (row.objects.kind)
		browser_push(browser, page_of_objects(&browser->source, row.objects));
	else
		browser_say(browser, "This row is no group of objects.");
}

void show_why(struct browser *browser, int unused)
{
	struct spot spot;
	struct row row;
	if (page_selection(browser_page(browser), &spot, &row) && row.place)
		push_object(browser, spot, &row);
	else
		browser_say(browser, "This row has no object.");
}

/** The page's own object, or else the row's; 0, with a message, if there is none. */
static uint32_t place_in_focus(struct browser *browser)
{
	const struct page *page = browser_page(browser);
	uint32_t place = page->topic == TOPIC_OBJECT ? page->place : browser_selection(browser).place;
	if (!place)
		browser_say(browser, "This row has no object.");
	return place;
}

void show_owned(struct browser *browser, int unused)
{
	const struct ownership *ownership = browser->source.analysis->ownership;
	uint32_t place = place_in_focus(browser);
	if (place && ownership_retained(ownership, place) == ownership_size(ownership, place))
		browser_say(browser, "It owns no other object.");
	else if (place)
		browser_push(browser, page_of_owned(&browser->source, place));
}

void show_referrers(struct browser *browser, int unused)
{
	uint32_t place = place_in_focus(browser);
	if (place)
		browser_push(browser, page_of_referrers(&browser->source, place));
}

/** The node that lists the object's peers; NULL if listing them was stopped. */
static struct node *find_peers(struct page *page)
{
	struct peers *peers = &page->peers;
	if (!peers->group.kind)
		return outline_spot(&page->below->outline, page->below->outline.cursor).node;
	if (!peers->list) {
		peers->list = page_of_objects(page->source, peers->group);
		if (!peers->list)
			return NULL;
		outline_follow(&peers->list->outline, &(trail){.items = &page->place, .count = 1});
		peers->index = peers->list->outline.cursor;
		peers->count = outline_height(&peers->list->outline);
	}
	return peers->list->outline.top;
}

void step_to_peer(struct browser *browser, int step)
{
	struct page *page = browser_page(browser);
	if (page->topic != TOPIC_OBJECT || !ownership_is_object(browser->source.analysis->ownership, page->place)) {
		browser_say(browser, "[ and ] work on the page of an object; p opens one.");
		return;
	}
	struct node *peers = find_peers(page);
	size_t index = page->peers.index + step;
	if (peers && index >= peers->ids.count)
		browser_say(browser, "This is the %s object.", step < 0 ? "first" : "last");
	struct page *next = peers && index < peers->ids.count
	                            ? page_of_object(&browser->source, peers->ids.items[index])
	                            : NULL;
	if (!next)
		return;
	next->peers = page->peers;
	next->peers.index = index;
	page->peers.list = NULL;
	browser_go_back(browser);
	if (!next->peers.list)
		outline_select(&browser_page(browser)->outline, (struct spot){.node = peers, .index = index});
	browser_push(browser, next);
}

static bool can_sort(struct browser *browser)
{
	bool is_ranked = browser_page(browser)->outline.top->item.kind->child->plural;
	if (!is_ranked)
		browser_say(browser, "The rows of this page keep their order.");
	return is_ranked;
}

void sort_by_next(struct browser *browser, int unused)
{
	struct page *page = browser_page(browser);
	if (!can_sort(browser))
		return;
	unsigned column = page->outline.order.column;
	do
		column = (column + 1) % (BY_NAME + 1);
	while (column != BY_NAME && !page_heading(page, column).title);
	outline_arrange(&page->outline, (struct order){.column = column}, page->outline.filter);
}

void reverse_order(struct browser *browser, int unused)
{
	struct outline *outline = &browser_page(browser)->outline;
	if (can_sort(browser))
		outline_arrange(
			outline,
			(struct order){.column = outline->order.column, .is_reversed = !outline->order.is_reversed},
			outline->filter);
}
