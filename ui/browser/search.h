// Finding plain text in an outline. Case counts only if the text has a capital.
#pragma once

#include "ui/browser/outline.h"

/** Every row matches NULL. */
bool row_matches(const struct row *row, const char *text);

/** Whether the item matches, or anything below it short of lists of objects. */
bool search_below(const struct outline *outline, struct item item, const char *text);

enum direction { BACKWARD = -1, FROM_HERE, FORWARD };

/** Moves the cursor to the next match, around the end if need be, and opens what hides it. */
bool search_outline(struct outline *outline, const char *text, enum direction direction);
