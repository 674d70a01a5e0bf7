#include "ui/browser/actions.h"

enum { TO_THE_END = INT32_MAX };

static action_function show_help;

static void show_tab(struct browser *browser, int tab)
{
	browser_show_topic(browser, browser->faces[tab] ? browser->faces[tab] : (enum topic_id)tab);
}

static void show_next_tab(struct browser *browser, int step)
{
	show_tab(browser, ((int)topic_tab(browser->topic) - 1 + step + TAB_COUNT) % TAB_COUNT + 1);
}

static void show_other_topic(struct browser *browser, int unused)
{
	if (topics[browser->topic].other)
		browser_show_topic(browser, topics[browser->topic].other);
	else
		browser_say(browser, "Only Types, Roots and Memory have a second view.");
}

static void cancel(struct browser *browser, int unused)
{
	struct outline *outline = &browser_page(browser)->outline;
	if (outline->filter)
		outline_arrange(outline, outline->order, NULL);
	else
		browser_go_back(browser);
}

static void back_or_quit(struct browser *browser, int unused)
{
	browser->is_done = !browser_can_go_back(browser);
	browser_go_back(browser);
}

static void quit(struct browser *browser, int unused)
{
	browser->is_done = true;
}

static void redraw(struct browser *browser, int unused)
{
	browser->wants_redraw = true;
}

static void suspend(struct browser *browser, int unused)
{
	browser->wants_suspension = true;
}

static enum topic_id page_topic(const struct browser *browser)
{
	return browser_page(browser)->topic;
}

static bool is_list(const struct browser *browser)
{
	return page_topic(browser) != TOPIC_SUMMARY && page_topic(browser) != TOPIC_OBJECT;
}

static bool has_rows(const struct browser *browser)
{
	return outline_height(&browser_page(browser)->outline);
}

static const char *hint_enter(const struct browser *browser, const struct row *row)
{
	static const char *const words[] = {
		[ENTER_MORE] = "list all", [ENTER_OPEN] = "open",       [ENTER_INSIDE] = "go in",
		[ENTER_LINK] = "show",     [ENTER_OBJECTS] = "objects", [ENTER_OBJECT] = "inspect",
	};
	enum entrance entrance = entrance_of_selection(browser);
	return entrance == ENTER_OBJECT && !is_list(browser) ? "follow" : words[entrance];
}

static const char *hint_biggest(const struct browser *browser, const struct row *row)
{
	enum topic_id topic = page_topic(browser);
	bool is_deep = topic == TOPIC_ROOTS || topic == TOPIC_MODULES || topic == TOPIC_OWNED;
	return is_deep && row->has_children ? "open biggest" : NULL;
}

static const char *hint_zoom(const struct browser *browser, const struct row *row)
{
	return is_list(browser) && row->has_children ? "zoom" : NULL;
}

static const char *hint_objects(const struct browser *browser, const struct row *row)
{
	return row->objects.kind && entrance_of_selection(browser) != ENTER_OBJECTS ? "objects" : NULL;
}

static const char *hint_why(const struct browser *browser, const struct row *row)
{
	if (!row->place || entrance_of_selection(browser) == ENTER_OBJECT)
		return NULL;
	return row->tone == TONE_ALARM ? "largest" : "why alive";
}

static const char *hint_owned(const struct browser *browser, const struct row *row)
{
	return page_topic(browser) == TOPIC_OBJECT ? "what it owns" : NULL;
}

static const char *hint_referrers(const struct browser *browser, const struct row *row)
{
	return page_topic(browser) == TOPIC_OBJECT ? "referrers" : NULL;
}

static const char *hint_values(const struct browser *browser, const struct row *row)
{
	return row->objects.kind && !browser->source.query.hides_values ? "values" : NULL;
}

static const char *hint_holders(const struct browser *browser, const struct row *row)
{
	return row->objects.kind ? "holders" : NULL;
}

static const char *hint_query(const struct browser *browser, const struct row *row)
{
	return "SQL";
}

static const char *hint_trend(const struct browser *browser, const struct row *row)
{
	return browser->source.query.history ? "trend" : NULL;
}

static const char *hint_peers(const struct browser *browser, const struct row *row)
{
	return page_topic(browser) == TOPIC_OBJECT && browser_page(browser)->peers.count != 1 ? "other objects"
	                                                                                      : NULL;
}

static const char *hint_address(const struct browser *browser, const struct row *row)
{
	return is_list(browser) ? NULL : "address";
}

static const char *hint_search(const struct browser *browser, const struct row *row)
{
	return is_list(browser) && has_rows(browser) ? "search" : NULL;
}

static const char *hint_filter(const struct browser *browser, const struct row *row)
{
	return is_list(browser) && has_rows(browser) ? "filter" : NULL;
}

static const char *hint_sort(const struct browser *browser, const struct row *row)
{
	return browser_page(browser)->outline.top->item.kind->child->plural && has_rows(browser) ? "sort" : NULL;
}

static const char *hint_tab(const struct browser *browser, const struct row *row)
{
	return page_topic(browser) == TOPIC_SUMMARY ? "next view" : NULL;
}

static const char *hint_other(const struct browser *browser, const struct row *row)
{
	return topics[page_topic(browser)].other_hint;
}

static const char *hint_details(const struct browser *browser, const struct row *row)
{
	return has_rows(browser) ? "details" : NULL;
}

static const char *hint_export(const struct browser *browser, const struct row *row)
{
	return "export";
}

static const char *hint_cancel(const struct browser *browser, const struct row *row)
{
	return browser_page(browser)->outline.filter ? "clear filter" : NULL;
}

static const char *hint_help(const struct browser *browser, const struct row *row)
{
	return "help";
}

static const char *hint_quit(const struct browser *browser, const struct row *row)
{
	return browser_can_go_back(browser) ? "back" : "quit";
}

const struct action actions[] = {
	{"Up k", "move by a row", move_by_rows, -1},
	{"Down j", NULL, move_by_rows, 1},
	{"PgUp b", "move by a page", move_by_half_pages, -2},
	{"PgDn Space", NULL, move_by_half_pages, 2},
	{"^U", "move by half a page", move_by_half_pages, -1},
	{"^D", NULL, move_by_half_pages, 1},
	{"Home g", "go to the first row, the last row", move_by_rows, -TO_THE_END},
	{"End G", NULL, move_by_rows, TO_THE_END},
	{"Enter Right l +", "open the row, or go to what it stands for", enter_row, 0, hint_enter, 3},
	{"Left h -", "close the row, else go to its parent, else back", leave_row},
	{"*", "open the biggest child again and again", open_biggest, 0, hint_biggest, 4},
	{"p", "why the row's largest object is alive, and its fields", show_why, 0, hint_why, 5},
	{"o", "list the row's objects", list_objects, 0, hint_objects, 9},
	{"[", "the previous object, the next object", step_to_peer, -1},
	{"]", NULL, step_to_peer, 1, hint_peers, 5},
	{"t", "what the object owns", show_owned, 0, hint_owned, 6},
	{"r", "what points at the object", show_referrers, 0, hint_referrers, 7},
	{"V", "the commonest values in the row's objects", ask_about_row, ASK_VALUES, hint_values, 16},
	{"H", "the fields that hold them", ask_about_row, ASK_HOLDERS, hint_holders, 17},
	{"C", "what their blocks look like, and the text that they share", ask_about_row, ASK_CONTENTS},
	{"f", "find a text in the heap", ask_text_in_heap},
	{":", "ask in SQL; Enter opens an address in the answer", ask_query, 0, hint_query, 18},
	{"T", "the trend since the baselines", show_trend, 0, hint_trend, 19},
	{"z", "zoom: make this row the top", zoom, 0, hint_zoom, 13},
	{"a", "go to an address, or to what a variable points at", ask_address, 0, hint_address, 14},
	{"/ F3", "search as you type, in closed rows too", ask_search, 0, hint_search, 7},
	{"n", "the next match, the previous match", search_again, 1},
	{"N", NULL, search_again, -1},
	{"\\ F4", "filter, keeping parents; capitals match case", ask_filter, 0, hint_filter, 10},
	{"s F6", "sort by the next column, reverse the order", sort_by_next, 0, hint_sort, 11},
	{"I", NULL, reverse_order},
	{"1 2 3 4 5 6 7 8", "go to that tab", show_tab},
	{"Tab", "the next tab, the previous tab", show_next_tab, 1, hint_tab, 6},
	{"Shift-Tab", NULL, show_next_tab, -1},
	{"v", "Types by site, Roots by module, Memory by arena", show_other_topic, 0, hint_other, 8},
	{"i", "the row in full, and the command that prints its view", show_details, 0, hint_details, 12},
	{"e", "export the view to a file", ask_export, 0, hint_export, 15},
	{"Esc", "stop long work, clear the filter, or go back", cancel, 0, hint_cancel, 3},
	{"^L", "redraw, suspend", redraw},
	{"^Z", NULL, suspend},
	{"? F1", "this help", show_help, 0, hint_help, 1},
	{"q", "go back, or quit from a tab", back_or_quit, 0, hint_quit, 2},
	{"Q F10 ^C", "quit", quit},
	{0},
};

static void show_help(struct browser *browser, int unused)
{
	static const char *const words[][2] = {
		{"", ""},
		{"RETAINED", "what would be freed with it: its own bytes and all that only it keeps alive"},
		{"SHALLOW", "its own bytes"},
		{"~", "the type is inferred from the object's shape and neighbours"},
		{"? via ...", "the object has no known type, and is named after what holds it"},
	};
	struct document *help = &browser->document;
	help->title = "Keys";
	for (const struct action *action = actions; action->keys; action++) {
		bool is_pair = action[1].keys && !action[1].help;
		if (action->help)
			document_add(help,
			             is_pair ? pool_format(&help->pool, "%s, %s", action->keys, action[1].keys)
			                     : action->keys,
			             action->help);
	}
	for (size_t i = 0; i < LENGTH(words); i++)
		document_add(help, words[i][0], words[i][1]);
}

/** The key's place among those of the action, from 1; 0 if it is not there. */
static int position_of(const struct action *action, const char *name)
{
	int position = 1;
	for (const char *at = action->keys; *at; position++) {
		size_t length = strcspn(at, " ");
		if (length == strlen(name) && starts_with(at, name))
			return position;
		at += length + (at[length] == ' ');
	}
	return 0;
}

static const struct action *action_of(struct key key)
{
	const struct action *action = actions;
	while (action->keys && !position_of(action, key.name))
		action++;
	return action;
}

void actions_press(struct browser *browser, struct key key)
{
	const struct action *action = action_of(key);
	browser->is_done = equal(key.name, "Hangup");
	if (equal(key.name, "Resize"))
		return;
	text_truncate(&browser->message, 0);
	bool always_works = action->run == quit || action->run == redraw || action->run == suspend;
	bool is_move = action->run == move_by_rows || action->run == move_by_half_pages;
	if (browser->prompt.label && (key.is_character || !always_works))
		prompt_press(browser, key);
	else if (browser->document.title && !always_works && !is_move)
		document_close(&browser->document);
	else if (action->run)
		action->run(browser, action->run == show_tab ? position_of(action, key.name) : action->argument);
}
