// The rows of Types, Roots and Modules. All open into rows of the view `tree`, whose items are branches.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

static const struct table *tree_table(const struct page *page)
{
	return &page->source->tables[TOPIC_ROOTS];
}

uint32_t largest_in_branch(const struct source *source, uint32_t number)
{
	const struct branch *branch = source_branch(source, number);
	return branch->largest || !branch->child_count ? branch->largest
	                                               : tree_child(source->tree, branch, 0)->largest;
}

/** Returns its branch, or NO_ROW if it is in the baseline only. */
static uint32_t read_tree_row(struct page *page, uint32_t id, struct row *ret)
{
	uint32_t branch = read_table_row(page, (struct link){.topic = TOPIC_ROOTS, .row = id}, ret);
	ret->figures[FIGURE_SHALLOW] = table_cell(tree_table(page), id, "shallow_bytes");
	if (branch != NO_ROW) {
		ret->objects = (struct item){.kind = &objects_of_branch, .id = branch};
		ret->place = largest_in_branch(page->source, branch);
		mark_by_object(page->source, ret);
	}
	return branch;
}

static void get_branch(struct page *page, uint32_t id, struct row *ret)
{
	struct source *source = page->source;
	uint32_t number = read_tree_row(page, id, ret);
	ret->has_children = source->subtree_ends[id] > id + 1;
	if (!ret->name || !*ret->name) {
		ret->name = ret->note;
		ret->note = NULL;
	}
	if (number == NO_ROW || tree_table(page)->parents.items[id] != NO_ROW)
		return;
	const struct retainer *retainer = source_retainer(source, source_branch(source, number));
	const char *kind = root_kind_name(retainer->root.kind);
	ret->note = retainer->state != STATE_REACHABLE ? NULL
	            : retainer->root.thread
	                    ? pool_format(&source->scratch, "%s, thread %d", kind, retainer->root.thread)
	                    : kind;
	ret->is_inferred = false;
	ret->tone = retainer->state == STATE_LEAKED ? TONE_ALARM : TONE_PLAIN;
	if (retainer->node == NO_NODE) // it is no variable, and so has no number
		ret->figures[FIGURE_COUNT] = NO_VALUE;
}

static void explain_branch(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	struct source *source = page->source;
	if (!row->objects.kind) {
		text_add(&ret[0], "It was in the baseline, and is gone.");
		return;
	}
	const struct branch *branch = source_branch(source, row->objects.id);
	const char *type = branch_type_name(source->tree, branch);
	if (branch->class != ROOT_CLASS) {
		uint32_t object = source->analysis->ownership->nodes[branch->largest];
		describe_group(row, type,
		               evidence_name(label_evidence(typing_label(source->analysis->typing, object))),
		               &ret[0]);
	} else {
		text_format(&ret[0], "%s%s%s: %s, %u%% of the heap", type ? type : "", type ? " " : "",
		            branch->label, human_size(branch->retained).text,
		            percent_of(branch->retained, source_branch(source, 0)->retained));
	}
	describe_life(source, row->objects.id, &ret[1]);
}

static void list_subtrees(const struct source *source, uint32_t first, uint32_t end, u32_vector *ret)
{
	for (uint32_t row = first; row < end; row = source->subtree_ends[row])
		vector_push(ret, row);
}

static void list_branches(struct page *page, uint32_t id, u32_vector *ret)
{
	list_subtrees(page->source, id + 1, page->source->subtree_ends[id], ret);
}

static void list_roots(struct page *page, uint32_t unused, u32_vector *ret)
{
	list_subtrees(page->source, 0, tree_table(page)->row_count, ret);
}

static const struct kind branch_kind = {.get = get_branch,
                                        .explain = explain_branch,
                                        .list = list_branches,
                                        .child = &branch_kind,
                                        .plural = "rows"};
const struct kind all_roots = {.list = list_roots, .child = &branch_kind};

static void get_module(struct page *page, uint32_t id, struct row *ret)
{
	ret->has_children = read_table_row(page, (struct link){.topic = TOPIC_MODULES, .row = id}, ret) != NO_ROW;
}

static void explain_module(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	uint64_t count = row_figure(row, FIGURE_COUNT);
	text_format(&ret[0], "The roots of %s keep %s object%s, %s", row->name, human_count(count).text,
	            plural(count), human_size(row_figure(row, FIGURE_RETAINED)).text);
}

// The item of a module's row is one of its retainers.
static void list_module(struct page *page, uint32_t id, u32_vector *ret)
{
	const struct source *source = page->source;
	const struct retainers *retainers = &source->analysis->retainers;
	if (page->table->items.items[id] == NO_ROW)
		return;
	const struct root *model = &retainers->list.items[page->table->items.items[id]].root;
	for (size_t i = 0; i < retainers->list.count; i++) {
		const struct root *root = &retainers->list.items[i].root;
		bool is_alike = model->module || root->module
		                        ? equal(model->module, root->module)
		                        : (model->kind == ROOT_SHARED) == (root->kind == ROOT_SHARED);
		if (is_alike && retainers->list.items[i].state == STATE_REACHABLE &&
		    source->row_of_branch[i + 1] != NO_ROW)
			vector_push(ret, source->row_of_branch[i + 1]);
	}
}

static const struct kind module_kind = {.get = get_module,
                                        .explain = explain_module,
                                        .list = list_module,
                                        .child = &branch_kind,
                                        .plural = "modules"};
const struct kind all_modules = {.list = list_table_rows, .child = &module_kind};

static void get_owner(struct page *page, uint32_t id, struct row *ret)
{
	ret->name = source_branch_path(page->source, read_tree_row(page, id, ret));
	ret->note = NULL;
	ret->is_path = ret->has_children = true;
}

static void list_owned_objects(struct page *page, uint32_t id, u32_vector *ret)
{
	objects_of_branch.list(page, tree_table(page)->items.items[id], ret);
}

static const struct kind owner_kind = {.get = get_owner,
                                       .explain = explain_branch,
                                       .list = list_owned_objects,
                                       .child = &object_kind,
                                       .plural = "owners"};

static void get_type(struct page *page, uint32_t id, struct row *ret)
{
	uint32_t class = read_table_row(page, (struct link){.topic = TOPIC_TYPES, .row = id}, ret);
	const char *evidence = table_cell(page->table, id, "evidence").text;
	ret->is_inferred = equal(evidence, evidence_name(EVIDENCE_INFERRED));
	ret->tone = equal(evidence, evidence_name(EVIDENCE_NONE)) ? TONE_UNTYPED : TONE_PLAIN;
	if (class == NO_ROW)
		return;
	ret->has_children = page->source->first_owner[class] != NO_ROW;
	ret->objects = (struct item){.kind = &objects_of_class, .id = class};
	ret->place = page->source->largest_of_class[class];
}

static void explain_type(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	describe_group(row, row->name, table_cell(page->table, id, "evidence").text, &ret[0]);
	if (!row->place)
		return;
	text_add(&ret[1], row_figure(row, FIGURE_COUNT) > 1 ? "the largest is " : "");
	describe_life(page->source, page->source->tree->of_place[row->place], &ret[1]);
}

static void list_owners(struct page *page, uint32_t id, u32_vector *ret)
{
	const struct source *source = page->source;
	uint32_t class = page->table->items.items[id];
	for (uint32_t row = class == NO_ROW ? NO_ROW : source->first_owner[class]; row != NO_ROW;
	     row = source->next_owner[row])
		vector_push(ret, row);
}

static const struct kind type_kind = {
	.get = get_type, .explain = explain_type, .list = list_owners, .child = &owner_kind, .plural = "types"};
const struct kind all_types = {.list = list_table_rows, .child = &type_kind};
