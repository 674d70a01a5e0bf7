#include "base/journal.h"

#include <time.h>

enum { MAX_PROBLEMS = 1000, MAX_WARNINGS = 100 };

static void add_warning(struct journal *journal, const char *text)
{
	if (journal->warnings.count >= MAX_WARNINGS)
		return;
	const char *warning = pool_intern(&journal->strings, text);
	vector_each(earlier, &journal->warnings)
		if (*earlier == warning)
			return;
	vector_push(&journal->warnings, warning);
}

void journal_warn(struct journal *journal, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = string_vformat(format, arguments);
	va_end(arguments);
	add_warning(journal, text);
}

void journal_blind_spot(struct journal *journal, enum blind_spot kind, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = string_vformat(format, arguments);
	va_end(arguments);
	add_warning(journal, text);
	if (kind > journal->blind_spot) {
		journal->blind_spot = kind;
		journal->blind_spot_cause = pool_intern(&journal->strings, text);
	}
}

void journal_problem(struct journal *journal, enum problem_kind kind, uint64_t address, const char *format, ...)
{
	if (journal->is_approximate && kind != PROBLEM_MISSING_MEMORY && kind != PROBLEM_MISSING_FILE)
		return;
	if (journal->problem_count++ >= MAX_PROBLEMS)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *detail = string_vformat(format, arguments);
	va_end(arguments);
	vector_push(&journal->problems, (struct problem){.kind = kind,
	                                                 .address = address,
	                                                 .detail = pool_intern(&journal->strings, detail)});
}

const char *problem_kind_name(enum problem_kind kind)
{
	static const char *const names[] = {
		[PROBLEM_DAMAGED_HEADER] = "damaged-header", [PROBLEM_BROKEN_LIST] = "broken-list",
		[PROBLEM_DOUBLE_FREE] = "double-free",       [PROBLEM_WRONG_TOTAL] = "wrong-total",
		[PROBLEM_DAMAGED_RECORD] = "damaged-record", [PROBLEM_MISPLACED_BLOCK] = "misplaced-block",
		[PROBLEM_MALLOC_ABORT] = "malloc-abort",     [PROBLEM_DANGLING_POINTER] = "dangling-pointer",
		[PROBLEM_MISSING_MEMORY] = "missing-memory", [PROBLEM_MISSING_FILE] = "missing-file",
	};
	return names[kind];
}

void journal_phase(struct journal *journal, const char *phase)
{
	double now = seconds_now();
	if (journal->phase)
		vector_push(&journal->timings,
		            (struct timing){.phase = journal->phase, .seconds = now - journal->phase_start});
	journal->phase = phase;
	journal->phase_start = now;
	if (journal->on_phase)
		journal->on_phase(journal->listener, phase);
}

void journal_pause(struct journal *journal, double seconds)
{
	vector_push(&journal->timings, (struct timing){.phase = "the target's pause", .seconds = seconds});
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
