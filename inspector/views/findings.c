// What to look at first, in plain sentences, each with the command to run next. A row's item is its branch of the
// tree, or 0.
#include "views/findings/finder.h"

static const struct column columns[] = {
	{"kind"}, {"bytes", COLUMN_BYTES, COLUMN_RANKS}, {"subject"}, {"explanation"}, {"next"}, {0},
};

void finder_add(struct finder *finder, struct finding finding)
{
	struct next_step next = finding.next;
	AUTO_TEXT options = {0};
	if (next.view)
		text_format(&options, "--view %s%s", next.view->name, next.option ? " " : "");
	if (next.option)
		text_format(&options, "%s %s", next.option, shell_quote(finder->pool, next.argument));
	table_add(finder->table, finding.branch ? finding.branch - finder->tree->branches.items : 0,
	          TEXT(finding.kind), number_if(finding.bytes, finding.bytes),
	          TEXT(pool_intern(finder->pool, finding.subject)), TEXT(finding.explanation),
	          TEXT(command_with(&finder->query->command, next.view, text_string(&options), finder->pool)));
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	struct finder finder = {
		query, analysis, table, &table->pool, analysis_tree(analysis), *analysis_totals(analysis)};
	table->if_empty = "Nothing stands out.";
	if (query->baseline)
		TRY(find_growth(&finder));
	if (!table->row_count) // what grew matters more than what is merely large
		find_piles(&finder);
	TRY(find_leaks(&finder));
	find_free_memory(&finder);
	find_mappings(&finder);
	TRY(find_other_memory(&finder));
	advise_on_problems(&finder);
	advise_on_types(&finder);
	return advise_on_debug_information(&finder);
}

const struct view findings_view = {"findings", "what should I look at first?", VIEW_READS_BASELINE, columns,
                                   answer};
