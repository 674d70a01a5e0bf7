#include "ui/browser/search.h"

/** The row's node, if it has rows and is open or worth opening. */
static struct node *way_in(struct outline *outline, struct spot spot, const char *text)
{
	struct node *node = spot_node(spot);
	struct item item = spot_item(spot);
	if (!node && item.kind->child && !item.kind->child->is_object && holds_match(outline, item, text))
		node = outline_open(outline, spot);
	return node && node->ids.count ? node : NULL;
}

static struct spot step_forward(struct outline *outline, struct spot spot, const char *text)
{
	struct node *inner = way_in(outline, spot, text);
	if (inner)
		return (struct spot){.node = inner, .index = 0};
	while (spot.index + 1 == spot.node->ids.count && spot.node->parent)
		spot = spot_above(spot.node);
	return (struct spot){.node = spot.node, .index = (spot.index + 1) % spot.node->ids.count};
}

static struct spot step_backward(struct outline *outline, struct spot spot, const char *text)
{
	if (!spot.index && spot.node->parent)
		return spot_above(spot.node);
	spot.index = (spot.index ? spot.index : spot.node->ids.count) - 1;
	for (struct node *inner; (inner = way_in(outline, spot, text));)
		spot = (struct spot){.node = inner, .index = inner->ids.count - 1};
	return spot;
}

bool search_outline(struct outline *outline, const char *text, enum direction direction)
{
	if (!outline_height(outline))
		return false;
	struct spot start = outline_spot(outline, outline->cursor), spot = start;
	bool is_from_here = direction == FROM_HERE || (direction == FORWARD && spot_is_more(start));
	size_t total = outline->top->ids.count;
	progress_begin(outline->progress, "Searching");
	for (size_t steps = 0; progress_goes_on(outline->progress, steps, steps < total ? total : 0); steps++) {
		struct row row = row_of(outline->page, spot_item(spot));
		if ((steps || is_from_here) && row_matches(&row, text)) {
			outline_select(outline, spot);
			return true;
		}
		if (steps && spot.node == start.node && spot.index == start.index)
			break;
		spot = (direction == BACKWARD ? step_backward : step_forward)(outline, spot, text);
	}
	outline->cursor = spot_row(start); // rows may have opened above it
	return false;
}
