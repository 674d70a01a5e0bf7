// What to look at first, in plain sentences, each with the command to run next. finding_at() gives a row as data.
#include "views/findings/finder.h"

static const struct column columns[] = {
	{"kind"}, {"bytes", COLUMN_BYTES, COLUMN_RANKS}, {"subject"}, {"explanation"}, {"next"}, {0},
};

static const char *spell_command(const struct finder *finder, struct next_step next)
{
	AUTO_TEXT options = {0};
	if (next.view)
		text_format(&options, "--view %s%s", next.view->name, next.option ? " " : "");
	if (next.option)
		text_add(&options, next.option);
	if (next.argument)
		text_format(&options, " %s", shell_quote(finder->pool, next.argument));
	return command_with(&finder->query->command, next.view, text_string(&options), finder->pool);
}

static struct error *find_all(struct finder *finder)
{
	if (finder->query->baseline)
		TRY(find_growth(finder));
	if (!finder->findings.count) // what grew matters more than what is merely large
		find_piles(finder);
	find_leaks(finder);
	find_free_memory(finder);
	find_mappings(finder);
	find_other_memory(finder);
	find_unread_runtimes(finder);
	advise_on_problems(finder);
	advise_on_types(finder);
	advise_on_debug_information(finder);
	advise_on_recording(finder);
	return NULL;
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct finder finder = {.query = query,
	                        .analysis = query->analysis,
	                        .structures = analysis_structures(query->analysis),
	                        .pool = &table->pool,
	                        .totals = *analysis_totals(query->analysis)};
	finder.pinned = find_pinned(finder.structures);
	table->if_empty = "Nothing stands out.";
	struct error *error = find_all(&finder);
	vector_each(finding, &finder.findings)
		table_add(table, finding - finder.findings.items, TEXT(finding->kind),
		          number_if(finding->bytes, finding->bytes), TEXT(finding->subject),
		          TEXT(finding->explanation), TEXT(spell_command(&finder, finding->next)));
	free(finder.pinned.places);
	table->source = pool_adopt(&table->pool, &finder.findings);
	return error;
}

const struct view findings_view = {.name = "findings",
                                   .question = "what should I look at first?",
                                   .flags = VIEW_READS_BASELINE,
                                   .columns = columns,
                                   .answer = answer};
