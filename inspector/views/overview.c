#include "views/overview.h"

#include "base/text.h"
#include "views/view.h"

enum { SHARES_NAMED = 3 };

const char *overview_heap_names(const struct heaps *heaps, const char *separator, struct pool *pool)
{
	AUTO_TEXT names = {0};
	vector_each(heap, &heaps->list)
		if ((*heap)->spaces.count && (*heap)->arenas.count)
			text_format(&names, "%s%s", names.count ? separator : "", (*heap)->walker->name);
	return pool_intern(pool, text_string(&names));
}

const char *overview_program_name(const struct analysis *analysis)
{
	const struct module *executable = analysis->program->executable;
	return executable && *executable->path ? executable->name : analysis->snapshot->command;
}

static const char *describe_resident(const struct heaps *heaps, struct overview *overview)
{
	const struct residency *residency = &heaps->snapshot->residency;
	AUTO_TEXT text = {0};
	text_format(&text, "Resident: %s", human_size(overview->totals.resident).text);
	if (!residency->known)
		text_add(&text, ", estimated from the core's pages that are not all zero");
	if (residency->peak_bytes > overview->totals.resident + overview->totals.resident / 10)
		text_format(&text, ", at its peak %s", human_size(residency->peak_bytes).text);
	if (residency->swapped_bytes)
		text_format(&text, ", and %s in swap", human_size(residency->swapped_bytes).text);
	vector_each(remarks, &heaps->notes.heap_remarks)
		text_format(&text, "; %s has %s", remarks->heap->walker->name, remarks->size);
	return pool_intern(&overview->pool, text.items);
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->category, b->category);
}

static void add_share(struct overview *overview, const char *category, uint64_t bytes)
{
	vector_each(share, &overview->shares) {
		if (equal(share->category, category)) {
			share->bytes += bytes;
			return;
		}
	}
	const struct totals *totals = &overview->totals;
	const char *remark =
		!equal(category, "heap-used")
			? ""
			: pool_format(&overview->pool, "%s object%s, %u%% typed", human_count(totals->objects).text,
	                              plural(totals->objects), percent_of(totals->typed_bytes, totals->heap_bytes));
	vector_push(&overview->shares, (struct share){.category = category, .bytes = bytes, .remark = remark});
}

// The used heap is always among those that are named.
static void keep_largest_shares(struct overview *overview)
{
	vector_sort(&overview->shares, compare_shares);
	struct share rest = {.category = "all the rest", .bytes = 0, .remark = ""};
	size_t kept = 0, others = 0;
	vector_each(share, &overview->shares) {
		if (*share->remark || (share->bytes && ++others < SHARES_NAMED))
			overview->shares.items[kept++] = *share;
		else
			rest.bytes += share->bytes;
	}
	overview->shares.count = kept;
	if (rest.bytes)
		vector_push(&overview->shares, rest);
}

struct error *overview_make(struct analysis *analysis, struct overview *ret)
{
	const struct snapshot *snapshot = analysis->snapshot;
	AUTO(table_free) struct table memory = {0};
	TRY(analysis_complete(analysis));
	TRY(view_answer(&memory_view, &(struct query){.analysis = analysis}, &memory));
	ret->totals = *analysis_totals(analysis);
	const char *heaps = overview_heap_names(analysis->heaps, " + ", &ret->pool);
	ret->title = pool_format(&ret->pool, "%s, pid %d, %zu thread%s, %s heap%s", overview_program_name(analysis),
	                         snapshot->pid, snapshot->threads.count, plural(snapshot->threads.count),
	                         *heaps ? heaps : "no known",
	                         snapshot->approximation.is_approximate ? " (approximate)" : "");
	ret->resident = describe_resident(analysis->heaps, ret);
	for (size_t row = 0; row < memory.row_count; row++)
		add_share(ret, table_cell(&memory, row, "category").text,
		          table_cell(&memory, row, "resident_bytes").number);
	keep_largest_shares(ret);
	return NULL;
}

void overview_free(struct overview *overview)
{
	vector_free(&overview->shares);
	pool_free(&overview->pool);
}
