// The safest thing to say about the members of a group that has no winner, which is often nothing.
#include "typing/bytes.h"
#include "typing/groups.h"

enum { LARGEST_HEADER = 64 };

/** Whether the rest of the object looks like the members of a larger struct, of which we have no description. */
static bool may_be_derived(struct typer *typer, const struct question *question, uint32_t object)
{
	const struct graph *graph = typer->graph;
	struct type *base = question->base;
	const struct layout *layout = layout_of(typer->typing->values, base);
	if (type_notes_of(typer->typing, base)->precedent_count &&
	    room_fits_loosely(typer, question->room, base->size))
		return false;
	bool is_bare_header =
		base->size <= 4 * (uint64_t)graph->word_size && (layout->tag.type || layout->is_recursive);
	const struct pointer *later = graph_pointer_from(graph, object, question->start + base->size);
	return base->language != LANGUAGE_C ||
	       (is_bare_header && later != graph->pointers.items + graph->first[object + 1]);
}

// Objects of one kind have one type, whatever their unset fields hold.
static enum form form_of_siblings(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	struct type *winner = group->field->winner;
	if (!group_is_of_one_kind(typer, group) || winner->size > question->room.most ||
	    !type_contains(typer->types, winner, question->offset, question->base))
		return FORM_NONE;
	if (layout_of(typer->typing->values, winner)->tail_element)
		return match_one(typer, winner, object, question->start).contradictions ? FORM_NONE : FORM_TAILED;
	return room_fits_loosely(typer, question->room, winner->size) ? FORM_ONE : FORM_NONE;
}

/** For a base that no struct of the object's size has in that place. */
static enum form form_of_base(struct typer *typer, const struct question *question, uint32_t object)
{
	struct type *base = question->base;
	uint64_t inset = question->offset, offset = question->start + inset;
	struct room room = inset ? typer_room(typer, object, offset) : question->room;
	if (inset > LARGEST_HEADER || base->size > room.most)
		return FORM_NONE;
	if (base->size >= room.least)
		return layout_is_link(typer->typing, base) ? FORM_NONE : FORM_ONE;
	if (typer_has_payload(typer, base, object, offset))
		return inset ? FORM_NONE : FORM_TAILED;
	if (room_fits_array(room, base->size) && !layout_of(typer->typing->values, base)->is_recursive &&
	    typer_repeats(typer, base, object, offset))
		return inset && inset % base->size == 0 ? FORM_NONE : FORM_ARRAY;
	return inset || may_be_derived(typer, question, object) ? FORM_NONE : FORM_TAILED;
}

static struct label fallback_for_record(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	struct type *base = question->base;
	enum form form = form_of_siblings(typer, group, object);
	if (form)
		return (struct label){group->field->winner, form, EVIDENCE_INFERRED, question->start,
		                      .reason =
		                              "the others in the same list, or with the same tag, have that type"};
	if (!question->offset && base->size >= question->room.least && base->size <= question->room.most)
		return (struct label){base, FORM_ONE, group->evidence, question->start, .reason = REASON_DECLARED};
	return (struct label){
		base, group->verdict.had_candidates ? FORM_NONE : form_of_base(typer, question, object),
		EVIDENCE_INFERRED, question->start + question->offset,
		.reason = "a pointer of that type points at it, and no struct of its size has one there"};
}

// A string may have a short header, such as its length, which pointers to it pass over.
static bool holds_text(const struct graph *graph, const struct question *question, uint32_t object)
{
	uint64_t start = question->start, inset = question->offset;
	bool has_header = inset && inset <= LARGEST_HEADER / 2;
	if (bytes_are_only_text(graph, object, start))
		return true;
	if (question->base->kind == TYPE_CHAR && !graph_has_pointers(graph, object))
		return inset < graph->word_size || bytes_are_text(graph, object, start) ||
		       (has_header && bytes_are_only_text(graph, object, start + inset));
	if (question->base->kind != TYPE_VOID || !has_header || inset % graph->word_size == 0)
		return false;
	return bytes_are_only_text(graph, object, start + inset) ||
	       (inset % 2 && !graph_has_pointers(graph, object) && bytes_are_text(graph, object, start + inset));
}

static struct label fallback_for_bytes(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	const struct field_summary *field = group->field;
	if (question->base->size && !question->offset)
		return (struct label){question->base, FORM_ARRAY, group->evidence, question->start,
		                      .reason = REASON_DECLARED};
	if (holds_text(typer->graph, question, object))
		return (struct label){typer->types->char_type, FORM_ARRAY, EVIDENCE_INFERRED, question->start,
		                      .reason = "it holds text"};
	bool is_raw = field->raw >= (field->measured > field->unmeasured ? 1 : 3) &&
	              field->raw >= 4 * field->structured && !question->needs_strong_proof && !question->offset;
	return (struct label){typer->types->byte_type, is_raw ? FORM_ARRAY : FORM_NONE, EVIDENCE_INFERRED,
	                      question->start,
	                      .reason = "the blocks behind that field have no fixed size and no structure"};
}

void group_apply_fallback(struct typer *typer, const struct group *group, uint32_t object)
{
	struct label label = type_is_record(group->question.base) ? fallback_for_record(typer, group, object)
	                                                          : fallback_for_bytes(typer, group, object);
	if (label.form && !typer_is_typed(typer, object))
		typer_label(typer, object, label, group->route);
}
