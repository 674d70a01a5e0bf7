// Whose objects are, by what their words point at. In a group a clue counts only if most members have it at the
// same offset, which stale words and chance do not manage.
#include "descriptions/describer.h"

enum {
	GROUP_WORDS = 1024,    // are read of each member; one object alone has no others to expose its stale words
	LARGEST_STRUCT = 4000, // a larger block is a pool or an array, and its first words speak only for a part
	USUAL_PERCENT = 50,    // of the sample have the same clue
	VARYING_PERCENT = 80,  // or, at one offset, clues of the same kind
};

struct clue {
	unsigned slot;
	const struct referent *referent;
};

typedef VECTOR(struct clue) clue_vector;

// Any object can point at free() or, by a stale word, into malloc's own data.
static bool is_telling(const struct referent *referent)
{
	return referent->kind != REFERENT_NONE &&
	       (referent->kind >= REFERENT_METHODS || !module_is_system(referent->module));
}

static void gather_clues(struct describer *describer, uint32_t object, size_t words, clue_vector *ret)
{
	unsigned word = describer->graph->word_size;
	uint8_t bytes[GROUP_WORDS * sizeof(uint64_t)];
	size_t size = object_read(describer->graph, object, 0, bytes, words * word);
	for (size_t slot = 0; slot < size / word; slot++) {
		const struct referent *referent = referent_at(describer, load_number(bytes + slot * word, word));
		if (is_telling(referent))
			vector_push(ret, (struct clue){.slot = slot, .referent = referent});
	}
}

const char *describe_label(struct describer *describer, uint32_t object)
{
	if (graph_span(describer->graph, object) > LARGEST_STRUCT)
		return NULL;
	clue_vector clues = {0};
	gather_clues(describer, object, MEMBER_WORDS, &clues);
	const struct referent *best = NULL;
	vector_each(clue, &clues)
		if (clue->referent->kind >= REFERENT_FUNCTION && (!best || clue->referent->kind > best->kind))
			best = clue->referent;
	vector_free(&clues);
	return best ? best->name : NULL;
}

struct verdict {
	const struct clue *clue;
	size_t votes;
	bool varies; // other members have other clues of this kind in its place
};

static uint64_t name_key(const struct clue *clue)
{
	bool is_anywhere = clue->referent->kind == REFERENT_MODULE;
	return hash_pair(is_anywhere ? GROUP_WORDS : clue->slot, (uintptr_t)clue->referent->name);
}

static uint64_t kind_key(const struct clue *clue)
{
	return hash_pair(clue->slot, clue->referent->kind);
}

static bool is_better(const struct verdict *a, const struct verdict *b)
{
	if (!b->clue)
		return true;
	if (a->clue->referent->kind != b->clue->referent->kind)
		return a->clue->referent->kind > b->clue->referent->kind;
	return a->votes != b->votes ? a->votes > b->votes : a->clue->slot < b->clue->slot;
}

static struct verdict vote(struct describer *describer, const struct sample *sample, clue_vector *clues)
{
	AUTO_MAP votes = {0};
	AUTO_MAP voters = {0};
	for (size_t i = 0; i < sample->count; i++) {
		size_t first = clues->count;
		gather_clues(describer, sample->objects[i], sample->count > 1 ? GROUP_WORDS : MEMBER_WORDS, clues);
		for (size_t next = first; next < clues->count; next++) {
			uint64_t keys[] = {name_key(&clues->items[next]), kind_key(&clues->items[next])};
			for (size_t key = 0; key < LENGTH(keys); key++)
				if (map_claim(&voters, hash_pair(i, keys[key])))
					map_put(&votes, keys[key], map_get(&votes, keys[key]) + 1);
		}
	}
	struct verdict best = {0};
	vector_each(clue, clues) {
		struct verdict verdict = {.clue = clue, .votes = map_get(&votes, name_key(clue))};
		verdict.varies = !is_share(verdict.votes, sample->count, USUAL_PERCENT);
		if (clue->referent->kind == REFERENT_MODULE && clue->referent->module->is_executable)
			continue;
		bool is_usual_kind = clue->referent->kind >= REFERENT_FUNCTION &&
		                     is_share(map_get(&votes, kind_key(clue)), sample->count, VARYING_PERCENT);
		if ((!verdict.varies || is_usual_kind) && is_better(&verdict, &best))
			best = verdict;
	}
	return best;
}

// Object systems that make their classes at run time keep them in the heap, and begin each instance with its class.
static const char *label_of_class(struct describer *describer, const struct sample *sample)
{
	const struct graph *graph = describer->graph;
	const struct pointer *first = graph_pointer_at(graph, sample->objects[sample->count / 2], 0);
	size_t votes = 0;
	for (size_t i = 0; first && i < sample->count; i++) {
		const struct pointer *pointer = graph_pointer_at(graph, sample->objects[i], 0);
		votes += pointer && pointer->target == first->target;
	}
	if (votes < 2 || !is_share(votes, sample->count, USUAL_PERCENT))
		return NULL;
	const char *type = typing_label(describer->typing, first->target)->name;
	return type ? type : describe_label(describer, first->target);
}

static void add_verdict(const struct verdict *verdict, struct text *ret)
{
	static const char *const introductions[] = {
		[REFERENT_CODE] = "with the handler",    [REFERENT_MODULE] = "from",
		[REFERENT_VARIABLE] = "pointing at",     [REFERENT_FUNCTION] = "with the handler",
		[REFERENT_METHODS] = "with the methods", [REFERENT_STRING] = "labelled",
		[REFERENT_CLASS] = "containing",
	};
	const struct referent *referent = verdict->clue->referent;
	bool is_one_method = referent->kind == REFERENT_METHODS && referent->is_indirect;
	text_format(ret, " %s %s%s", is_one_method ? "with the method" : introductions[referent->kind],
	            referent->name, verdict->varies ? " or the like" : "");
	if (referent->kind == REFERENT_STRING && !referent->module->is_executable)
		text_format(ret, " by %s", referent->module->name);
}

void sample_label(struct describer *describer, const struct sample *sample, struct description *description,
                  struct text *ret)
{
	clue_vector clues = {0};
	struct verdict verdict = vote(describer, sample, &clues);
	bool is_named = verdict.clue && verdict.clue->referent->kind >= REFERENT_FUNCTION;
	const char *class = is_named ? NULL : label_of_class(describer, sample);
	if (class)
		text_format(ret, " pointing at one %s", class);
	else if (verdict.clue)
		add_verdict(&verdict, ret);
	if (class || (verdict.clue && verdict.clue->referent->kind != REFERENT_CODE))
		description->label = pool_intern(&describer->pool, ret->items);
	description->module = verdict.clue ? verdict.clue->referent->module : NULL;
	vector_free(&clues);
}
