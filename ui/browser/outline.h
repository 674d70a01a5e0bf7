// A tree of rows of which some are open, and a cursor. It knows nothing of heaps or of screens.
//
// Only open rows have a node, which holds the ids of their children and the number of rows that show below it. So
// finding a row costs the open nodes, however many rows there are. Whatever is stopped leaves the outline as it
// was.
#pragma once

#include "ui/browser/order.h"

struct node {
	struct node *parent;
	size_t index; // among its parent's ids
	struct item item;
	unsigned depth;       // of its children; 0 at the top
	bool is_inside_match; // it or an ancestor passes the filter, so all its children do

	u32_vector ids;            // sorted and filtered
	size_t shown;              // if not all, one `more` row stands for the rest
	struct cell rest[FIGURES]; // that row's sums
	size_t height;
	VECTOR(struct node *) open; // by index
};

/** Where a row is. */
struct spot {
	struct node *node;
	size_t index;
};

/** What outline_undo() takes back: a node was opened, or showed fewer rows. */
struct change {
	struct node *node;
	size_t shown;
	bool was_closed;
};

/** The ids of a row's ancestors and its own, from the top. */
typedef u32_vector trail;

struct outline {
	struct page *page;
	struct progress *progress;
	struct node *top;
	struct order order;
	char *filter;      // NULL if there is none
	struct map states; // by item: what the user has opened, which outlasts sorting and filtering
	size_t cursor, scroll;

	bool is_tentative;
	size_t marked_cursor;
	VECTOR(struct change) changes;
};

/** Lists the children of `top`, in an outline that has its page, progress and order. False if it was stopped. */
bool outline_start(struct outline *outline, struct item top);
void outline_free(struct outline *outline);

/** Sorts and filters anew. The cursor stays on its row, if that is left. The filter may be NULL or "". */
void outline_arrange(struct outline *outline, struct order order, const char *filter);

static inline size_t outline_height(const struct outline *outline)
{
	return outline->top->height;
}

/** The row must be below the height. */
struct spot outline_spot(const struct outline *outline, size_t row);
size_t spot_row(struct spot spot);
struct row outline_row(const struct outline *outline, struct spot spot);

static inline bool spot_is_more(struct spot spot)
{
	return spot.index >= spot.node->shown;
}

static inline struct item spot_item(struct spot spot)
{
	return (struct item){.kind = spot.node->item.kind->child, .id = spot.node->ids.items[spot.index]};
}

static inline struct spot spot_above(const struct node *node)
{
	return (struct spot){.node = node->parent, .index = node->index};
}

/** The row's node if it is open; else NULL. */
struct node *spot_node(struct spot spot);

/** The row's node; NULL if it was stopped. */
struct node *outline_open(struct outline *outline, struct spot spot);
void outline_close(struct outline *outline, struct node *node);
void outline_show_all(struct outline *outline, struct node *node);

/** Puts the cursor on the row, even if `more` stood for it. */
void outline_select(struct outline *outline, struct spot spot);
/** Opens the trail as far as it exists, and puts the cursor at its end. */
void outline_follow(struct outline *outline, const trail *ids);
/** Moves the cursor by so many rows, and on past any heading. */
void outline_move(struct outline *outline, int64_t rows);

/** Until outline_keep(), outline_undo() can take back all opening and moving. Nothing may be closed meanwhile. */
void outline_mark(struct outline *outline);
void outline_undo(struct outline *outline);
void outline_keep(struct outline *outline);
