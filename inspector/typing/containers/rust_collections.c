// The collections of Rust's standard library. Box, Rc and Arc need no code: their pointers are declared.
#include "typing/containers/container.h"
#include "typing/describe.h"

enum { VEC_DATA, VEC_LENGTH, VEC_CAPACITY, DEQUE_HEAD };

static bool find_element(struct typing *typing, struct layout *layout)
{
	layout->element = type_argument(typing->types, layout->type, 0);
	return layout->element;
}

static bool prepare_vec(struct typing *typing, struct layout *layout)
{
	return find_element(typing, layout) && FIND_FIELDS(typing, layout, "buf.ptr", "len", "buf.cap");
}

static void follow_vec(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t size = layout->element->size;
	if (visit_pointer(visit, offset + layout->fields[VEC_DATA]))
		container_claim_array(visit, offset + layout->fields[VEC_DATA], layout->element,
		                      container_word(visit, layout, offset, VEC_LENGTH) * size,
		                      container_word(visit, layout, offset, VEC_CAPACITY) * size);
}

static void describe_vec(const struct visit *visit, const struct layout *layout, uint64_t offset, struct text *ret)
{
	describe_length(container_word(visit, layout, offset, VEC_LENGTH), ret);
}

const struct container rust_vec_container = {
	{"alloc::vec::Vec<"}, prepare_vec, follow_vec, .describe = describe_vec};

static bool prepare_string(struct typing *typing, struct layout *layout)
{
	struct type *bytes = container_member_type(typing, layout->type, "vec");
	layout->element = bytes ? type_argument(typing->types, bytes, 0) : NULL;
	return layout->element && FIND_FIELDS(typing, layout, "buf.ptr", "len", "buf.cap");
}

static void describe_rust_string(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                 struct text *ret)
{
	describe_string(visit, container_word(visit, layout, offset, VEC_DATA),
	                container_word(visit, layout, offset, VEC_LENGTH), ret);
}

const struct container rust_string_container = {
	{"alloc::string::String"}, prepare_string, follow_vec, .describe = describe_rust_string};

// A ring. Since Rust 1.67 it keeps where it begins and its length; before, where it begins and where it ends.
static bool prepare_deque(struct typing *typing, struct layout *layout)
{
	layout->is_older_form = FIND_FIELDS(typing, layout, "tail");
	return find_element(typing, layout) && layout->element->size &&
	       (layout->is_older_form ? FIND_FIELDS(typing, layout, "buf.ptr", "head", "buf.cap", "tail")
	                              : FIND_FIELDS(typing, layout, "buf.ptr", "len", "buf.cap", "head"));
}

static uint64_t deque_length(const struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t length = container_word(visit, layout, offset, VEC_LENGTH);
	if (!layout->is_older_form)
		return length;
	return (length - container_word(visit, layout, offset, DEQUE_HEAD)) &
	       (container_word(visit, layout, offset, VEC_CAPACITY) - 1);
}

static void follow_deque(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	struct pointer *data = visit_pointer(visit, offset + layout->fields[VEC_DATA]);
	uint64_t capacity = container_word(visit, layout, offset, VEC_CAPACITY), size = layout->element->size;
	uint64_t head = container_word(visit, layout, offset, DEQUE_HEAD),
		 length = deque_length(visit, layout, offset);
	if (!data || !data->is_start || head > capacity || length > capacity ||
	    capacity > graph_span(visit->graph, data->target) / size)
		return;
	data->link = LINK_PLAIN;
	uint64_t before_wrap = min_u64(length, capacity - head);
	struct route route = visit_route(visit, layout->element);
	struct label label = {layout->element, FORM_STORAGE,
	                      .name = pool_format(&visit->typing->pool, "%s[]", layout->element->name),
	                      .reason = "it is a container's buffer"};
	if (!typer_label_storage(visit->typer, data->target, label))
		return;
	typer_add_work(visit->typer, (struct work){data->target, route, before_wrap, .offset = head * size,
	                                           .type = layout->element});
	typer_add_work(visit->typer,
	               (struct work){data->target, route, length - before_wrap, .type = layout->element});
}

static void describe_deque(const struct visit *visit, const struct layout *layout, uint64_t offset,
                           struct text *ret)
{
	describe_length(deque_length(visit, layout, offset), ret);
}

const struct container rust_deque_container = {
	{"alloc::collections::vec_deque::VecDeque<"}, prepare_deque, follow_deque, .describe = describe_deque};

// One block holds the values, last first, and then a control byte for each, whose top bit is clear if it is in use.
enum { TABLE_CONTROL, TABLE_ITEMS, TABLE_MASK };

static bool prepare_table(struct typing *typing, struct layout *layout)
{
	struct type *table = starts_with(layout->type->name, "hashbrown::raw::")
	                             ? layout->type
	                             : container_member_type(typing, layout->type, "table");
	layout->element = table ? type_argument(typing->types, table, 0) : NULL;
	return layout->element && layout->element->size &&
	       FIND_FIELDS(typing, layout, "ctrl", "items", "bucket_mask");
}

static void follow_table(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	struct pointer *control = visit_pointer(visit, offset + layout->fields[TABLE_CONTROL]);
	uint64_t depth = control ? pointer_depth(visit->graph, visit->node, control) : 0,
		 size = layout->element->size;
	uint64_t buckets = container_word(visit, layout, offset, TABLE_MASK) + 1;
	if (!control || !buckets || buckets > depth / size)
		return;
	control->link = LINK_PLAIN;
	struct label label = {layout->element, FORM_STORAGE, .offset = depth - buckets * size,
	                      .name = pool_format(&visit->typing->pool, "%s buckets", layout->type->name),
	                      .reason = "a hash table keeps its values there"};
	if (!typer_label_storage(visit->typer, control->target, label))
		return;
	struct route route = visit_route(visit, layout->element);
	for (uint64_t i = buckets; graph_has_pointers(visit->graph, control->target) && i--;)
		if (graph_number(visit->graph, control->target, depth + i, 1) < 0x80)
			typer_add_work(visit->typer,
			               (struct work){control->target, route, 1, .offset = depth - (i + 1) * size,
			                             .type = layout->element});
}

const struct container rust_table_container = {{"std::collections::hash::map::HashMap<",
                                                "std::collections::hash::set::HashSet<",
                                                "hashbrown::raw::RawTable<"},
                                               prepare_table,
                                               follow_table,
                                               .describe = describe_vec};

// Every pointer to a node of a B-tree is declared as one to a leaf. An inner node is a leaf followed by its edges.
enum { NODE_LENGTH, NODE_KEYS, NODE_VALUES };

static bool prepare_btree_node(struct typing *typing, struct layout *layout)
{
	const struct type *keys = container_member_type(typing, layout->type, "keys");
	layout->element = type_argument(typing->types, layout->type, 0);
	layout->block = type_argument(typing->types, layout->type, 1);
	layout->capacity = keys ? keys->count : 0;
	layout->may_be_longer = true;
	if (layout->element && layout->block)
		layout->name = pool_format(&typing->pool, "BTreeMap<%s, %s> node", layout->element->name,
		                           layout->block->name);
	return layout->element && layout->block && FIND_FIELDS(typing, layout, "len", "keys", "vals");
}

static void follow_btree_node(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	uint64_t length = graph_number(visit->graph, visit->node, offset + layout->fields[NODE_LENGTH], 2);
	uint64_t word = visit->graph->word_size, edges = offset + layout->type->size;
	if (length > layout->capacity)
		return;
	typer_doubt(visit->typer, visit->node, 0, UINT64_MAX);
	for (uint64_t i = 0; i < length; i++) {
		visit_value(visit, layout->element, offset + layout->fields[NODE_KEYS] + i * layout->element->size);
		visit_value(visit, layout->block, offset + layout->fields[NODE_VALUES] + i * layout->block->size);
	}
	for (uint64_t i = 0;
	     i <= length && edges + (layout->capacity + 1) * word <= graph_span(visit->graph, visit->node); i++)
		visit_follow(visit, edges + i * word, layout->type);
}

static void describe_btree_node(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                struct text *ret)
{
	describe_length(graph_number(visit->graph, visit->node, offset + layout->fields[NODE_LENGTH], 2), ret);
}

const struct container rust_btree_node_container = {{"alloc::collections::btree::node::LeafNode<"},
                                                    prepare_btree_node,
                                                    follow_btree_node,
                                                    .describe = describe_btree_node};
