// All that the browser remembers between keys, and the ways to move between its pages.
#pragma once

#include "ui/browser/page.h"
#include "ui/browser/terminal.h"
#include "ui/session.h"

struct browser;

/** A question on the last line. */
struct prompt {
	const char *label; // NULL while none is asked
	struct text answer;
	bool takes_one_key;
	void (*on_change)(struct browser *browser); // may be NULL, as may on_cancel
	void (*on_accept)(struct browser *browser);
	void (*on_cancel)(struct browser *browser);
	void (*add_hint)(struct text *ret); // what shows after the answer, as far as there is room; may be NULL
};

/** A paragraph of the help, or of a row's details. The label is the browser's own text. */
struct paragraph {
	const char *label, *text;
};

/** Text that covers the page until it is closed. */
struct document {
	const char *title; // NULL while there is none
	VECTOR(struct paragraph) paragraphs;
	int64_t scroll;
	struct pool pool;
};

struct browser {
	const struct options *options;
	const struct session *session;
	struct progress progress;
	struct source source;
	struct short_text taken_at; // when the snapshot was; "" if that is not known

	struct page *pages[TOPIC_COUNT];    // by topic of a tab: the page on top, or NULL before the first visit
	enum topic_id faces[TAB_COUNT + 1]; // by tab: the topic that it showed last, or NO_TOPIC
	enum topic_id topic, came_from;     // the latter if a link led here
	struct page *preview;               // of the selected row's object, on a wide screen
	int screen_height, list_height;

	struct prompt prompt;
	struct document document;
	struct text message; // in place of the key bar, until the next key
	struct text search, export_path, last_query;

	bool is_done, wants_redraw, wants_suspension;
};

static inline struct page *browser_page(const struct browser *browser)
{
	return browser->pages[browser->topic];
}

/** An empty row if there is none. */
struct row browser_selection(const struct browser *browser);

void browser_say(struct browser *browser, const char *format, ...) PRINTF(2, 3);
/** Says the error and destroys it. False if there is none. */
bool browser_complain(struct browser *browser, struct error *error);

/** False if it was stopped. */
bool browser_show_topic(struct browser *browser, enum topic_id topic);
void browser_follow(struct browser *browser, struct link link);
/** Takes the page over; NULL is ignored. */
void browser_push(struct browser *browser, struct page *page);
bool browser_can_go_back(const struct browser *browser);
void browser_go_back(struct browser *browser);

void document_add(struct document *document, const char *label, const char *text);
void document_close(struct document *document);

void browser_free(struct browser *browser);
