// What the browser lists. A row is computed when it is needed, from its kind and one number.
#pragma once

#include "base/text.h"
#include "views/table.h"

struct page;
struct kind;

struct item {
	const struct kind *kind;
	uint32_t id;
};

/** What a page is about. */
enum topic_id {
	NO_TOPIC,
	TOPIC_SUMMARY,
	TOPIC_TYPES,
	TOPIC_ROOTS,
	TOPIC_LEAKS,
	TOPIC_MEMORY,
	TOPIC_THREADS,
	TOPIC_WASTE,
	TOPIC_PROBLEMS,
	TOPIC_SITES, // these three share the tabs of others
	TOPIC_MODULES,
	TOPIC_HEAPS,
	TOPIC_OBJECTS, // the rest are opened from a row
	TOPIC_OWNED,
	TOPIC_REFERRERS,
	TOPIC_OBJECT,
	TOPIC_ANSWER,
	TOPIC_COUNT
};

/** The columns of a list, from left to right. Where rows are objects, the first four mean what they say. */
enum figure { FIGURE_RETAINED, FIGURE_GROWTH, FIGURE_SHALLOW, FIGURE_COUNT, FIGURE_OTHER, FIGURES };

enum shape { SHAPE_ENTRY, SHAPE_TITLE, SHAPE_SHARE, SHAPE_SENTENCE, SHAPE_STEP, SHAPE_FIELD };

enum tone { TONE_PLAIN, TONE_UNTYPED, TONE_ALARM, TONE_WARNING };

/** A row of a topic's table. */
struct link {
	enum topic_id topic;
	uint32_t row;
};

/** Its strings are not escaped yet, and last until the next key. Any may be NULL. */
struct row {
	enum shape shape;
	enum tone tone;
	struct cell figures[FIGURES];
	const char *name, *note, *value;
	uint64_t address; // stands for the name, if there is none
	bool is_heading;  // the cursor passes over it
	bool is_path;     // the end of its name matters most
	bool is_inferred;
	bool has_children;

	uint32_t place;      // its object, or its largest; 0 if there is none
	struct item objects; // lists its objects, if it stands for a group
	struct link origin;  // what it was made from
	struct link link;    // where Enter goes
};

enum { DETAIL_LINES = 2 };

struct kind {
	/** Fills in a row that begins empty. */
	void (*get)(struct page *page, uint32_t id, struct row *ret);
	/** Says more about the selected row. */
	void (*explain)(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES]);
	/** Appends the ids of the children, which are all of one kind. */
	void (*list)(struct page *page, uint32_t id, u32_vector *ret);
	const struct kind *child;
	const char *plural; // NULL if such rows are not ranked: they keep their order, and none is hidden
	bool is_object;     // listing such rows takes a pass over the heap
	/** One figure of the row, for kinds that come in millions; may be NULL. */
	uint64_t (*figure)(const struct page *page, uint32_t id, enum figure figure);
};

static inline struct row row_empty(void)
{
	return (struct row){.figures = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE}};
}

static inline struct row row_of(struct page *page, struct item item)
{
	struct row row = row_empty();
	item.kind->get(page, item.id, &row);
	return row;
}

/** 0 if it is not known. */
static inline uint64_t row_figure(const struct row *row, enum figure figure)
{
	return row->figures[figure].number == UNKNOWN_NUMBER ? 0 : row->figures[figure].number;
}

static inline uint64_t item_figure(struct page *page, struct item item, enum figure figure)
{
	if (item.kind->figure)
		return item.kind->figure(page, item.id, figure);
	struct row row = row_of(page, item);
	return row_figure(&row, figure);
}
