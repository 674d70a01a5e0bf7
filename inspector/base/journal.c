#include "base/journal.h"

#include <time.h>

enum { MAX_PROBLEMS = 1000, MAX_WARNINGS = 100 };

void journal_warn(struct journal *journal, const char *format, ...)
{
	if (journal->warnings.count >= MAX_WARNINGS)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = string_vformat(format, arguments);
	va_end(arguments);
	const char *warning = pool_intern(&journal->strings, text);
	vector_each(earlier, &journal->warnings)
		if (*earlier == warning)
			return;
	vector_push(&journal->warnings, warning);
}

void journal_problem(struct journal *journal, const char *kind, uint64_t address, const char *format, ...)
{
	if (journal->problem_count++ >= MAX_PROBLEMS)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *detail = string_vformat(format, arguments);
	va_end(arguments);
	vector_push(&journal->problems, (struct problem){kind, address, pool_intern(&journal->strings, detail)});
}

void journal_phase(struct journal *journal, const char *phase)
{
	double now = seconds_now();
	if (journal->phase)
		vector_push(&journal->timings, (struct timing){journal->phase, now - journal->phase_start});
	journal->phase = phase;
	journal->phase_start = now;
	if (journal->on_phase)
		journal->on_phase(journal->listener, phase);
}

void journal_free(struct journal *journal)
{
	vector_free(&journal->warnings);
	vector_free(&journal->problems);
	vector_free(&journal->timings);
	pool_free(&journal->strings);
}

double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
