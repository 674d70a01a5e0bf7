// The first screen: what is resident, what to look at first, and the largest owners and types.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"
#include "views/findings/finding.h"

enum { FEWEST_LISTED = 3, MOST_LISTED = 10, LINES_FOR_THE_REST = 22 };

static struct sheet_line *add_line(struct page *page, enum shape shape, const char *name, uint64_t bytes)
{
	struct sheet_line *line = vector_push(&page->lines, (struct sheet_line){row_empty()});
	line->row.shape = shape;
	line->row.is_heading = shape == SHAPE_TITLE;
	line->row.name = name;
	line->row.figures[FIGURE_RETAINED] = NUMBER(bytes);
	return line;
}

static void add_title(struct page *page, const char *title)
{
	if (page->lines.count)
		add_line(page, SHAPE_TITLE, "", UNKNOWN_NUMBER);
	add_line(page, SHAPE_TITLE, title, UNKNOWN_NUMBER);
}

static struct link link_to(struct source *source, enum topic_id topic, const char *column, const char *text)
{
	const struct table *table = source_table(source, topic);
	return (struct link){.topic = topic, .row = table ? source_find_row(table, column, text) : 0};
}

static void add_shares(struct page *page)
{
	const struct overview *overview = &page->source->overview;
	add_title(page, overview->resident);
	vector_each(share, &overview->shares) {
		struct sheet_line *line = add_line(page, SHAPE_SHARE, share->category, share->bytes);
		line->row.note = share->remark;
		line->row.link = link_to(page->source, TOPIC_MEMORY, "category", share->category);
		line->details[0] = pool_format(&page->pool, "%s: %s bytes are resident. %s", share->category,
		                               human_count(share->bytes).text, share->remark);
	}
}

static void point_at_branch(struct source *source, uint32_t branch, struct row *row)
{
	row->link = (struct link){.topic = TOPIC_ROOTS, .row = source->row_of_branch[branch]};
	row->objects = (struct item){.kind = &objects_of_branch, .id = branch};
	row->place = largest_in_branch(source, branch);
}

static struct link link_of_finding(struct source *source, const struct finding *finding)
{
	static const enum topic_id candidates[] = {TOPIC_LEAKS, TOPIC_HEAPS, TOPIC_WASTE, TOPIC_PROBLEMS};
	for (size_t i = 0; i < LENGTH(candidates); i++)
		if (finding->next.view == topics[candidates[i]].view)
			return (struct link){.topic = candidates[i]};
	if (finding->next.view == &memory_view)
		return link_to(source, TOPIC_MEMORY, "category", finding->kind);
	if (equal(finding->kind, "debug-info"))
		return link_to(source, TOPIC_MODULES, "module", finding->subject);
	return (struct link){0};
}

static void add_findings(struct page *page)
{
	struct source *source = page->source;
	const struct table *findings = &source->findings;
	add_title(page, findings->row_count ? "Look here first" : findings->if_empty);
	for (size_t i = 0; i < findings->row_count; i++) {
		const char *sentence = table_cell(findings, i, "explanation").text;
		uint64_t bytes = table_cell(findings, i, "bytes").number;
		struct sheet_line *line = add_line(page, SHAPE_SENTENCE, sentence, bytes);
		const struct finding *finding = finding_at(findings, i);
		if (finding->place)
			point_at_branch(source, source->tree->of_place[finding->place], &line->row);
		struct link link = link_of_finding(source, finding);
		line->row.link = link.topic ? link : line->row.link;
		line->row.tone =
			link.topic == TOPIC_LEAKS || link.topic == TOPIC_PROBLEMS ? TONE_ALARM : TONE_PLAIN;
		bool has_subject =
			bytes == UNKNOWN_NUMBER || starts_with(sentence, table_cell(findings, i, "subject").text);
		line->details[0] = has_subject
		                           ? sentence
		                           : pool_format(&page->pool, "%s %s", human_size(bytes).text, sentence);
		line->details[1] = pool_format(&page->pool, "$ %s", table_cell(findings, i, "next").text);
	}
	for (size_t i = 0; i < source->warnings.count && i < FEWEST_LISTED; i++) {
		const char *warning = source->warnings.items[i];
		struct sheet_line *line = add_line(
			page, SHAPE_SENTENCE, pool_format(&page->pool, "warning: %s", warning), UNKNOWN_NUMBER);
		line->row.tone = TONE_WARNING;
		line->row.link = link_to(source, TOPIC_PROBLEMS, "detail", warning);
		line->details[0] = warning;
	}
}

// Each root is followed down for as long as one field holds most of it.
static void add_owners(struct page *page, size_t wanted)
{
	struct source *source = page->source;
	const struct branch *whole = source_branch(source, 0);
	for (uint32_t i = 0, listed = 0; i < whole->child_count && listed < wanted; i++) {
		const struct branch *top = tree_child(source->tree, whole, i), *branch = top;
		if (source_retainer(source, top)->state != STATE_REACHABLE)
			continue;
		while (branch->child_count && 2 * tree_child(source->tree, branch, 0)->retained > top->retained)
			branch = tree_child(source->tree, branch, 0);
		if (!listed++)
			add_title(page, "Largest roots, and where most of each is");
		const char *path = source_branch_path(source, branch - whole);
		struct sheet_line *line = add_line(page, SHAPE_SENTENCE, top->label, top->retained);
		point_at_branch(source, branch - whole, &line->row);
		const char *type = branch == top ? NULL : branch_type_name(source->tree, branch);
		line->row.is_path = starts_with(path, top->label) && path[strlen(top->label)];
		line->row.note = line->row.is_path ? path + strlen(top->label) : type;
		line->details[0] =
			pool_format(&page->pool, "%s keeps %s, %u%% of the heap", top->label,
		                    human_size(top->retained).text, percent_of(top->retained, whole->retained));
		if (type)
			line->details[1] = pool_format(&page->pool, "%s of it is under %s, in %s %s",
			                               human_size(branch->retained).text, path,
			                               human_count(branch->count).text, type);
	}
}

static void add_types(struct page *page, size_t wanted)
{
	struct page *types = page_of_topic(page->source, TOPIC_TYPES);
	if (!types)
		return;
	outline_arrange(&types->outline, (struct order){.column = FIGURE_SHALLOW}, NULL);
	for (struct spot spot = {.node = types->outline.top};
	     spot.index < spot.node->ids.count && spot.index < wanted; spot.index++) {
		if (!spot.index)
			add_title(page, "Largest types, by their own bytes");
		struct item item = spot_item(spot);
		struct row row = row_of(types, item);
		struct sheet_line *line =
			add_line(page, SHAPE_SENTENCE, row.name, row_figure(&row, FIGURE_SHALLOW));
		line->row.tone = row.tone;
		line->row.place = row.place;
		line->row.objects = row.objects;
		line->row.link = line->row.origin = row.origin;
		struct text details[DETAIL_LINES] = {0};
		item.kind->explain(types, item.id, &row, details);
		for (size_t i = 0; i < DETAIL_LINES; i++) {
			line->details[i] = pool_intern(&page->pool, text_string(&details[i]));
			text_free(&details[i]);
		}
	}
	page_destroy(types);
}

struct page *page_of_summary(struct source *source, int screen_height)
{
	struct page *page = page_new(source, TOPIC_SUMMARY);
	page->title = source->overview.title;
	page->whole = source->overview.totals.resident;
	add_shares(page);
	size_t after_shares = page->lines.count;
	add_findings(page);
	int wanted = (screen_height - LINES_FOR_THE_REST) / 2;
	wanted = wanted < FEWEST_LISTED ? FEWEST_LISTED : wanted > MOST_LISTED ? MOST_LISTED : wanted;
	add_owners(page, wanted);
	add_types(page, wanted);
	page = page_start(page, (struct item){.kind = &whole_sheet});
	if (page)
		outline_move(&page->outline, (int64_t)(after_shares - page->outline.cursor));
	return page;
}
