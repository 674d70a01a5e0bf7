// What keys do. One table gives the bindings, the help and the key bar.
#pragma once

#include "ui/browser/state.h"

typedef void action_function(struct browser *browser, int argument);

struct action {
	const char *keys; // their names, with blanks between; the key bar shows the first
	const char *help; // NULL if it shares a line of the help with the action before
	action_function *run;
	int argument;
	/** Its word in the key bar; NULL where it would do nothing. */
	const char *(*hint)(const struct browser *browser, const struct row *row);
	unsigned rank; // the key bar drops the highest first
};

/** Ends with one that has no keys. */
extern const struct action actions[];

void actions_press(struct browser *browser, struct key key);

// navigate.c
action_function move_by_rows, move_by_half_pages, enter_row, leave_row, open_biggest, zoom, list_objects, show_why,
	show_owned, show_referrers, step_to_peer, sort_by_next, reverse_order;

/** What Enter would do. */
enum entrance { ENTER_NOTHING, ENTER_MORE, ENTER_OPEN, ENTER_INSIDE, ENTER_LINK, ENTER_OBJECTS, ENTER_OBJECT };
enum entrance entrance_of_selection(const struct browser *browser);

// prompts.c
action_function ask_search, search_again, ask_filter, ask_address;

void prompt_open(struct browser *browser, struct prompt prompt);
void prompt_press(struct browser *browser, struct key key);

// questions.c
action_function ask_about_row, ask_text_in_heap, ask_query, show_trend;

/** The arguments of ask_about_row(). */
enum { ASK_VALUES, ASK_HOLDERS, ASK_CONTENTS };

// export.c
action_function ask_export;

// details.c
action_function show_details;

/** The lines under the list, about the selected row. The caller frees them. */
void details_of_selection(struct page *page, struct text ret[DETAIL_LINES]);
