// The table of labels, and what a label says about its object.
#include "typing/labels.h"

const char *label_name(struct typing *typing, struct type *type, enum form form)
{
	const char *name = layout_name(layout_of(typing->values, type));
	return form >= FORM_ARRAY ? pool_format(&typing->pool, "%s[]", name) : name;
}

static uint64_t label_key(const struct label *label)
{
	uint64_t grade = (label->form * EVIDENCE_COUNT + label->evidence) * 16 + label->is_certain +
	                 2 * label->is_storage + 4 * label->is_index + 8 * label->is_standalone;
	uint64_t parts[] = {(uintptr_t)label->type, (uintptr_t)label->name, (uintptr_t)label->reason,
	                    label->offset << 12 | grade};
	return hash_bytes(parts, sizeof parts);
}

uint32_t typing_find_label(const struct typing *typing, struct label label)
{
	return map_get(&typing->label_ids, label_key(&label));
}

uint32_t typing_intern_label(struct typing *typing, struct label label)
{
	uint64_t key = label_key(&label);
	uint32_t id = map_get(&typing->label_ids, key);
	if (!id) {
		id = typing->labels.count;
		if (!label.name && label.form > FORM_PART)
			label.name = label_name(typing, label.type, label.form);
		packed_expect(&typing->label_of, id);
		vector_push(&typing->labels, label);
		map_put(&typing->label_ids, key, id);
	}
	return id;
}

const char *evidence_name(enum evidence evidence)
{
	static const char *const names[] = {"none", "inferred", "declared", "exact", "hint"};
	return names[evidence];
}

static int compare_objects(const void *left, const void *right)
{
	return COMPARE(((const struct partly_used *)left)->object, ((const struct partly_used *)right)->object);
}

void typing_sort_partly_used(struct typing *typing)
{
	vector_sort(&typing->partly_used, compare_objects);
}

struct range typing_used_part(const struct typing *typing, uint32_t object)
{
	const struct partly_used *part =
		!typing->partly_used.count
			? NULL
			: bsearch(&(struct partly_used){.object = object}, typing->partly_used.items,
	                          typing->partly_used.count, sizeof *part, compare_objects);
	if (part)
		return (struct range){part->start, part->end};
	const struct label *label = typing_label(typing, object);
	uint64_t size = graph_span(typing->graph, object) - label->offset;
	return (struct range){label->offset,
	                      label->offset + size -
	                              (label->type && label->type->size ? size % label->type->size : 0)};
}

void typing_each_pointer_field(struct typing *typing, uint32_t object,
                               void (*visit)(void *context, uint64_t offset), void *context)
{
	const struct label *label = typing_label(typing, object);
	struct range used = {label->offset, label->offset + 1};
	if (label->form == FORM_ARRAY && label->is_certain && label->type->size)
		used = typing_used_part(typing, object);
	else if (label->form != FORM_ONE && label->form != FORM_TAILED)
		return;
	const struct layout *layout = layout_of(typing->values, label->type);
	for (uint64_t at = used.start; layout->steps.count && at < used.end; at += max_u64(label->type->size, 1))
		vector_each(step, &layout->steps)
			if (step->kind == STEP_POINTER && !link_is_weak(step->link) && !step->is_in_union)
				visit(context, at + step->offset);
}
