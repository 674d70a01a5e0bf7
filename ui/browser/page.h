// One screenful of the browser: a list, or a sheet of prepared lines such as the summary.
#pragma once

#include "ui/browser/outline.h"
#include "ui/browser/source.h"
#include "ui/browser/topics.h"
#include "ui/formats.h"

struct sheet_line {
	struct row row;
	unsigned depth;                    // it is the child of the last line of less depth
	const char *details[DETAIL_LINES]; // if not those of its object
};

/** The objects that [ and ] go through. */
struct peers {
	struct item group;
	struct page *list;   // of the group; made on first use
	size_t index, count; // the count is 0 while it is not known
};

struct page {
	enum topic_id topic;
	struct source *source;
	struct page *below; // the way back
	const char *title;
	struct outline outline;

	const struct table *table; // NULL for a sheet and for objects
	struct query query;        // with the topic's view, it prints about the same
	struct report question;    // of an answer; else zeroed
	uint64_t whole;            // a full bar

	VECTOR(struct sheet_line) lines;
	struct table own_tables[2];
	uint32_t place; // that it is about, or 0
	struct peers peers;
	struct pool pool;
};

// Each of these gives NULL if it was stopped, and else a page that the caller owns.

// list_page.c
/** Of any tab but the summary. */
struct page *page_of_topic(struct source *source, enum topic_id topic);
/** With that row of `parent` as its top. */
struct page *page_zoomed(struct page *parent, struct item item, const char *title);
struct page *page_of_objects(struct source *source, struct item group);
struct page *page_of_owned(struct source *source, uint32_t place);
struct page *page_of_referrers(struct source *source, uint32_t place);

/** object_page.c */
struct page *page_of_object(struct source *source, uint32_t place);
/** answer_page.c: the rows of any view. The question's strings are copied. */
struct page *page_of_answer(struct source *source, struct report question, const char *title);
/** summary_page.c: it lists more if the screen is tall. */
struct page *page_of_summary(struct source *source, int screen_height);

/** Returns the page below. */
struct page *page_destroy(struct page *page);

/** The heading of the figure; its title is NULL if the page has no such column. */
struct heading page_heading(const struct page *page, enum figure figure);
/** The table that the row was made from. */
const struct table *page_table(const struct page *page, enum topic_id topic);

/** False if the page is empty. */
bool page_selection(const struct page *page, struct spot *spot, struct row *row);

/** The view and the filters that come closest to the page. */
struct report page_report(const struct page *page);
/** The options that print the page's view: "--view objects --type 'char[]'". In the scratch pool. */
const char *page_options(const struct page *page);

/**
 * Narrows a query as far as --type and --root can describe a group. A branch gives its type only if that is wanted.
 */
void query_narrow_to(const struct source *source, struct item group, bool wants_type, struct query *query);

// For the makers of pages.

struct page *page_new(struct source *source, enum topic_id topic);
/** Makes the page about that object or root, and returns its name: "struct job at 0x55d0c8a012c0". */
const char *page_set_place(struct page *page, uint32_t place);
/** Lists the first rows. If that is stopped, it destroys the page. */
struct page *page_start(struct page *page, struct item top);
