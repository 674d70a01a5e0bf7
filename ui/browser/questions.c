// The keys that ask a new question: about the selected row's objects, for a text in the heap, or in SQL.
#include "sql/sql.h"
#include "ui/browser/actions.h"
#include "ui/browser/kinds.h"

static void push_answer(struct browser *browser, struct report question, const char *title)
{
	browser_push(browser, page_of_answer(&browser->source, question, title));
}

/**
 * Narrows the query to the row's group, else to the type of its object or to its variable. False if it has neither.
 */
static bool choose_subject(const struct browser *browser, struct query *query)
{
	const struct page *page = browser_page(browser);
	struct analysis *analysis = browser->source.analysis;
	struct row row = browser_selection(browser);
	query_narrow_to(&browser->source, row.objects, true, query);
	uint32_t place = page->topic == TOPIC_OBJECT ? page->place : row.place;
	if (query_has_filter(query) && page->topic != TOPIC_OBJECT)
		return true;
	const struct root *root = place ? graph_root(analysis->graph, analysis->ownership->nodes[place]) : NULL;
	query->root = root ? root->name : NULL;
	query->type = place && !root ? class_at(&analysis->classes, place)->name : NULL;
	return place;
}

void ask_about_row(struct browser *browser, int question)
{
	static const struct {
		const struct view *view;
		const char *title;
	} questions[] = {
		[ASK_VALUES] = {&values_view, "The values in"},
		[ASK_HOLDERS] = {&holders_view, "What holds"},
		[ASK_CONTENTS] = {&contents_view, "The contents of"},
	};
	struct report report = {.query = browser->source.query, .view = questions[question].view};
	if (!choose_subject(browser, &report.query)) {
		browser_say(browser, "This row has no object.");
		return;
	}
	const char *type = report.query.type, *root = report.query.root;
	push_answer(browser, report,
	            pool_format(&browser->source.scratch, "%s %s%s%s", questions[question].title, type ?: "",
	                        type && root ? " under " : "", root ?: ""));
}

void show_trend(struct browser *browser, int unused)
{
	push_answer(browser, (struct report){.query = browser->source.query, .view = &trend_view}, "What grows");
}

static void find_text(struct browser *browser)
{
	struct report report = {.query = browser->source.query, .view = &objects_view, .sort = "retained_bytes"};
	report.query.containing = browser->prompt.answer.items;
	if (browser->prompt.answer.count)
		push_answer(
			browser, report,
			pool_format(&browser->source.scratch, "Objects that hold '%s'", report.query.containing));
}

void ask_text_in_heap(struct browser *browser, int unused)
{
	if (browser->source.query.hides_values)
		browser_say(browser, "A search of the heap would tell what it holds, which --no-values forbids.");
	else
		prompt_open(browser, (struct prompt){.label = "Find in the heap: ", .on_accept = find_text});
}

static void show_tables(struct browser *browser, const char *complaint)
{
	struct document *document = &browser->document;
	document->title = "The tables of SQL";
	if (complaint) {
		document_add(document, "error", complaint);
		document_add(document, "", "");
	}
	sql_name_vector names = {0};
	sql_list_names(browser->source.query.baseline, &browser->source.scratch, &names);
	vector_each(name, &names)
		document_add(document, name->name, name->columns);
	vector_free(&names);
}

static void run_query(struct browser *browser)
{
	text_truncate(&browser->last_query, 0);
	text_add(&browser->last_query, text_string(&browser->prompt.answer));
	struct report report = {.query = browser->source.query, .view = &sql_view};
	report.query.sql = text_string(&browser->last_query);
	struct error *error = sql_check(&report.query, report.query.baseline);
	if (!error) {
		push_answer(browser, report, report.query.sql);
		return;
	}
	show_tables(browser, browser->last_query.count ? error_message(error) : NULL);
	error_destroy(error);
}

static void add_query_hint(struct text *ret)
{
	text_add(ret, "^U clears; an empty query lists the tables");
}

// The last query is there to be corrected.
void ask_query(struct browser *browser, int unused)
{
	prompt_open(browser, (struct prompt){.label = "SQL: ", .on_accept = run_query, .add_hint = add_query_hint});
	text_add(&browser->prompt.answer, text_string(&browser->last_query));
}
