#include "links/word_tables.h"

#include "values/container.h"

enum { MOST_TABLE_WORDS = 512, MOST_STEPS = 4 * MOST_TABLE_WORDS };

/** Where a value lies in the table's type. */
struct part {
	uint64_t offset;
	enum link_kind imposed;
	unsigned *steps_left; // for the whole table, as in damaged DWARF a type may contain itself
};

/** Whether all that the reader would report of the step begins with a pointer among the step's own words. */
static bool keeps_to_itself(const struct step *step)
{
	const struct clause *clause = step->clause;
	return step->kind <= STEP_REPEAT || (step->kind == STEP_CLAUSE && clause->form <= CLAUSE_ARRAY &&
	                                     clause_is_on_member(clause) && !clause->at && !clause->reaches_beyond);
}

static uint32_t count_idle_words(struct values *values, const struct step *step)
{
	size_t reporting = 0;
	vector_each(own, &layout_of(values, step->type)->steps)
		reporting += !step_is_text_in_place(own);
	uint64_t end = step->clause->subject->number + values->graph->word_size;
	return reporting == 1 && step->type->size > end ? (step->type->size - end) >> values->graph->word_shift : 0;
}

static void put_word(struct word_table *table, const struct graph *graph, uint64_t offset, struct pointer_word word)
{
	if (!(offset % graph->word_size) && offset / graph->word_size < table->count)
		table->words[offset / graph->word_size] = word;
}

/** False if the type cannot have a table. */
static bool add_words(struct word_table *table, struct values *values, struct type *type, struct part part)
{
	vector_each(step, &layout_of(values, type)->steps) {
		uint64_t offset = part.offset + step->offset;
		enum link_kind link = link_imposed(step->link, part.imposed);
		if (!keeps_to_itself(step) || !--*part.steps_left)
			return false;
		if (step->is_in_union)
			continue;
		if (step->kind == STEP_POINTER)
			put_word(table, values->graph, offset,
			         (struct pointer_word){
					 .step = step, .link = link, .takes_any = step->type->kind != TYPE_STRUCT});
		else if (step->kind == STEP_CLAUSE && step->clause->is_simple_buffer)
			put_word(table, values->graph, offset + step->clause->subject->number,
			         (struct pointer_word){.step = step,
			                               .link = link_imposed(step->clause->link, link),
			                               .buffer = step->clause,
			                               .idle_words = count_idle_words(values, step)});
		bool has_elements = step->kind == STEP_REPEAT && step->type->size;
		for (uint64_t i = 0;
		     has_elements && i < step->count && offset / values->graph->word_size < table->count;
		     i++, offset += step->type->size)
			if (!add_words(table, values, step->type,
			               (struct part){
					       .offset = offset, .imposed = link, .steps_left = part.steps_left}))
				return false;
	}
	return true;
}

struct word_table word_table_of(struct typing *typing, const struct label *label, struct pool *pool)
{
	unsigned word = typing->graph->word_size;
	bool is_array = label->form == FORM_ARRAY && label->type->size && !(label->type->size % word);
	if ((label->form != FORM_ONE && !is_array) || label->offset || label_needs_container(label) ||
	    label->type->kind == TYPE_OPAQUE || label->type->size / word > MOST_TABLE_WORDS)
		return (struct word_table){0};
	struct word_table table = {
		.count = label->type->size / word, .is_array = is_array, .is_storage = label->is_storage};
	table.words = pool_allocate(pool, (table.count + 1) * sizeof *table.words);
	unsigned steps_left = MOST_STEPS;
	bool is_suited = add_words(&table, typing->values, label->type,
	                           (struct part){.imposed = LINK_PLAIN, .steps_left = &steps_left});
	return is_suited ? table : (struct word_table){0};
}
