// Rows that are single objects, and the groups that list them.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

#include <inttypes.h>

void mark_by_object(const struct source *source, struct row *row)
{
	const struct ownership *ownership = source->analysis->ownership;
	if (!row->place || !ownership_is_object(ownership, row->place))
		return;
	enum evidence evidence =
		label_evidence(typing_label(source->analysis->typing, ownership->nodes[row->place]));
	row->is_inferred = evidence == EVIDENCE_INFERRED;
	row->tone = ownership_state(ownership, row->place) == STATE_LEAKED ? TONE_ALARM
	            : evidence == EVIDENCE_NONE                            ? TONE_UNTYPED
	                                                                   : TONE_PLAIN;
}

static void describe_root(const struct root *root, struct text *ret)
{
	static const char *const nouns[] = {
		[ROOT_GLOBAL] = "a global",       [ROOT_TLS] = "a thread-local",
		[ROOT_STACK] = "on the stack",    [ROOT_REGISTER] = "a register",
		[ROOT_MAPPING] = "a mapping",     [ROOT_RUNTIME] = "a runtime's root",
		[ROOT_SHARED] = "which share it",
	};
	text_format(ret, ", %s", nouns[root->kind]);
	if (root->thread)
		text_format(ret, " of thread %d", root->thread);
	else if (root->module && root->kind != ROOT_SHARED)
		text_format(ret, " %s %s", root->kind == ROOT_RUNTIME ? "in" : "of", root->module);
}

void describe_place(struct source *source, uint32_t place, struct text *ret)
{
	struct analysis *analysis = source->analysis;
	uint32_t node = analysis->ownership->nodes[place];
	const struct root *root = graph_root(analysis->graph, node);
	if (root) {
		text_add(ret, root->name);
		describe_root(root, ret);
		return;
	}
	const struct class *class = class_at(&analysis->classes, place);
	enum evidence evidence = label_evidence(typing_label(analysis->typing, node));
	text_format(ret, "%s at 0x%" PRIx64 ", %s bytes, %s, %s, %s", class->name, analysis_address(analysis, node),
	            human_count(ownership_size(analysis->ownership, place)).text, class->heap->walker->name,
	            evidence == EVIDENCE_NONE ? "untyped" : evidence_name(evidence),
	            state_name(ownership_state(analysis->ownership, place)));
}

void describe_life(struct source *source, uint32_t branch, struct text *ret)
{
	static const char *const fates[] = {
		[STATE_GARBAGE] = "garbage: the runtime has not collected it yet",
		[STATE_LEAKED] = "leaked: no root reaches it",
		[STATE_UNKNOWN] = "no root reaches it, but one may be missing: see the warnings",
	};
	const struct retainer *retainer = source_retainer(source, source_branch(source, branch));
	if (retainer->state != STATE_REACHABLE) {
		text_add(ret, fates[retainer->state]);
	} else if (retainer->root.kind == ROOT_SHARED) {
		text_format(ret, "alive through several roots: %s", source_branch_path(source, branch));
	} else {
		text_format(ret, "alive through %s", source_branch_path(source, branch));
		describe_root(&retainer->root, ret);
	}
}

static uint64_t figure_of_object(const struct page *page, uint32_t place, enum figure figure)
{
	const struct ownership *ownership = page->source->analysis->ownership;
	return figure == FIGURE_RETAINED  ? ownership_retained(ownership, place)
	       : figure == FIGURE_SHALLOW ? ownership_size(ownership, place)
	                                  : figure == FIGURE_COUNT;
}

static void get_object(struct page *page, uint32_t place, struct row *ret)
{
	const struct analysis *analysis = page->source->analysis;
	for (enum figure figure = 0; figure < FIGURES; figure++)
		ret->figures[figure] = NUMBER(figure_of_object(page, place, figure));
	ret->address = analysis_address(analysis, analysis->ownership->nodes[place]);
	ret->note = page->topic == TOPIC_TYPES ? NULL : class_at(&analysis->classes, place)->name;
	ret->place = place;
	mark_by_object(page->source, ret);
}

static void get_owned(struct page *page, uint32_t place, struct row *ret)
{
	get_object(page, place, ret);
	ret->has_children = row_figure(ret, FIGURE_RETAINED) > row_figure(ret, FIGURE_SHALLOW);
}

static void explain_object(struct page *page, uint32_t place, const struct row *row, struct text ret[DETAIL_LINES])
{
	describe_place(page->source, place, &ret[0]);
	describe_life(page->source, page->source->tree->of_place[place], &ret[1]);
}

static void list_equal(const struct page *page, const uint32_t *by_place, uint32_t value, uint32_t first,
                       u32_vector *ret)
{
	for (uint32_t place = first, end = page->source->analysis->ownership->count; place < end; place++)
		if (by_place[place] == value)
			vector_push(ret, place);
}

static void list_class_from(const struct classes *classes, uint32_t class, uint32_t first, u32_vector *ret)
{
	for (uint32_t place = first; place < classes->ownership->count; place++)
		if (class_id_at(classes, place) == class)
			vector_push(ret, place);
}

static void list_class(struct page *page, uint32_t class, u32_vector *ret)
{
	list_class_from(&page->source->analysis->classes, class, 1, ret);
}

static void list_leaks(struct page *page, uint32_t class, u32_vector *ret)
{
	const struct analysis *analysis = page->source->analysis;
	list_class_from(&analysis->classes, class, analysis->ownership->leaks_start, ret);
}

static void list_owned(struct page *page, uint32_t place, u32_vector *ret)
{
	list_equal(page, page->source->analysis->ownership->dominators, place, place + 1, ret);
}

// A root is no object, so its branch stands for all that it owns.
static void list_branch(struct page *page, uint32_t number, u32_vector *ret)
{
	const struct source *source = page->source;
	const struct branch *branch = source_branch(source, number);
	if (branch->class != ROOT_CLASS) {
		list_equal(page, source->tree->of_place, number, 1, ret);
		return;
	}
	for (uint32_t place = 1; place < source->analysis->ownership->count; place++) {
		const struct branch *own = source_branch(source, source->tree->of_place[place]);
		if (own->retainer == branch->retainer && own->class != ROOT_CLASS)
			vector_push(ret, place);
	}
}

static void list_site(struct page *page, uint32_t site, u32_vector *ret)
{
	const struct analysis *analysis = page->source->analysis;
	for (uint32_t object = 0; object < analysis->graph->object_count; object++) {
		uint32_t place =
			analysis->heaps->notes.site_of[object] == site ? source_place(page->source, object) : 0;
		if (place && ownership_state(analysis->ownership, place) != STATE_GARBAGE)
			vector_push(ret, place);
	}
}

const struct kind object_kind = {.get = get_object,
                                 .explain = explain_object,
                                 .plural = "objects",
                                 .is_object = true,
                                 .figure = figure_of_object};
const struct kind owned_kind = {.get = get_owned,
                                .explain = explain_object,
                                .list = list_owned,
                                .child = &owned_kind,
                                .plural = "objects",
                                .is_object = true,
                                .figure = figure_of_object};

const struct kind objects_of_class = {.list = list_class, .child = &object_kind};
const struct kind leaks_of_class = {.list = list_leaks, .child = &object_kind};
const struct kind objects_of_branch = {.list = list_branch, .child = &object_kind};
const struct kind objects_of_site = {.list = list_site, .child = &object_kind};
