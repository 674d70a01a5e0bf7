#include "ui/browser/state.h"

struct row browser_selection(const struct browser *browser)
{
	struct spot spot;
	struct row row;
	page_selection(browser_page(browser), &spot, &row);
	return row;
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = string_vformat(format, arguments);
	va_end(arguments);
	text_truncate(&browser->message, 0);
	text_add(&browser->message, message);
}

bool browser_complain(struct browser *browser, struct error *error)
{
	if (!error)
		return false;
	browser_say(browser, "%s", error_message(error));
	error_destroy(error);
	return true;
}

bool browser_show_topic(struct browser *browser, enum topic_id topic)
{
	if (!browser->pages[topic])
		browser->pages[topic] = topic == TOPIC_SUMMARY
		                                ? page_of_summary(&browser->source, browser->screen_height)
		                                : page_of_topic(&browser->source, topic);
	if (!browser->pages[topic])
		return false;
	browser->topic = browser->faces[topic_tab(topic)] = topic;
	browser->came_from = NO_TOPIC;
	return true;
}

void browser_follow(struct browser *browser, struct link link)
{
	enum topic_id from = browser->topic;
	if (!browser_show_topic(browser, link.topic))
		return;
	while (browser_page(browser)->below)
		browser_go_back(browser);
	browser->came_from = from;
	struct page *page = browser_page(browser);
	if (link.row >= page->table->row_count)
		return;
	if (page->outline.filter)
		outline_arrange(&page->outline, page->outline.order, NULL);
	u32_vector upwards = {0};
	for (uint32_t row = link.row; row != NO_ROW;
	     row = page->table->is_tree ? page->table->parents.items[row] : NO_ROW)
		vector_push(&upwards, row);
	trail ids = {0};
	while (upwards.count)
		vector_push(&ids, vector_pop(&upwards));
	outline_follow(&page->outline, &ids);
	vector_free(&upwards);
	vector_free(&ids);
}

void browser_push(struct browser *browser, struct page *page)
{
	if (!page)
		return;
	page->below = browser_page(browser);
	browser->pages[browser->topic] = page;
}

bool browser_can_go_back(const struct browser *browser)
{
	return browser_page(browser)->below || browser->came_from;
}

void browser_go_back(struct browser *browser)
{
	if (browser_page(browser)->below)
		browser->pages[browser->topic] = page_destroy(browser_page(browser));
	else if (browser->came_from)
		browser_show_topic(browser, browser->came_from);
}

void document_add(struct document *document, const char *label, const char *text)
{
	vector_push(&document->paragraphs,
	            (struct paragraph){pool_intern(&document->pool, label), pool_intern(&document->pool, text)});
}

void document_close(struct document *document)
{
	vector_free(&document->paragraphs);
	pool_free(&document->pool);
	*document = (struct document){0};
}

void browser_free(struct browser *browser)
{
	for (size_t i = 0; i < TOPIC_COUNT; i++)
		while (browser->pages[i])
			browser->pages[i] = page_destroy(browser->pages[i]);
	page_destroy(browser->preview);
	document_close(&browser->document);
	text_free(&browser->prompt.answer);
	text_free(&browser->message);
	text_free(&browser->search);
	text_free(&browser->last_query);
	text_free(&browser->export_path);
	source_free(&browser->source);
}
