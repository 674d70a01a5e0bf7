// The typed values that a label, or a root's type, stands for.
#include "typing/typing.h"

static struct value_run run_of(uint32_t node, struct type *type, struct range bytes)
{
	return (struct value_run){
		.node = node,
		.link = LINK_PLAIN,
		.offset = bytes.start,
		.count = type->size && bytes.end > bytes.start ? (bytes.end - bytes.start) / type->size : 0,
		.type = type};
}

static struct value_run one_of(uint32_t node, struct type *type, uint64_t offset)
{
	return (struct value_run){.node = node, .link = LINK_PLAIN, .offset = offset, .count = 1, .type = type};
}

size_t typing_whole_values(struct typing *typing, uint32_t node, struct value_run ret[2])
{
	const struct root *root = graph_root(typing->graph, node);
	const struct label *label = root ? NULL : typing_label(typing, node);
	struct type *type = root ? root->type : label->form > FORM_PART ? label->type : NULL;
	if (!type || type->kind == TYPE_OPAQUE)
		return 0;
	if (root) {
		bool is_open = type->kind == TYPE_ARRAY && !type->count;
		ret[0] =
			is_open ? run_of(node, type->target, (struct range){0, root->size}) : one_of(node, type, 0);
		return 1;
	}
	struct range rest = {label->offset, block_span(typing->graph->objects, node)};
	if (label->form >= FORM_ARRAY) {
		ret[0] = run_of(node, type,
		                label->form == FORM_ARRAY && label->is_storage ? typing_used_part(typing, node)
		                                                               : rest);
		return 1;
	}
	ret[0] = one_of(node, type, label->offset);
	const struct layout *layout = label->form == FORM_TAILED ? layout_of(typing->values, type) : NULL;
	if (!layout || !layout->tail_element)
		return 1;
	rest.start += layout->tail_offset;
	ret[1] = run_of(node, layout->tail_element, rest);
	return 2;
}

bool typing_value_at(struct typing *typing, uint32_t node, uint64_t offset, struct typed_value *ret)
{
	struct value_run runs[2];
	size_t count = typing_whole_values(typing, node, runs);
	const struct value_run *run = &runs[count == 2 && offset >= runs[1].offset];
	if (!count || offset < run->offset || !run->type->size)
		return false;
	uint64_t index = run->count == 1 ? 0 : (offset - run->offset) / run->type->size;
	*ret = (struct typed_value){
		.node = node, .offset = run->offset + index * run->type->size, .type = run->type};
	return index < run->count;
}
