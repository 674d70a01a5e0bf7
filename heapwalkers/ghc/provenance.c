// The table that -finfo-table-map adds, which tells for each info table where in the source it comes from.
//
// Each module has one record in its data, with an array of entries and the strings to which they give offsets. The
// runtime takes the records off their list when it first needs them, so they are found by their shape. From 9.8 the
// info tables' addresses are an array apart, and the entries and strings may be compressed.
#include "base/text.h"
#include "heapwalkers/ghc/ghc.h"

#include <ctype.h>
#include <zstd.h>

// Byte offsets in a record, before 9.8 and from then on.
enum { EARLY_STRINGS = 8, EARLY_ENTRIES = 24 };
enum {
	IS_COMPRESSED = 8,
	COUNT = 16,
	TABLES = 24,
	ENTRIES = 32,
	ENTRIES_SIZE = 40,
	STRINGS = 48,
	STRINGS_SIZE = 56,
	NAMES = 64
};

enum { MOST_ENTRIES = 1 << 22, MOST_UNPACKED_BYTES = 1 << 27, LONGEST_STRING = 256 };

/** Byte offsets in an entry; 0 for what it lacks. */
struct entry_layout {
	unsigned size, label, module, file, span;
};

static const struct entry_layout layout_9_4 = {.size = 32, .label = 20, .module = 24, .file = 28};
static const struct entry_layout layout_9_6 = {.size = 40, .label = 20, .module = 24, .file = 28, .span = 32};
static const struct entry_layout layout_9_8 = {.size = 32, .label = 12, .module = 16, .file = 20, .span = 24};
static const struct entry_layout layout_9_10 = {.size = 24, .label = 12, .file = 16, .span = 20};

/** The entries or the strings of a record. */
struct record_part {
	uint64_t address, size;
	bool is_compressed;
	const uint8_t *unpacked; // NULL until needed
};

struct provenance_record {
	const struct entry_layout *layout;
	uint64_t address;
	struct record_part entries, strings;
};

struct provenance {
	struct provenance_record *record;
	uint64_t index;
};

static void add_record(struct ghc *ghc, struct provenance_record record, uint64_t tables, uint64_t stride)
{
	struct pool *pool = &ghc->heap->pool;
	uint64_t count = ghc_word(ghc, record.address + COUNT);
	if (!is_mapped_array(ghc->heap->snapshot, tables, count, stride) || !ghc_info(ghc, ghc_word(ghc, tables)) ||
	    !program_module_at(ghc->heap->program, tables))
		return;
	struct provenance provenance = {.record = pool_copy(pool, &record, sizeof record)};
	// An info table has one entry, so false records that overlap end at once.
	for (; provenance.index < count; provenance.index++) {
		uint64_t code = ghc_word(ghc, tables + provenance.index * stride);
		if (map_get(&ghc->provenance, code))
			return;
		map_put_pointer(&ghc->provenance, code, pool_copy(pool, &provenance, sizeof provenance));
	}
}

static void try_record(struct ghc *ghc, uint64_t address, uint64_t count)
{
	uint64_t size = ghc_word(ghc, address + ENTRIES_SIZE), compression = ghc_word(ghc, address + IS_COMPRESSED);
	struct provenance_record record = {.address = address};
	if (compression <= 1 && (size == count * layout_9_8.size || size == count * layout_9_10.size)) {
		record.layout = size == count * layout_9_8.size ? &layout_9_8 : &layout_9_10;
		record.entries = (struct record_part){
			.address = ghc_word(ghc, address + ENTRIES), .size = size, .is_compressed = compression};
		record.strings = (struct record_part){.address = ghc_word(ghc, address + STRINGS),
		                                      .size = ghc_word(ghc, address + STRINGS_SIZE),
		                                      .is_compressed = compression};
		add_record(ghc, record, ghc_word(ghc, address + TABLES), WORD);
		return;
	}
	record.layout = starts_with(ghc->version, "9.4.")   ? &layout_9_4
	                : starts_with(ghc->version, "9.6.") ? &layout_9_6
	                                                    : NULL;
	record.entries.address = address + EARLY_ENTRIES;
	record.strings.address = ghc_word(ghc, address + EARLY_STRINGS);
	// A static closure follows a number too, but then the word after its header is no offset of a string.
	if (record.layout && program_module_at(ghc->heap->program, record.strings.address) &&
	    !ghc_info_of(ghc, record.strings.address) && !ghc_info(ghc, record.strings.address) &&
	    (uint32_t)ghc_word(ghc, record.entries.address + WORD) < LONGEST_STRING &&
	    ghc_word(ghc, record.entries.address + WORD) >> 32)
		add_record(ghc, record, record.entries.address, record.layout->size);
}

void ghc_find_provenance(struct ghc *ghc)
{
	vector_each(module, &ghc->heap->program->modules) {
		if (!module->is_executable && !starts_with(module->name, "libHS"))
			continue;
		for (struct word_cursor word = statics_as_loaded(ghc->heap->snapshot, module);
		     word_cursor_next(&word);)
			if (word.value <= MOST_ENTRIES)
				try_record(ghc, word.address - COUNT, word.value);
	}
}

static void unpack(struct ghc *ghc, struct record_part *area)
{
	const struct module *module = program_module_at(ghc->heap->program, area->address);
	struct extent packed = module_file_bytes(module, area->address);
	size_t size = ZSTD_findFrameCompressedSize(packed.bytes, packed.end - packed.start);
	area->size =
		!ZSTD_isError(size) && area->size <= MOST_UNPACKED_BYTES - ghc->unpacked_bytes ? area->size : 0;
	ghc->unpacked_bytes += area->size;
	uint8_t *bytes = pool_allocate(&ghc->heap->pool, area->size + 1); // which ends the last string
	area->size =
		area->size && ZSTD_decompress(bytes, area->size, packed.bytes, size) == area->size ? area->size : 0;
	area->unpacked = bytes;
}

/** Never NULL. */
static const char *string_at(struct ghc *ghc, struct record_part *strings, uint32_t offset)
{
	char text[LONGEST_STRING];
	if (strings->is_compressed && !strings->unpacked)
		unpack(ghc, strings);
	if (strings->is_compressed)
		return offset < strings->size ? (const char *)strings->unpacked + offset : "";
	return program_read_string(ghc->heap->program, strings->address + offset, text, sizeof text)
	               ? pool_intern(&ghc->heap->pool, text)
	               : "";
}

static const char *string_of_entry(struct ghc *ghc, const struct provenance *provenance, unsigned field)
{
	struct record_part *entries = &provenance->record->entries;
	uint64_t at = provenance->index * provenance->record->layout->size + field;
	uint32_t offset;
	if (entries->is_compressed && !entries->unpacked)
		unpack(ghc, entries);
	if (!field || (entries->is_compressed
	                       ? at >= entries->size
	                       : !program_read(ghc->heap->program, entries->address + at, &offset, sizeof offset)))
		return "";
	return string_at(ghc, &provenance->record->strings,
	                 entries->is_compressed ? load_number(entries->unpacked + at, sizeof offset) : offset);
}

struct site ghc_provenance(struct ghc *ghc, uint64_t code)
{
	const struct provenance *provenance = map_get_pointer(&ghc->provenance, code);
	if (!provenance)
		return (struct site){0};
	struct provenance_record *record = provenance->record;
	const char *module = string_of_entry(ghc, provenance, record->layout->module);
	// From 9.10 the record has the package's name and the module's, in an order that depends on the release.
	uint64_t names = ghc_word(ghc, record->address + NAMES);
	for (unsigned i = 0; !record->layout->module && !isupper((unsigned char)*module) && i < 2; i++)
		module = string_at(ghc, &record->strings, names >> 32 * i);
	const char *label = string_of_entry(ghc, provenance, record->layout->label);
	const char *file = string_of_entry(ghc, provenance, record->layout->file);
	const char *span = string_of_entry(ghc, provenance, record->layout->span); // "12:5-20" or "(12,5)-(14,9)"
	span += *span == '(';
	struct pool *pool = &ghc->heap->pool;
	int digits = (int)strspn(span, "0123456789");
	return (struct site){
		.function = *label ? pool_format(pool, "%s.%s", module, label) : NULL,
		.module = *module ? module : NULL,
		.source = *file ? pool_format(pool, "%s%s%.*s", path_base(file), digits ? ":" : "", digits, span)
	                        : NULL};
}
