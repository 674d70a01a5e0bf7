// The rows of the views that are plain lists.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

uint32_t read_table_row(struct page *page, struct link origin, struct row *ret)
{
	const struct table *table = page_table(page, origin.topic);
	const struct topic *topic = &topics[origin.topic];
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		const char *column =
			figure == FIGURE_GROWTH ? page_heading(page, figure).column : topic->figures[figure].column;
		if (column)
			ret->figures[figure] = table_cell(table, origin.row, column);
	}
	ret->name = table_cell(table, origin.row, topic->name_column).text;
	ret->note = topic->note_column ? table_cell(table, origin.row, topic->note_column).text : NULL;
	ret->origin = origin;
	return table->items.items[origin.row];
}

void list_table_rows(struct page *page, uint32_t unused, u32_vector *ret)
{
	for (uint32_t row = 0; row < page->table->row_count; row++)
		vector_push(ret, row);
}

void describe_group(const struct row *row, const char *type, const char *evidence, struct text *ret)
{
	uint64_t count = row_figure(row, FIGURE_COUNT), own = row_figure(row, FIGURE_SHALLOW);
	text_format(ret, "%s %s", human_count(count).text, type);
	if (evidence && !equal(evidence, evidence_name(EVIDENCE_NONE)))
		text_format(ret, ", %s", evidence);
	text_format(ret, ": %s", human_size(own).text);
	if (row_figure(row, FIGURE_RETAINED) != own)
		text_format(ret, ", %s with what %s", human_size(row_figure(row, FIGURE_RETAINED)).text,
		            count == 1 ? "it owns" : "they own");
}

static uint32_t read_own_row(struct page *page, uint32_t id, struct row *ret)
{
	return read_table_row(page, (struct link){.topic = page->topic, .row = id}, ret);
}

static uint32_t place_of_example(const struct page *page, uint32_t id)
{
	uint64_t address = table_cell(page->table, id, "example").number;
	return source_place(page->source, heaps_object_at(page->source->analysis->heaps, address));
}

static void get_plain(struct page *page, uint32_t id, struct row *ret)
{
	read_own_row(page, id, ret);
}

static const char *meaning_of(const char *word)
{
	static const char *const meanings[][2] = {
		{"heap-used", "Objects that are allocated: Types (2) and Roots (3) show them."},
		{"heap-free", "Freed, but the allocator has not given it back to the system."},
		{"heap-overhead", "The allocator's own headers and tables."},
		{"stack", "The stack of a thread: Threads (6) shows its frames."},
		{"data", "The static variables of a program or a library."},
		{"code", "The code and the constants of a program or a library."},
		{"file", "A file that the program has mapped."},
		{"anonymous", "Mapped without a file, and claimed by no heap."},
		{"shared", "Shared with other processes."},
		{"duplicate", "Copies of equal text or numbers; one of each would do."},
		{"capacity", "Room in containers that holds no element."},
		{"padding", "Gaps between members; another order of them may be smaller."},
		{"rounding", "The allocator rounds the size of each object up."},
		{"pinning", "Pages that are mostly free, and stay resident for these objects."},
	};
	for (size_t i = 0; i < LENGTH(meanings); i++)
		if (equal(meanings[i][0], word))
			return meanings[i][1];
	return NULL;
}

static bool has_heading(const struct page *page, const char *column)
{
	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (equal(page_heading(page, figure).column, column))
			return true;
	return false;
}

// The amounts that have no column on the screen, and what the row means.
static void explain_plain(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	text_format(&ret[0], "%s%s%s", row->name, row->note ? " " : "", row->note ? row->note : "");
	text_format(&ret[0], ": %s bytes", human_count(row_figure(row, FIGURE_RETAINED)).text);
	for (size_t i = 0; i < page->table->column_count; i++) {
		const struct column *column = &page->table->columns[i];
		struct cell cell = table_cell(page->table, id, column->name);
		if (column->kind != COLUMN_BYTES || column->flags & COLUMN_DELTA ||
		    has_heading(page, column->name) || cell.number == UNKNOWN_NUMBER || !cell.number)
			continue;
		text_format(&ret[0], ", %s ", human_size(cell.number).text);
		for (const char *at = column->name; *at && !equal(at, "_bytes"); at++)
			text_add_part(&ret[0], *at == '_' ? " and " : at, *at == '_' ? strlen(" and ") : 1);
	}
	const char *meaning = meaning_of(row->name), *caveat = page->table->caveat;
	text_add(&ret[1], meaning ? meaning : caveat ? caveat : "");
}

static const struct kind plain_kind = {.get = get_plain, .explain = explain_plain, .plural = "rows"};
const struct kind all_plain_rows = {.list = list_table_rows, .child = &plain_kind};

static void get_waste(struct page *page, uint32_t id, struct row *ret)
{
	if (read_own_row(page, id, ret) != NO_ROW)
		ret->place = place_of_example(page, id);
}

static const struct kind waste_kind = {.get = get_waste, .explain = explain_plain, .plural = "rows"};
const struct kind all_waste = {.list = list_table_rows, .child = &waste_kind};

static void get_site(struct page *page, uint32_t id, struct row *ret)
{
	uint32_t site = read_own_row(page, id, ret);
	ret->note = ret->note ? ret->note : table_cell(page->table, id, "module").text;
	if (site != NO_ROW)
		ret->objects = (struct item){.kind = &objects_of_site, .id = site};
}

static const struct kind site_kind = {.get = get_site, .explain = explain_plain, .plural = "sites"};
const struct kind all_sites = {.list = list_table_rows, .child = &site_kind};

static void get_leak(struct page *page, uint32_t id, struct row *ret)
{
	uint32_t class = read_own_row(page, id, ret);
	ret->note = table_cell(page->table, id, "cycle").text ? "in a cycle" : NULL;
	if (class == NO_ROW)
		return;
	ret->objects = (struct item){.kind = &leaks_of_class, .id = class};
	ret->place = place_of_example(page, id);
	mark_by_object(page->source, ret);
}

static void explain_leak(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	const char *cycle = table_cell(page->table, id, "cycle").text,
		   *site = table_cell(page->table, id, "site").text;
	const struct analysis *analysis = page->source->analysis;
	uint32_t holder = ownership_holder(analysis->ownership, row->place);
	describe_group(row, row->name, NULL, &ret[0]);
	if (cycle)
		text_format(&ret[1], "in a cycle through %s", cycle);
	else if (row->place && holder)
		text_format(&ret[1], "the largest is held by a leaked %s",
		            class_at(&analysis->classes, holder)->name);
	else if (row->place)
		text_add(&ret[1], "nothing points at the largest: the leak begins here");
	if (site)
		text_format(&ret[1], "; allocated in %s", site);
}

static const struct kind leak_kind = {.get = get_leak, .explain = explain_leak, .plural = "types"};
const struct kind all_leaks = {.list = list_table_rows, .child = &leak_kind};

static void get_problem(struct page *page, uint32_t id, struct row *ret)
{
	ret->place = source_place(page->source, read_own_row(page, id, ret));
	ret->tone = equal(ret->name, "warning") ? TONE_WARNING : TONE_ALARM;
}

static void explain_problem(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	struct short_text buffer;
	const char *address = cell_for_reading(&(struct column){.kind = COLUMN_ADDRESS},
	                                       table_cell(page->table, id, "address"), &buffer);
	text_format(&ret[0], "%s%s%s%s", *address ? "At " : "", address, *address ? ": " : "", row->note);
}

static const struct kind problem_kind = {.get = get_problem, .explain = explain_problem};
const struct kind all_problems = {.list = list_table_rows, .child = &problem_kind};

static void get_referrer(struct page *page, uint32_t id, struct row *ret)
{
	ret->place = source_place(page->source, read_own_row(page, id, ret));
	mark_by_object(page->source, ret);
}

static void explain_referrer(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	object_kind.explain(page, row->place, row, ret);
}

static const struct kind referrer_kind = {.get = get_referrer, .explain = explain_referrer};
const struct kind all_referrers = {.list = list_table_rows, .child = &referrer_kind};

/** The row in Roots of the thread's largest root whose name has that part; else no link. */
static struct link link_to_root(const struct page *page, uint32_t id, const char *part)
{
	const struct source *source = page->source;
	const struct branch *whole = source_branch(source, 0);
	int thread = (int)table_cell(page->table, id, "thread").number;
	for (uint32_t i = 0; i < whole->child_count; i++) {
		const struct branch *top = tree_child(source->tree, whole, i);
		if (source_retainer(source, top)->root.thread == thread && strstr(top->label, part))
			return (struct link){.topic = TOPIC_ROOTS, .row = source->row_of_branch[top->retainer + 1]};
	}
	return (struct link){0};
}

static void get_frame(struct page *page, uint32_t id, struct row *ret)
{
	read_own_row(page, id, ret);
	if (!row_figure(ret, FIGURE_RETAINED)) {
		ret->figures[FIGURE_RETAINED] = NO_VALUE;
		return;
	}
	ret->link = link_to_root(page, id, ret->name);
	ret->link = ret->link.topic ? ret->link : link_to_root(page, id, "");
}

static void explain_frame(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	uint64_t bytes = row_figure(row, FIGURE_RETAINED);
	text_format(&ret[0], "%s%s%s", row->name, row->note ? " at " : "", row->note ? row->note : "");
	if (bytes)
		text_format(&ret[1], "Its variables alone keep %s alive.", human_size(bytes).text);
	else
		text_add(&ret[1], "It owns nothing; what a global reaches too counts for the global.");
}

static const struct kind frame_kind = {.get = get_frame, .explain = explain_frame};

// A thread's id is its first row.
static void list_frames(struct page *page, uint32_t id, u32_vector *ret)
{
	const uint32_t *threads = page->table->items.items;
	for (uint32_t row = id; row < page->table->row_count && threads[row] == threads[id]; row++)
		vector_push(ret, row);
}

static void get_thread(struct page *page, uint32_t id, struct row *ret)
{
	u32_vector frames = {0};
	list_frames(page, id, &frames);
	ret->figures[FIGURE_RETAINED] = NUMBER(0);
	vector_each(frame, &frames)
		ret->figures[FIGURE_RETAINED].number += table_cell(page->table, *frame, "retained_bytes").number;
	vector_free(&frames);
	ret->name =
		pool_format(&page->source->scratch, "thread %d", (int)table_cell(page->table, id, "thread").number);
	ret->note = table_cell(page->table, id, "name").text;
	ret->has_children = true;
}

static void list_threads(struct page *page, uint32_t unused, u32_vector *ret)
{
	const uint32_t *threads = page->table->items.items;
	for (uint32_t row = 0; row < page->table->row_count; row++)
		if (!row || threads[row] != threads[row - 1])
			vector_push(ret, row);
}

static void explain_thread(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	struct row innermost = *row;
	innermost.note = table_cell(page->table, id, "function").text;
	explain_frame(page, id, &innermost, ret);
}

static const struct kind thread_kind = {.get = get_thread,
                                        .explain = explain_thread,
                                        .list = list_frames,
                                        .child = &frame_kind,
                                        .plural = "threads"};
const struct kind all_threads = {.list = list_threads, .child = &thread_kind};
