// The words that the findings about objects share.
#include "debuginfo/type_names.h"
#include "views/findings/pools.h"

enum { LEAST_BULK_PERCENT = 40 };

void sentence_add(struct text *sentence, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *remark = string_vformat(format, arguments);
	va_end(arguments);
	if (sentence->count + strlen(remark) <= LONGEST_EXPLANATION)
		text_add(sentence, remark);
}

const char *sentence_finish(struct finder *finder, struct text *sentence)
{
	if (sentence->count > LONGEST_EXPLANATION) {
		text_cut(sentence, LONGEST_EXPLANATION - strlen("..."));
		text_add(sentence, "...");
	}
	return pool_intern(finder->pool, text_string(sentence));
}

const char *name_entries(struct finder *finder, const struct entries *entries)
{
	struct describer *describer = finder->structures->describer;
	const u32_vector *sample = &entries->sample;
	// A type's remark must follow its name at once.
	bool has_remark =
		graph_runtime_type(finder->analysis->graph, structure_node(finder->structures, entries->part))
			->remark;
	const char *text = finder->query->hides_values || has_remark
	                           ? NULL
	                           : describe_text(describer, sample->items, sample->count);
	const char *quote = text ? text_quote(finder->pool, text) : NULL;
	const char *pools = name_pools(finder, entries->part, entries->count);
	const char *name = entries->name ? name_abridge(finder->pool, pools ? pools : entries->name)
	                                 : describe_objects(describer, sample->items, sample->count).phrase;
	return pool_format(finder->pool, "%s %s%s", human_count(entries->count).text, name,
	                   quote ? pool_format(finder->pool, " holding \"%s\"", quote) : "");
}

struct makeup_words name_makeup(struct finder *finder, const struct makeup *makeup, uint64_t bytes)
{
	struct structures *structures = finder->structures;
	const struct entries *entries = &makeup->entries, *bulk = &makeup->bulk;
	bool is_apart =
		structure_at(structures, bulk->part)->group != structure_at(structures, entries->part)->group &&
		bulk->shallow >= bytes / 100 * LEAST_BULK_PERCENT && bulk->shallow > entries->shallow &&
		(entries->name || bulk->name ||
	         structure_at(structures, bulk->part)->parent != structure_at(structures, entries->part)->parent);
	struct makeup_words words = {.entries = name_entries(finder, entries),
	                             .is_named = entries->name && part_is_programs_own(structures, entries->part),
	                             .bulk = ""};
	if (!is_apart)
		return words;
	const char *way = structure_is_within(structures, bulk->part, entries->part)
	                          ? structure_path_from(structures, entries->part, bulk->part)
	                          : "";
	bool has_way = strchr(way, '.');
	words.bulk = pool_format(finder->pool, "; %u%% of it is %s%s%s", percent_of(bulk->shallow, bytes),
	                         name_entries(finder, bulk), has_way ? " in " : "", has_way ? way : "");
	return words;
}
