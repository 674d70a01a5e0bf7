#include "ui/messages.h"

#include "base/text.h"
#include "ui/escape.h"

#include <stdio.h>

void say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = string_vformat(format, arguments);
	va_end(arguments);
	AUTO_TEXT escaped = {0};
	escape_text(&escaped, message, locale_is_utf8());
	fprintf(stderr, "heapinspect: %s\n", text_string(&escaped));
}

static void show_phase(void *listener, const char *phase)
{
	fprintf(stderr, "\r\033[K%s%s", phase ? phase : "", phase ? "..." : "");
}

void messages_show_progress(struct journal *journal)
{
	if (isatty(STDERR_FILENO) && getenv("TERM") && !equal(getenv("TERM"), "dumb"))
		journal->on_phase = show_phase;
}

void messages_show_warnings(const struct journal *journal, const char *prefix)
{
	vector_each(warning, &journal->warnings)
		say("warning: %s%s", prefix, *warning);
}

void messages_show_timings(const struct journal *journal, const char *prefix)
{
	AUTO_MAP shown = {0};
	vector_each(timing, &journal->timings) {
		if (!map_claim(&shown, hash_string(timing->phase)))
			continue;
		double seconds = 0; // a phase may be interrupted, or come again
		vector_each(part, &journal->timings)
			seconds += equal(part->phase, timing->phase) ? part->seconds : 0;
		fprintf(stderr, "%8.3f s  %s%s\n", seconds, prefix, timing->phase);
	}
}
