// Finding plain text in an outline.
#pragma once

#include "ui/browser/match.h"

enum direction { BACKWARD = -1, FROM_HERE, FORWARD };

/** Moves the cursor to the next match, around the end if need be, and opens what hides it. */
bool search_outline(struct outline *outline, const char *text, enum direction direction);
