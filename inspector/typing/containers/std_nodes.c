// libstdc++'s containers with a node for each value. A node's declared type is only its links, so we make a type
// that has the value too. Links that lead back, and a hash table's buckets, own nothing.
#include "typing/containers/container.h"
#include "typing/describe.h"

enum { FIELD_FIRST, FIELD_COUNT, FIELD_BUCKETS };

struct link {
	const char *member, *name;
	bool is_borrowed;
};

/** `base` is the library's type for the links, which end with an empty one. */
static struct type *make_node(struct typing *typing, struct layout *layout, struct type *base, struct type *value,
                              const struct link *links)
{
	if (!base || !value || !value->size || !base->size)
		return NULL;
	uint64_t alignment = max_u64(type_alignment(typing->types, value), 1),
		 offset = align_up(base->size, alignment);
	AUTO_FREE char *name = string_format("%s node", layout->type->name);
	bool is_new;
	struct type *node = container_make_type(
		typing, name, align_up(offset + value->size, typing->graph->word_size), value, &is_new);
	for (struct member member; is_new && links->member; links++)
		if (type_find_member(typing->types, base, links->member, &member))
			container_add_member(node, links->name, type_pointer_to(typing->types, node), member.offset,
			                     links->is_borrowed);
	if (is_new)
		container_add_member(node, "(value)", value, offset, false);
	layout_add_pointer(layout, node, layout->fields[FIELD_FIRST], false);
	return layout->block = node;
}

static struct type *target_of(struct typing *typing, struct type *type, const char *pointer)
{
	const struct type *member = container_member_type(typing, type, pointer);
	return member && member->kind == TYPE_POINTER ? member->target : NULL;
}

static struct type *argument_of(struct typing *typing, struct type *type, const char *member, unsigned index)
{
	struct type *inner = container_member_type(typing, type, member);
	return inner ? type_argument(typing->types, inner, index) : NULL;
}

static void describe_count(const struct visit *visit, const struct layout *layout, uint64_t offset,
                           struct text *ret)
{
	describe_length(container_word(visit, layout, offset, FIELD_COUNT), ret);
}

static bool prepare_list(struct typing *typing, struct layout *layout)
{
	static const struct link links[] = {{"_M_next", "(next)"}, {"_M_prev", "(previous)", true}, {0}};
	return (FIND_FIELDS(typing, layout, "_M_next", "_M_size") ||
	        FIND_FIELDS(typing, layout, "_M_next", "_M_prev")) &&
	       make_node(typing, layout, target_of(typing, layout->type, "_M_next"),
	                 type_argument(typing->types, layout->type, 0), links);
}

static void describe_list(const struct visit *visit, const struct layout *layout, uint64_t offset, struct text *ret)
{
	if (layout->type->size > 2 * (uint64_t)visit->graph->word_size) // before C++11 it kept no count
		describe_count(visit, layout, offset, ret);
}

const struct container std_list_container = {{"std::list<"}, prepare_list, .describe = describe_list};

static bool prepare_forward_list(struct typing *typing, struct layout *layout)
{
	static const struct link links[] = {{"_M_next", "(next)"}, {0}};
	return FIND_FIELDS(typing, layout, "_M_next") &&
	       make_node(typing, layout, target_of(typing, layout->type, "_M_next"),
	                 type_argument(typing->types, layout->type, 0), links);
}

const struct container std_forward_list_container = {{"std::forward_list<"}, prepare_forward_list};

static bool prepare_tree(struct typing *typing, struct layout *layout)
{
	static const struct link links[] = {
		{"_M_parent", "(parent)", true}, {"_M_left", "(left)"}, {"_M_right", "(right)"}, {0}};
	return FIND_FIELDS(typing, layout, "_M_header._M_parent", "_M_node_count") &&
	       make_node(typing, layout, container_member_type(typing, layout->type, "_M_header"),
	                 argument_of(typing, layout->type, "_M_t", 1), links);
}

const struct container std_tree_container = {
	{"std::map<", "std::set<", "std::multimap<", "std::multiset<"}, prepare_tree, .describe = describe_count};

static bool prepare_hashtable(struct typing *typing, struct layout *layout)
{
	static const struct link links[] = {{"_M_nxt", "(next)"}, {0}};
	return FIND_FIELDS(typing, layout, "_M_before_begin._M_nxt", "_M_element_count", "_M_buckets") &&
	       make_node(typing, layout, container_member_type(typing, layout->type, "_M_before_begin"),
	                 argument_of(typing, layout->type, "_M_h", 1), links);
}

static void follow_hashtable(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	struct pointer *buckets = visit_pointer(visit, offset + layout->fields[FIELD_BUCKETS]);
	if (!buckets || !buckets->is_start)
		return;
	buckets->link = LINK_PLAIN;
	typer_label_storage(
		visit->typer, buckets->target,
		(struct label){type_pointer_to(visit->typing->types, layout->block), FORM_STORAGE,
	                       .name = pool_format(&visit->typing->pool, "%s buckets", layout->type->name),
	                       .reason = "a hash table keeps its buckets there"});
}

const struct container std_hashtable_container = {
	{"std::unordered_map<", "std::unordered_set<", "std::unordered_multimap<", "std::unordered_multiset<"},
	prepare_hashtable,
	follow_hashtable,
	.describe = describe_count};
