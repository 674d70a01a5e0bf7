// Questions on the last line: a search, a filter and an address.
#include "ui/browser/actions.h"
#include "ui/browser/search.h"

enum { LONGEST_ANSWER = 1024 };

void prompt_open(struct browser *browser, struct prompt prompt)
{
	text_free(&browser->prompt.answer);
	browser->prompt = prompt;
}

static void finish(struct browser *browser, void (*handler)(struct browser *))
{
	browser->prompt.label = NULL;
	browser->prompt.on_change = NULL;
	if (handler)
		handler(browser);
}

void prompt_press(struct browser *browser, struct key key)
{
	struct prompt *prompt = &browser->prompt;
	size_t before = prompt->answer.count;
	if (key.is_character && before < LONGEST_ANSWER)
		text_add(&prompt->answer, equal(key.name, "Space") ? " " : key.name);
	else if (equal(key.name, "Backspace"))
		text_truncate(&prompt->answer, before ? utf8_start(prompt->answer.items, before - 1) : 0);
	else if (equal(key.name, "^U"))
		text_truncate(&prompt->answer, 0);

	if (equal(key.name, "Esc"))
		finish(browser, prompt->on_cancel);
	else if (equal(key.name, "Enter") || prompt->takes_one_key)
		finish(browser, prompt->on_accept);
	else if (prompt->on_change && prompt->answer.count != before)
		prompt->on_change(browser);
}

static void search_for(struct browser *browser, const struct text *text, enum direction direction)
{
	if (!search_outline(&browser_page(browser)->outline, text->items, direction) &&
	    !browser->progress.is_stopped)
		browser_say(browser, "No row has '%s'.", text->items);
}

static void search_as_typed(struct browser *browser)
{
	outline_undo(&browser_page(browser)->outline);
	if (browser->prompt.answer.count)
		search_for(browser, &browser->prompt.answer, FROM_HERE);
}

// As in less, an empty search repeats the last one.
static void accept_search(struct browser *browser)
{
	outline_keep(&browser_page(browser)->outline);
	if (!browser->prompt.answer.count) {
		search_again(browser, FORWARD);
		return;
	}
	text_truncate(&browser->search, 0);
	text_add(&browser->search, browser->prompt.answer.items);
}

static void cancel_search(struct browser *browser)
{
	outline_undo(&browser_page(browser)->outline);
	outline_keep(&browser_page(browser)->outline);
}

void ask_search(struct browser *browser, int unused)
{
	outline_mark(&browser_page(browser)->outline);
	prompt_open(browser, (struct prompt){.label = "Search: ",
	                                     .on_change = search_as_typed,
	                                     .on_accept = accept_search,
	                                     .on_cancel = cancel_search});
}

void search_again(struct browser *browser, int direction)
{
	if (browser->search.count)
		search_for(browser, &browser->search, direction);
	else
		browser_say(browser, "There is no search yet; / begins one.");
}

static void filter_as_typed(struct browser *browser)
{
	struct outline *outline = &browser_page(browser)->outline;
	if (strcmp(outline->filter ? outline->filter : "", text_string(&browser->prompt.answer)) != 0)
		outline_arrange(outline, outline->order, browser->prompt.answer.items);
}

static void cancel_filter(struct browser *browser)
{
	text_truncate(&browser->prompt.answer, 0);
	filter_as_typed(browser);
}

void ask_filter(struct browser *browser, int unused)
{
	const char *filter = browser_page(browser)->outline.filter;
	prompt_open(browser, (struct prompt){.label = "Filter: ",
	                                     .on_change = filter_as_typed,
	                                     .on_accept = filter_as_typed,
	                                     .on_cancel = cancel_filter});
	text_add(&browser->prompt.answer, filter ? filter : "");
}

static void go_to_address(struct browser *browser)
{
	struct source *source = &browser->source;
	uint32_t node;
	if (browser->prompt.answer.count &&
	    !browser_complain(browser, analysis_find(source->analysis, browser->prompt.answer.items, &node)))
		browser_push(browser, page_of_object(source, source_place(source, node)));
}

void ask_address(struct browser *browser, int unused)
{
	prompt_open(browser, (struct prompt){.label = "Address or variable: ", .on_accept = go_to_address});
}
