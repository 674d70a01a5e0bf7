// The parts of the text format that are sentences, not tables.
#pragma once

#include "ui/formats.h"

/** The width is fixed, so that one input gives the same bytes everywhere. */
enum { SCREEN_WIDTH = 80 };

/** The first screen. */
struct error *write_text_summary(const struct report *report, FILE *out);
/** The rows of `findings`, each with its command. */
void write_text_findings(const struct table *findings, FILE *out);
