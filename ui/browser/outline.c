#include "ui/browser/outline.h"

#include "base/numbers.h"
#include "ui/browser/match.h"

enum { FEWEST_SHOWN = 5, MOST_SHOWN = 20 };

enum row_state { ROW_CLOSED = 1, ROW_OPEN, ROW_SHOWS_ALL };

typedef VECTOR(struct node *) node_vector;

static uint64_t state_key(struct item item)
{
	return hash_pair((uintptr_t)item.kind, item.id);
}

static void node_destroy(struct node *node)
{
	for (const struct node *end = node ? node->parent : NULL; node != end;) {
		if (node->open.count) {
			node = vector_pop(&node->open);
			continue;
		}
		struct node *parent = node->parent;
		vector_free(&node->open);
		vector_free(&node->ids);
		free(node);
		node = parent;
	}
}

static struct node *node_new(const struct outline *outline, struct spot spot)
{
	struct node *node = NEW(struct node);
	*node = (struct node){
		.parent = spot.node, .index = spot.index, .item = spot_item(spot), .depth = spot.node->depth + 1};
	struct row row = row_of(outline->page, node->item);
	node->is_inside_match = spot.node->is_inside_match || row_matches(&row, outline->filter);
	return node;
}

static size_t own_height(const struct node *node)
{
	return node->shown + (node->shown < node->ids.count);
}

static void apply_filter(const struct outline *outline, struct node *node)
{
	size_t kept = 0, count = node->ids.count;
	progress_begin(outline->progress, "Filtering");
	for (size_t i = 0; i < count && progress_goes_on(outline->progress, i, count); i++)
		if (is_or_holds_match(outline, spot_item((struct spot){.node = node, .index = i}), outline->filter))
			node->ids.items[kept++] = node->ids.items[i];
	node->ids.count = kept;
}

// Children that own each other retain more in sum than their parent does, and then the sum means nothing.
static void hide_small_rows(const struct outline *outline, struct node *node)
{
	uint64_t whole = item_figure(outline->page, node->item, FIGURE_RETAINED), sum = 0;
	bool is_by_size = outline->order.column == FIGURE_RETAINED && !outline->order.is_reversed;
	size_t count = node->ids.count;
	for (size_t i = 0; i < count && progress_goes_on(outline->progress, i, 0); i++) {
		struct item item = spot_item((struct spot){.node = node, .index = i});
		uint64_t bytes = item_figure(outline->page, item, FIGURE_RETAINED);
		bool is_small = i >= MOST_SHOWN || (is_by_size && i >= FEWEST_SHOWN && 100 * bytes < whole);
		if (is_small && node->shown == count && i + 1 < count)
			node->shown = i;
		sum += bytes;
		for (enum figure figure = 0; i >= node->shown && figure < FIGURES; figure++)
			node->rest[figure].number += item_figure(outline->page, item, figure);
	}
	if (sum > whole)
		node->rest[FIGURE_RETAINED] = NO_VALUE;
}

static void list_children(const struct outline *outline, struct node *node)
{
	const struct kind *kind = node->item.kind;
	progress_begin(outline->progress, "Listing");
	kind->list(outline->page, node->item.id, &node->ids);
	if (!node->is_inside_match)
		apply_filter(outline, node);
	if (kind->child->plural)
		order_sort(outline->order, outline->page, kind->child, &node->ids, outline->progress);
	node->shown = node->ids.count;
	if (kind->child->plural && node->parent && node->is_inside_match &&
	    map_get(&outline->states, state_key(node->item)) != ROW_SHOWS_ALL)
		hide_small_rows(outline, node);
}

/** Whether the user left it open, or the filter kept it only for what is below it. */
static bool begins_open(const struct outline *outline, struct spot spot)
{
	if (map_get(&outline->states, state_key(spot_item(spot))) >= ROW_OPEN)
		return true;
	if (spot.node->is_inside_match)
		return false;
	struct row row = row_of(outline->page, spot_item(spot));
	return !row_matches(&row, outline->filter);
}

/** Fills a new node and all that is open below it. If it is stopped, the node is destroyed. */
static struct node *grow(const struct outline *outline, struct node *first)
{
	node_vector nodes = {0};
	vector_push(&nodes, first);
	for (size_t i = 0; i < nodes.count && !outline->progress->is_stopped; i++) {
		struct node *node = nodes.items[i];
		list_children(outline, node);
		for (struct spot spot = {.node = node}; node->item.kind->child->list && spot.index < node->shown;
		     spot.index++) {
			if (begins_open(outline, spot)) {
				vector_push(&node->open, node_new(outline, spot));
				vector_push(&nodes, *vector_last(&node->open));
			}
		}
	}
	while (nodes.count) {
		struct node *node = vector_pop(&nodes);
		node->height += own_height(node);
		if (node != first)
			node->parent->height += node->height;
	}
	vector_free(&nodes);
	if (!outline->progress->is_stopped)
		return first;
	node_destroy(first);
	return NULL;
}

bool outline_start(struct outline *outline, struct item top)
{
	struct node *node = NEW(struct node);
	*node = (struct node){.item = top, .is_inside_match = !outline->filter};
	outline->top = grow(outline, node);
	outline->cursor = outline->scroll = 0;
	if (outline->top)
		outline_move(outline, 0);
	return outline->top;
}

void outline_free(struct outline *outline)
{
	node_destroy(outline->top);
	free(outline->filter);
	map_free(&outline->states);
	vector_free(&outline->changes);
}

static trail trail_of_cursor(const struct outline *outline)
{
	trail ids = {0};
	if (!outline_height(outline))
		return ids;
	struct spot spot = outline_spot(outline, outline->cursor);
	spot = spot_is_more(spot) ? spot_above(spot.node) : spot;
	vector_reserve(&ids, spot.node->depth + 1);
	ids.count = spot.node->depth + 1;
	for (; spot.node; spot = spot_above(spot.node))
		ids.items[spot.node->depth] = spot_item(spot).id;
	return ids;
}

void outline_arrange(struct outline *outline, struct order order, const char *filter)
{
	struct outline arranged = *outline;
	arranged.order = order;
	arranged.filter = filter && *filter ? string_copy(filter) : NULL;
	if (!outline_start(&arranged, outline->top->item)) {
		free(arranged.filter);
		return;
	}
	trail ids = trail_of_cursor(outline);
	node_destroy(outline->top);
	free(outline->filter);
	*outline = arranged;
	outline_follow(outline, &ids);
	vector_free(&ids);
}

struct spot outline_spot(const struct outline *outline, size_t row)
{
	struct node *node = outline->top;
	for (size_t i = 0; i < node->open.count && node->open.items[i]->index < row;) {
		struct node *child = node->open.items[i++];
		if (row > child->index + child->height) {
			row -= child->height;
			continue;
		}
		row -= child->index + 1;
		node = child;
		i = 0;
	}
	return (struct spot){.node = node, .index = row};
}

size_t spot_row(struct spot spot)
{
	size_t row = 0;
	for (; spot.node; spot = spot_above(spot.node)) {
		row += spot.index + (spot.node->parent != NULL);
		vector_each(child, &spot.node->open)
			row += (*child)->index < spot.index ? (*child)->height : 0;
	}
	return row;
}

struct row outline_row(const struct outline *outline, struct spot spot)
{
	if (!spot_is_more(spot))
		return row_of(outline->page, spot_item(spot));
	struct row more = {.has_children = true};
	memcpy(more.figures, spot.node->rest, sizeof more.figures);
	return more;
}

/** Where the row's node is in its parent's list of open ones, or would be. */
static size_t open_position(struct spot spot)
{
	return first_where(i, 0, spot.node->open.count, spot.node->open.items[i]->index >= spot.index);
}

struct node *spot_node(struct spot spot)
{
	size_t at = open_position(spot);
	struct node *node = at < spot.node->open.count ? spot.node->open.items[at] : NULL;
	return node && node->index == spot.index ? node : NULL;
}

static void change_height(struct node *node, size_t from, size_t to)
{
	for (; node; node = node->parent)
		node->height = node->height - from + to;
}

static void set_shown(struct outline *outline, struct node *node, size_t shown)
{
	size_t before = own_height(node);
	node->shown = shown;
	change_height(node, before, own_height(node));
	map_put(&outline->states, state_key(node->item), shown < node->ids.count ? ROW_OPEN : ROW_SHOWS_ALL);
}

void outline_show_all(struct outline *outline, struct node *node)
{
	if (outline->is_tentative)
		vector_push(&outline->changes, (struct change){node, node->shown});
	set_shown(outline, node, node->ids.count);
}

struct node *outline_open(struct outline *outline, struct spot spot)
{
	struct node *node = spot_node(spot), *parent = spot.node;
	if (node)
		return node;
	node = grow(outline, node_new(outline, spot));
	if (!node)
		return NULL;
	if (spot_is_more(spot))
		outline_show_all(outline, parent);
	size_t at = open_position(spot);
	vector_push(&parent->open, node);
	memmove(parent->open.items + at + 1, parent->open.items + at,
	        (parent->open.count - 1 - at) * sizeof(struct node *));
	parent->open.items[at] = node;
	change_height(parent, 0, node->height);
	map_put(&outline->states, state_key(node->item), ROW_OPEN);
	if (outline->is_tentative)
		vector_push(&outline->changes, (struct change){.node = node, .was_closed = true});
	return node;
}

void outline_close(struct outline *outline, struct node *node)
{
	struct node *parent = node->parent;
	size_t at = open_position(spot_above(node));
	memmove(parent->open.items + at, parent->open.items + at + 1,
	        (--parent->open.count - at) * sizeof(struct node *));
	change_height(parent, node->height, 0);
	map_put(&outline->states, state_key(node->item), ROW_CLOSED);
	node_destroy(node);
}

void outline_select(struct outline *outline, struct spot spot)
{
	if (spot_is_more(spot))
		outline_show_all(outline, spot.node);
	outline->cursor = spot_row(spot);
}

void outline_follow(struct outline *outline, const trail *ids)
{
	struct node *node = outline->top;
	for (size_t step = 0; node && step < ids->count; step++) {
		struct spot spot = {.node = node};
		while (spot.index < node->ids.count && node->ids.items[spot.index] != ids->items[step])
			spot.index++;
		if (spot.index == node->ids.count)
			return;
		outline_select(outline, spot);
		node = step + 1 < ids->count ? outline_open(outline, spot) : NULL;
	}
}

static bool land_from(struct outline *outline, int64_t row, int step)
{
	for (; row >= 0 && row < (int64_t)outline_height(outline); row += step) {
		if (!outline_row(outline, outline_spot(outline, row)).is_heading) {
			outline->cursor = row;
			return true;
		}
	}
	return false;
}

void outline_move(struct outline *outline, int64_t rows)
{
	int64_t last = (int64_t)outline_height(outline) - 1, goal = (int64_t)outline->cursor + rows;
	int step = rows < 0 ? -1 : 1;
	goal = goal < 0 ? 0 : goal > last ? last : goal;
	if (!land_from(outline, goal, step))
		land_from(outline, goal, -step);
}

void outline_mark(struct outline *outline)
{
	outline->is_tentative = true;
	outline->marked_cursor = outline->cursor;
}

void outline_undo(struct outline *outline)
{
	while (outline->changes.count) {
		struct change change = vector_pop(&outline->changes);
		if (change.was_closed)
			outline_close(outline, change.node);
		else
			set_shown(outline, change.node, change.shown);
	}
	outline->cursor = outline->marked_cursor;
}

void outline_keep(struct outline *outline)
{
	outline->is_tentative = false;
	outline->changes.count = 0;
}
