// Whether a row has a plain text. Case counts only if the text has a capital.
#pragma once

#include "ui/browser/outline.h"

/** Every row matches NULL. */
bool row_matches(const struct row *row, const char *text);

/** Whether anything below the item matches, short of lists of objects. */
bool holds_match(const struct outline *outline, struct item item, const char *text);
/** The same, or the item itself. */
bool is_or_holds_match(const struct outline *outline, struct item item, const char *text);
