// The safest thing to say about the members of a group that has no winner, which is often nothing.
#include "typing/bytes.h"
#include "typing/groups.h"

enum { LARGEST_HEADER = 64 };

static bool is_link(struct typer *typer, struct type *type)
{
	return layout_of(typer->typing, type)->is_recursive && type->size <= 4 * (uint64_t)typer->graph->word_size;
}

static struct label fallback_for_record(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	struct type *base = question->base;
	struct room room = typer_room(typer, object, question->offset);
	struct label label = {
		base, FORM_NONE, EVIDENCE_INFERRED, question->offset,
		.reason = "a pointer of that type points at it, and no struct of its size has one there"};
	if (!question->offset && base->size >= room.least && base->size <= room.most)
		return (struct label){base, FORM_ONE, group->evidence,
		                      .reason = "a pointer of that type points at it"};
	if (group->verdict.had_candidates || question->offset > LARGEST_HEADER || base->size > room.most)
		return label;
	if (base->size >= room.least)
		label.form = is_link(typer, base) ? FORM_NONE : FORM_ONE;
	else if (room_fits_array(room, base->size) && !layout_of(typer->typing, base)->is_recursive)
		label.form = question->offset && question->offset % base->size == 0 ? FORM_NONE : FORM_ARRAY;
	else if (!question->offset)
		label.form = FORM_TAILED;
	return label;
}

static struct label fallback_for_bytes(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct graph *graph = typer->graph;
	const struct question *question = &group->question;
	const struct field_summary *field = group->field;
	bool has_pointers = graph_has_pointers(graph, object);
	if (question->base->size && !question->offset)
		return (struct label){question->base, FORM_ARRAY, group->evidence,
		                      .reason = "a pointer of that type points at it"};
	bool is_text = bytes_are_only_text(graph, object, 0);
	if (question->base->kind == TYPE_CHAR && !has_pointers)
		is_text |= question->offset < graph->word_size || bytes_are_text(graph, object, 0) ||
		           (question->offset <= LARGEST_HEADER / 2 &&
		            bytes_are_only_text(graph, object, question->offset));
	else if (question->base->kind == TYPE_VOID && question->offset % graph->word_size &&
	         question->offset <= LARGEST_HEADER / 2)
		is_text |= bytes_are_only_text(graph, object, question->offset);
	if (is_text)
		return (struct label){typer->types->char_type, FORM_ARRAY, EVIDENCE_INFERRED,
		                      .reason = "it holds text"};
	bool is_raw = field->raw >= (field->measured > field->unmeasured ? 1 : 3) &&
	              field->raw >= 4 * field->structured && !question->needs_strong_proof && !question->offset;
	return (struct label){typer->types->byte_type, is_raw ? FORM_ARRAY : FORM_NONE, EVIDENCE_INFERRED,
	                      .reason = "the blocks behind that field have no fixed size and no structure"};
}

void group_apply_fallback(struct typer *typer, const struct group *group, uint32_t object)
{
	struct label label = type_is_record(group->question.base) ? fallback_for_record(typer, group, object)
	                                                          : fallback_for_bytes(typer, group, object);
	if (label.form && !typer_is_typed(typer, object))
		typer_label(typer, object, label, group->route);
}
