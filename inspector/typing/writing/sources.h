// Where pointers come from. Blocks that one field points at tend to have one type, but a general container's field
// points at other things in each container. So a source is a field together with the last few fields that led to
// it.
#pragma once

#include "typing/candidates/catalog.h"
#include "typing/facts/tags.h"
#include "typing/weighing/blocks.h"
#include "values/reader.h"

enum { NO_SOURCE = 0, CONTEXT_DEPTH = 3 };

/** The sources that one kind of tag can serve: all pointers to one struct, or one `void *` or union anywhere. */
struct family {
	tag_bits_vector members; // that may be the tag
	struct tag_bits tag;
	bool is_tag_proven;   // by the data; else it is only the nearest enum
	unsigned tag_version; // counts its changes
	VECTOR(struct tag_example) examples;
	uint64_t seen, searched_at; // pointers, and how many there were at the last search for a tag
	u32_vector groups;
	int32_t callbacks[MAX_CALLBACKS]; // where the holder may point at code, from the pointer; else 0
};

struct source {
	struct fact fact; // what its pointers say, but for where they are and where they point
	bool is_spare;    // they are mere words among spare bytes, and often stale
	uint32_t family;
	uint64_t context[CONTEXT_DEPTH]; // hashes of the last field, of the last two, and so on
	struct circumstances circumstances;
	unsigned size_count;   // how many sizes its targets have, apart from text
	uint64_t largest_size; // of those

	// Most of a large heap hangs on a few fields whose targets are all alike. Those need no look after a while.
	uint32_t usual_label, usual_size; // the size is 0 for strings, which have any size but no pointers
	int32_t usual_count;
};

struct sources {
	struct catalog *catalog;
	VECTOR(struct source) list;
	VECTOR(struct family) families;
	struct map by_key, families_by_key;
};

void sources_init(struct sources *sources, struct catalog *catalog);
void sources_free(struct sources *sources);

/** A source that no field stands for, such as a root. One key always gives the same. */
uint32_t sources_origin(struct sources *sources, uint64_t key, const struct circumstances *circumstances);

/** A field that a reading has met, in values that were reached through `parent`. */
struct met_field {
	uint32_t parent;
	bool is_unsure;      // the values may be stale
	uint64_t path;       // as in struct reading
	struct type *around; // as in struct work
	const struct value_run *run;
	const struct pointer_field *field;
};

static inline uint64_t sources_key(const struct sources *sources, const struct met_field *met)
{
	uint64_t field = (met->path << 1 | met->is_unsure) + ((uint64_t)met->field->target->id << 40);
	return sources->list.items[met->parent].context[CONTEXT_DEPTH - 1] ^ field;
}

/** NO_SOURCE if the field is new. */
static inline uint32_t sources_find(const struct sources *sources, const struct met_field *met)
{
	return map_get(&sources->by_key, sources_key(sources, met));
}

uint32_t sources_add(struct sources *sources, const struct met_field *met);

/** Keeps a fair sample of the family's pointers. */
void family_note(struct family *family, struct subject *subject);
/** The functions, or tables of them, that the example's holder points at. The result is a hash of them. */
uint64_t family_callbacks(const struct family *family, const struct graph *graph, const struct tag_example *example,
                          uint64_t ret[MAX_CALLBACKS]);
/** Searches for a tag, if many pointers have been seen since the last time. Returns whether the tag has changed. */
bool family_update_tag(struct family *family, const struct graph *graph);
