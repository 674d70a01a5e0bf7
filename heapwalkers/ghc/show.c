// Writes a value as Haskell would, as far as the heap tells. Nothing is evaluated: a thunk is `_`.
//
// The heap does not keep the order of a constructor's fields, only that pointers come first; nor the types of
// unpacked fields, which are shown as what they most look like.
#include "heapwalkers/ghc/show.h"

#include <inttypes.h>
#include <math.h>

enum { DEEPEST = 3, MOST_ITEMS = 8, MOST_CHARACTERS = 60, LONG_ENOUGH = 160, MOST_CAFS = 8 };

static void show(struct ghc *ghc, uint64_t pointer, unsigned depth, bool is_argument, struct text *text);

bool ghc_value(struct ghc *ghc, uint64_t pointer, struct closure *ret)
{
	for (unsigned step = 0; step < MOST_CAFS && ghc_closure(ghc, ghc_resolve(ghc, pointer), ret); step++) {
		if (ret->info->type != IND_STATIC)
			return true;
		pointer = ghc_word(ghc, ret->address + INDIRECTEE);
	}
	return false;
}

static uint64_t field_of(struct ghc *ghc, const struct closure *closure, uint64_t index)
{
	return ghc_word(ghc, closure->address + (1 + index) * WORD);
}

static void show_real(double value, int digits, struct text *text)
{
	size_t start = text->count;
	text_format(text, "%.*g", digits, value);
	if (!strpbrk(text->items + start, ".en"))
		text_add(text, ".0");
}

void ghc_show_word(struct ghc *ghc, uint64_t word, struct text *text)
{
	double size = fabs(as_double(word));
	if (size > 1e-12 && size < 1e15)
		show_real(as_double(word), 15, text);
	else if (word > UINT32_MAX && ranges_find(&ghc->heap->snapshot->mappings, word))
		text_format(text, "%#" PRIx64, word);
	else
		text_format(text, "%" PRId64, (int64_t)word);
}

static void show_character(uint32_t code, char quote, struct text *text)
{
	if (code == '\n')
		text_add(text, "\\n");
	else if (code < ' ' || code > '~')
		text_format(text, "\\%" PRIu32, code);
	else
		text_format(text, code == '\\' || code == (uint32_t)quote ? "\\%c" : "%c", (char)code);
}

static uint32_t unit_at(struct ghc *ghc, uint64_t address, unsigned size)
{
	return low_bits(ghc_word(ghc, untag(address)) >> address % WORD * 8, size * 8);
}

/** A string of `count` code units, each of `size` bytes. */
static void show_units(struct ghc *ghc, uint64_t start, uint64_t count, unsigned size, struct text *text)
{
	text_add(text, "\"");
	for (uint64_t i = 0; i < min_u64(count, MOST_CHARACTERS); i++)
		show_character(unit_at(ghc, start + i * size, size), '"', text);
	text_add(text, count > MOST_CHARACTERS ? "\"..." : "\"");
}

static void show_utf8(struct ghc *ghc, uint64_t start, uint64_t size, struct text *text)
{
	char bytes[MOST_CHARACTERS];
	size_t count = min_u64(size, sizeof bytes), at = 0;
	for (size_t i = 0; i < count; i++)
		bytes[i] = (char)unit_at(ghc, start + i, 1);
	text_add(text, "\"");
	uint32_t code;
	for (size_t length; at < count && (length = utf8_decode(bytes + at, count - at, &code)); at += length)
		show_character(code, '"', text);
	text_add(text, at < size ? "\"..." : "\"");
}

void ghc_show_bytes(struct ghc *ghc, const struct closure *array, struct text *text)
{
	show_units(ghc, array->address + BYTES_PAYLOAD, field_of(ghc, array, 0), 1, text);
}

static bool is(const struct closure *closure, const char *constructor)
{
	return equal(closure->info->base_name, constructor);
}

// From 9.2 an Int8 or a Word32 fills only the start of its word.
static unsigned bits_of_number(const struct info *box)
{
	unsigned long bits = strtoul(ghc_constructor_stem(box) + 1, NULL, 10);
	return bits == 8 || bits == 16 || bits == 32 ? bits : 64;
}

// The boxes around machine numbers. False for anything else.
static bool show_box(struct ghc *ghc, const struct closure *box, struct text *text)
{
	const char *name = box->info->base_name;
	uint64_t word = field_of(ghc, box, 0);
	if (box->info->pointers || box->info->words != 1)
		return false;
	if (is(box, "GHC.Types.I#") || starts_with(name, "GHC.Int.I") || is(box, "GHC.Num.Integer.IS") ||
	    is(box, "GHC.Integer.Type.S#") || is(box, "GHC.Bignum.Integer.IS")) {
		text_format(text, "%" PRId64, sign_extend(word, bits_of_number(box->info)));
	} else if (is(box, "GHC.Types.W#") || starts_with(name, "GHC.Word.W")) {
		text_format(text, "%" PRIu64, low_bits(word, bits_of_number(box->info)));
	} else if (is(box, "GHC.Types.D#")) {
		show_real(as_double(word), 15, text);
	} else if (is(box, "GHC.Types.F#")) {
		float value;
		memcpy(&value, &word, sizeof value);
		show_real(value, 6, text);
	} else if (is(box, "GHC.Types.C#")) {
		text_add(text, "'");
		show_character(word, '\'', text);
		text_add(text, "'");
	} else if (is(box, "GHC.Ptr.Ptr")) {
		text_format(text, "0x%" PRIx64, word);
	} else {
		return false;
	}
	return true;
}

// Text, ByteString and ShortByteString, which are a pointer and up to three numbers. False for anything else.
static bool show_packed_string(struct ghc *ghc, const struct closure *string, struct text *text)
{
	const struct info *info = string->info;
	const char *stem = ghc_constructor_stem(info);
	if (info->pointers != 1)
		return false;
	uint64_t array = untag(field_of(ghc, string, 0)), bytes = array + BYTES_PAYLOAD;
	uint64_t first = field_of(ghc, string, 1), last = field_of(ghc, string, info->words);
	bool is_byte_string = starts_with(info->constructor, "Data.ByteString.");
	if (is(string, "Data.Text.Internal.Text") && info->words == 2 && starts_with(info->package, "text-1."))
		show_units(ghc, bytes + 2 * first, last, 2, text);
	else if (is(string, "Data.Text.Internal.Text") && info->words == 2)
		show_utf8(ghc, bytes + first, last, text);
	else if (is_byte_string && equal(stem, "BS") && info->words == 2)
		show_units(ghc, first, last, 1, text);
	else if (is_byte_string && equal(stem, "PS") && info->words == 3)
		show_units(ghc, first + field_of(ghc, string, 2), last, 1, text);
	else if (is_byte_string && equal(stem, "SBS") && ghc_is_a(ghc, array, ARR_WORDS))
		show_units(ghc, bytes, ghc_word(ghc, array + WORD), 1, text);
	else
		return false;
	return true;
}

static bool is_character(struct ghc *ghc, uint64_t pointer, uint32_t *ret)
{
	struct closure box;
	if (!ghc_value(ghc, pointer, &box) || !is(&box, "GHC.Types.C#"))
		return false;
	*ret = field_of(ghc, &box, 0);
	return true;
}

// Moves to the list's tail. False if that is no further cell; *is_whole then tells whether the list ends there.
static bool next_cell(struct ghc *ghc, struct closure *cell, bool *is_whole)
{
	bool is_known = ghc_value(ghc, field_of(ghc, cell, 1), cell);
	*is_whole = is_known && is(cell, "GHC.Types.[]");
	return is_known && is(cell, "GHC.Types.:");
}

static void show_string(struct ghc *ghc, struct closure cell, struct text *text)
{
	bool is_whole = false;
	uint32_t code;
	text_add(text, "\"");
	for (unsigned i = 0; i < MOST_CHARACTERS && is_character(ghc, field_of(ghc, &cell, 0), &code); i++) {
		show_character(code, '"', text);
		if (!next_cell(ghc, &cell, &is_whole))
			break;
	}
	text_add(text, is_whole ? "\"" : "\"...");
}

static void show_list(struct ghc *ghc, struct closure cell, unsigned depth, struct text *text)
{
	bool is_whole = false;
	for (unsigned i = 0; i < MOST_ITEMS; i++) {
		text_add(text, i ? "," : "[");
		show(ghc, field_of(ghc, &cell, 0), depth + 1, false, text);
		if (!next_cell(ghc, &cell, &is_whole) || text->count > LONG_ENOUGH)
			break;
	}
	text_add(text, is_whole ? "]" : ",...]");
}

static void show_fields(struct ghc *ghc, const struct closure *closure, unsigned depth, bool is_tuple,
                        struct text *text)
{
	const struct info *info = closure->info;
	for (uint64_t i = 0; i < (uint64_t)info->pointers + info->words; i++) {
		text_add(text, !is_tuple ? " " : i ? "," : "");
		if (i == MOST_ITEMS || text->count > LONG_ENOUGH) {
			text_add(text, "...");
			return;
		}
		if (i < info->pointers)
			show(ghc, field_of(ghc, closure, i), depth + 1, !is_tuple, text);
		else
			ghc_show_word(ghc, field_of(ghc, closure, i), text);
	}
}

// One without fields is always static. Its info table claims a word of padding, which it does not have there: the
// next closure follows at once.
static bool has_fields(struct ghc *ghc, const struct closure *closure)
{
	const struct info *info = closure->info;
	if (info->pointers || info->words > 1 || ghc_in_heap(ghc, closure->address))
		return true;
	struct program *program = ghc->heap->program;
	const struct symbol *symbol = program_symbol_at(program, info->code);
	if (!symbol || !ends_with(symbol->name, "_con_info"))
		return info->words && !ghc_info(ghc, field_of(ghc, closure, 0));
	int stem = (int)(strlen(symbol->name) - strlen("_con_info"));
	AUTO_FREE char *own_closure = string_format("%.*s_closure", stem, symbol->name);
	return program_find_symbol(program, own_closure) != closure->address;
}

static void show_constructor(struct ghc *ghc, const struct closure *closure, unsigned depth, bool is_argument,
                             struct text *text)
{
	const char *stem = ghc_constructor_stem(closure->info);
	bool is_tuple = starts_with(stem, "(,");
	uint32_t code;
	if (show_box(ghc, closure, text) || show_packed_string(ghc, closure, text))
		return;
	if (!has_fields(ghc, closure)) {
		text_add(text, stem);
	} else if (is(closure, "GHC.Types.:") && is_character(ghc, field_of(ghc, closure, 0), &code)) {
		show_string(ghc, *closure, text);
	} else if (depth >= DEEPEST) {
		text_add(text, "...");
	} else if (is(closure, "GHC.Types.:")) {
		show_list(ghc, *closure, depth, text);
	} else {
		text_format(text, "%s%s", is_tuple || is_argument ? "(" : "", is_tuple ? "" : stem);
		show_fields(ghc, closure, depth, is_tuple, text);
		text_add(text, is_tuple || is_argument ? ")" : "");
	}
}

static void show_variable(struct ghc *ghc, const struct closure *variable, unsigned depth, struct text *text)
{
	text_format(text, "<%s ", ghc_type_name(ghc, variable->info));
	show(ghc, field_of(ghc, variable, 0), depth + 1, false, text);
	text_add(text, ">");
}

static void show(struct ghc *ghc, uint64_t pointer, unsigned depth, bool is_argument, struct text *text)
{
	struct closure closure;
	if (!ghc_value(ghc, pointer, &closure)) {
		text_add(text, "?");
		return;
	}
	enum closure_type type = closure.info->type;
	if (type == CONSTR)
		show_constructor(ghc, &closure, depth, is_argument, text);
	else if (is_thunk(closure.info) || type == THUNK_SELECTOR || type == AP || type == AP_STACK ||
	         type == BLACKHOLE)
		text_add(text, "_");
	else if ((type == MUT_VAR || type == TVAR) && depth < DEEPEST)
		show_variable(ghc, &closure, depth, text);
	else
		text_format(text, "<%s>", ghc_type_name(ghc, closure.info));
}

void ghc_show(struct ghc *ghc, uint64_t pointer, struct text *text)
{
	show(ghc, pointer, 0, false, text);
}
