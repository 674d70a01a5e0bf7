// Few programs clear the link of a node that they pop. While a worker is busy with that node, it looks like the
// first of the list, and the queue's own head like a cursor.
//
// The suspects are the list nodes that a thread holds, in a local or in a field of what a local points at. A node
// is still listed if the same link of another node leads to it, or a pointer that lies beside one to the list's
// last node; so are the suspects that follow it. Of the rest, those that only threads hold are popped. One that a
// field or a global holds may be the first of its list, and is popped only if its successor is listed without it.
#include "links/popped.h"

struct inquiry {
	const struct survey *survey;
	const struct graph *graph;
	uint64_t *is_tried, *suspects;
	uint64_t *watched;       // the suspects and their successors
	struct map link_offsets; // by watched node: one more than where its list has the link
	uint64_t *is_listed, *is_held;
};

/** The link to the next node, if the object is in a list and other pointers lead there too; else NULL. */
static const struct pointer *contested_link(const struct survey *survey, uint32_t object)
{
	if (!graph_may_be_list_node(survey->graph, object))
		return NULL;
	struct holder_fields holder = survey_holder(survey, object);
	const struct pointer *link = NULL;
	pointers_each(pointer, survey->graph, object) {
		const struct field_use *use = survey_use(survey, &holder, *pointer);
		if (!use || (use->role != ROLE_CHAIN && use->role != ROLE_FORWARD))
			continue;
		if (link) // a tree
			return NULL;
		link = pointer;
	}
	return link && bitmap_get(survey->counts.has_several, link->target) ? link : NULL;
}

// By address, since the head and the tail may be two variables. A cursor or a count may lie between them.
static bool lies_beside_tail(const struct inquiry *inquiry, uint32_t holder, const struct pointer *head,
                             uint64_t link_offset)
{
	const struct graph *graph = inquiry->graph;
	const struct object_groups *grouping = inquiry->survey->grouping;
	uint64_t address = graph_start(graph, holder) + pointer_offset(graph, head);
	uint64_t word = graph->word_size;
	uint64_t neighbours[] = {address + word, address - word, address + 2 * word, address - 2 * word};
	for (size_t i = 0; i < LENGTH(neighbours); i++) {
		uint32_t tail = heaps_object_at(graph->heaps, snapshot_word(graph->heaps->snapshot, neighbours[i]));
		if (tail != NO_OBJECT && tail != head->target && !graph_word(graph, tail, link_offset) &&
		    object_group(grouping, tail) == object_group(grouping, head->target))
			return true;
	}
	return false;
}

static void suspect(struct inquiry *inquiry, uint32_t object)
{
	const struct pointer *link =
		bitmap_claim(inquiry->is_tried, object) ? contested_link(inquiry->survey, object) : NULL;
	if (!link || lies_beside_tail(inquiry, object, link, pointer_offset(inquiry->graph, link)))
		return; // the latter is a queue that has its head where the nodes have their link
	bitmap_set(inquiry->suspects, object);
	uint32_t ends[] = {object, link->target};
	for (size_t i = 0; i < LENGTH(ends); i++) {
		bitmap_set(inquiry->watched, ends[i]);
		map_put(&inquiry->link_offsets, ends[i], pointer_offset(inquiry->graph, link) + 1);
	}
}

static void find_suspects(struct inquiry *inquiry)
{
	const struct graph *graph = inquiry->graph;
	AUTO_FREE uint64_t *is_seen = bitmap_new(graph->object_count);
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		if (!root_is_on_stack(graph_root(graph, node)))
			continue;
		pointers_each(local, graph, node) {
			if (!bitmap_claim(is_seen, local->target) || !graph_may_be_list_node(graph, local->target))
				continue;
			suspect(inquiry, local->target);
			pointers_each(field, graph, local->target)
				suspect(inquiry, field->target);
		}
	}
}

static bool is_predecessor(const struct survey *survey, uint32_t holder, const struct pointer *pointer,
                           uint64_t link_offset)
{
	return holder < survey->graph->object_count && pointer_offset(survey->graph, pointer) == link_offset &&
	       object_group(survey->grouping, holder) == object_group(survey->grouping, pointer->target);
}

static void note_referrer(struct inquiry *inquiry, uint32_t holder, const struct pointer *pointer)
{
	const struct root *root = graph_root(inquiry->graph, holder);
	if (root ? root_is_on_stack(root) || root->rank == RANK_RAW : bitmap_get(inquiry->suspects, holder))
		return;
	uint64_t link_offset = map_get(&inquiry->link_offsets, pointer->target) - 1;
	bool lists = is_predecessor(inquiry->survey, holder, pointer, link_offset) ||
	             lies_beside_tail(inquiry, holder, pointer, link_offset);
	bitmap_set(lists ? inquiry->is_listed : inquiry->is_held, pointer->target);
}

/** Marks the suspects that follow a marked one. */
static void mark_followers(const struct inquiry *inquiry, uint64_t *marks)
{
	bitmap_each(first, inquiry->suspects, inquiry->graph->object_count) {
		for (uint32_t node = first; bitmap_get(marks, node);) {
			node = contested_link(inquiry->survey, node)->target;
			if (!bitmap_get(inquiry->suspects, node) || !bitmap_claim(marks, node))
				break;
		}
	}
}

static void clear_suspects(struct inquiry *inquiry)
{
	const struct graph *graph = inquiry->graph;
	AUTO_FREE uint64_t *referrers = referrers_select(graph, inquiry->watched);
	uint32_t holder = 0;
	bitmap_each(index, referrers, graph->pointers.count) {
		holder = graph_holder_of(graph, index, holder);
		note_referrer(inquiry, holder, &graph->pointers.items[index]);
	}
	mark_followers(inquiry, inquiry->is_listed);
	mark_followers(inquiry, inquiry->is_held);
	bitmap_each(node, inquiry->suspects, graph->object_count)
		if (bitmap_get(inquiry->is_listed, node) ||
		    (bitmap_get(inquiry->is_held, node) &&
		     !bitmap_get(inquiry->is_listed, contested_link(inquiry->survey, node)->target)))
			bitmap_clear(inquiry->suspects, node);
}

uint64_t *popped_find(const struct survey *survey)
{
	size_t count = survey->graph->object_count;
	AUTO_FREE uint64_t *is_tried = bitmap_new(count);
	AUTO_FREE uint64_t *watched = bitmap_new(count);
	AUTO_FREE uint64_t *is_listed = bitmap_new(count);
	AUTO_FREE uint64_t *is_held = bitmap_new(count);
	struct inquiry inquiry = {.survey = survey,
	                          .graph = survey->graph,
	                          .is_tried = is_tried,
	                          .suspects = bitmap_new(count),
	                          .watched = watched,
	                          .is_listed = is_listed,
	                          .is_held = is_held};
	find_suspects(&inquiry);
	if (inquiry.link_offsets.count)
		clear_suspects(&inquiry);
	map_free(&inquiry.link_offsets);
	return inquiry.suspects;
}
