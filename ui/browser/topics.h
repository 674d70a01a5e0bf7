// The tabs and the other pages: which view each shows, and in which columns.
#pragma once

#include "ui/browser/row.h"
#include "views/view.h"

enum { TAB_COUNT = TOPIC_PROBLEMS };

struct heading {
	const char *title;  // NULL if the topic has no such figure
	const char *column; // of its view
	enum column_kind kind;
};

struct topic {
	const char *name; // of its tab, if it is the first there
	const char *title;
	const struct view *view;
	const char *name_title, *name_column, *note_column;
	struct heading figures[FIGURES]; // but for growth, which a baseline adds
	const char *share_title;         // if the first figure is also shown as a percentage
	enum topic_id other;             // of the same tab
	const char *other_hint;          // for the key bar
	const char *advice;              // if it is empty
	bool has_objects;
};

extern const struct topic topics[TOPIC_COUNT];

/** The first topic of the tab that shows this one. */
static inline enum topic_id topic_tab(enum topic_id id)
{
	return id > TOPIC_PROBLEMS ? topics[id].other : id;
}
