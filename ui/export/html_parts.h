// The pieces of the HTML page. All that comes from the target goes through these, as the text of an element.
#pragma once

#include "views/view.h"

/** The limits for a name and for a sentence. */
enum { NAME_BYTES = 400, SENTENCE_BYTES = 2000 };

/** Appends valid UTF-8 as the text of an element, cut between characters once it has taken `limit` bytes. */
void html_add_printable(struct text *page, const char *text, size_t limit);

/** Any text, or NULL, between two pieces of markup. */
void html_add_element(struct text *page, const char *before, const char *text, size_t limit, const char *after);

/** Says that so many more of `what` are left out, unless that is none. */
void html_add_omitted(struct text *page, size_t count, const char *what);

/** As many rows as fit in about `limit` bytes. `attributes` is markup, such as "id=types". */
void html_add_table(struct text *page, const char *attributes, const struct table *table, size_t limit);

/** html_chart.c: the first rows of the view `trend` as lines over time. */
void html_add_chart(struct text *page, const struct history *history, const struct table *trend);
