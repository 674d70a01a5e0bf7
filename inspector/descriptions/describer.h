// What the parts of a description share. Each part answers one question about a sample of objects.
#pragma once

#include "base/text.h"
#include "descriptions/descriptions.h"

struct describer {
	struct typing *typing;
	const struct graph *graph;
	struct program *program;
	struct map referents; // by address
	struct pool pool;
};

struct sample {
	uint32_t objects[SAMPLE_SIZE];
	size_t count;
};

/** Only so many words at the start of an object are taken for the members of a struct. */
enum { MEMBER_WORDS = 64 };

static inline bool is_share(size_t part, size_t whole, unsigned percent)
{
	return part && 100 * part >= percent * whole;
}

// samples.c

struct sample sample_of(const uint32_t *objects, size_t count);

/** Reads as much of `size` bytes as the object has from the offset on, and returns how many. 0 if they are lost. */
size_t object_read(const struct graph *graph, uint32_t object, uint64_t offset, uint8_t *ret, size_t size);

/** A place for a window of that size, somewhere in the object. The same `turn` gives the same place. */
uint64_t object_window(const struct graph *graph, uint32_t object, size_t size, size_t turn);

/** Whether the number is an address of the process. */
bool is_address(const struct graph *graph, uint64_t value);

// excerpts.c

enum { BYTES_SEARCHED = 8 << 10 }; // for one excerpt

/** Stands at either end of a run that goes on outside the excerpt. */
#define CUT "\1"

/** Writes the first runs of text that the object has from the offset on, one a line. False if it has only zeros. */
bool take_excerpt(const struct graph *graph, uint32_t object, uint64_t offset, struct text *ret);

/** Likewise for the strings that it points at. */
void take_excerpt_of_targets(const struct graph *graph, uint32_t object, struct text *ret);

// referents.c

/** What a word can point at in a module, in rising order of how much it says about the word's holder. */
enum referent_kind {
	REFERENT_NONE,
	REFERENT_CODE,     // of the executable, without a name: it goes by its offset
	REFERENT_MODULE,   // other code or data without a name
	REFERENT_VARIABLE, // data with a symbol
	REFERENT_FUNCTION,
	REFERENT_METHODS, // a table of functions, named after its symbol or one of them
	REFERENT_STRING,  // a constant string, or a static record that begins with one
	REFERENT_CLASS,   // a vtable
};

struct referent {
	enum referent_kind kind;
	const char *name; // interned; in quotes for a string, and with () for a function
	const struct module *module;
	bool is_indirect; // the name is that of something which the record at the address points at
};

/** Never NULL. */
const struct referent *referent_at(struct describer *describer, uint64_t address);

// labels.c

/** Writes whose the objects are, as in ` labelled "parser"`, to an empty text, and notes it in the description. */
void sample_label(struct describer *describer, const struct sample *sample, struct description *description,
                  struct text *ret);

// shapes.c

enum string_form { NO_STRING, STRING_INLINE, STRING_APART };

/** Whether the object is just one string of libstdc++, and where its characters are. */
enum string_form lone_string_form(const struct graph *graph, uint32_t object);

/** A noun in the singular for how the objects are linked, as "tree node"; or NULL. */
const char *sample_shape(const struct describer *describer, const struct sample *sample);

// fillings.c

extern const char TEXT_FILLING[];

/** What the objects hold, as in "full of JPEG images"; or TEXT_FILLING; or NULL. */
const char *sample_filling(const struct graph *graph, const struct sample *sample);

/** The size of the records into which the program has cut these large blocks; or 0. */
uint64_t sample_record_size(const struct graph *graph, const struct sample *sample);
