// What is corrupt or missing. A row's item is the object concerned, or NO_OBJECT.
#include "base/text.h"
#include "views/view.h"

#include <inttypes.h>

static const struct column columns[] = {{"kind"}, {"address", COLUMN_ADDRESS}, {"detail"}, {0}};

static bool is_text(uint64_t word, unsigned size)
{
	for (; size; size--, word >>= 8)
		if ((word & 0xff) < ' ' || (word & 0xff) > '~')
			return false;
	return true;
}

// What was written over a header or a link often tells who wrote it.
static const char *detail_with_value(const struct snapshot *snapshot, const struct problem *problem,
                                     struct pool *pool)
{
	uint64_t word = 0;
	if ((problem->kind != PROBLEM_DAMAGED_HEADER && problem->kind != PROBLEM_BROKEN_LIST) ||
	    !snapshot_read(snapshot, problem->address, &word, snapshot->word_size))
		return problem->detail;
	if (is_text(word, snapshot->word_size))
		return pool_format(pool, "%s; the word there reads \"%.*s\"", problem->detail,
		                   (int)snapshot->word_size, (const char *)&word);
	return pool_format(pool, "%s; the word there is 0x%" PRIx64, problem->detail, word);
}

static struct error *answer(const struct query *query, struct table *table)
{
	const struct analysis *analysis = query->analysis;
	vector_each(problem, &analysis->journal->problems) {
		const char *detail = query->hides_values
		                             ? problem->detail
		                             : detail_with_value(analysis->snapshot, problem, &table->pool);
		table_add(table, heaps_object_at(analysis->heaps, problem->address),
		          TEXT(problem_kind_name(problem->kind)), number_if(problem->address, problem->address),
		          TEXT(detail));
	}
	table->omitted = analysis->journal->problem_count - analysis->journal->problems.count;
	table->if_empty = analysis->journal->is_approximate ? "Damage cannot be told in an approximate snapshot."
	                                                    : "No problem was found.";
	return NULL;
}

const struct view problems_view = {.name = "problems",
                                   .question = "what is corrupt or missing?",
                                   .flags = 0,
                                   .columns = columns,
                                   .answer = answer};
