// pprof's profile.proto, in gzip. A root or a type is a function, and the field that holds it is its file.
//
// A message is a run of fields in any order, and a list is one field repeated. So each string, function and sample
// goes to the compressor when it is first met, and the profile is never whole in memory.
#include "ui/escape.h"
#include "ui/export/frames.h"
#include "views/overview.h"

#include <zlib.h>

// The numbers of the fields, by message.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };
enum { ONLY_MAPPING = 1, GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

struct profile {
	FILE *out;
	z_stream gzip;
	struct map strings;   // by hash, each one more than its index
	struct map locations; // by name and file; a location has its function's id
};

static void add_varint(struct text *message, uint64_t number)
{
	do {
		char byte = (char)((number & 0x7f) | (number > 0x7f ? 0x80 : 0));
		text_add_part(message, &byte, 1);
	} while (number >>= 7);
}

static void add_number(struct text *message, unsigned field, uint64_t number)
{
	add_varint(message, field << 3 | WIRE_NUMBER);
	add_varint(message, number);
}

static void add_bytes(struct text *message, unsigned field, const char *bytes, size_t size)
{
	add_varint(message, field << 3 | WIRE_BYTES);
	add_varint(message, size);
	text_add_part(message, bytes, size);
}

static void compress_out(struct profile *profile, const struct text *bytes, int flush)
{
	z_stream *gzip = &profile->gzip;
	gzip->next_in = (Bytef *)bytes->items;
	gzip->avail_in = bytes->count;
	Bytef buffer[BUFSIZ];
	do {
		gzip->next_out = buffer;
		gzip->avail_out = sizeof buffer;
		deflate(gzip, flush);
		fwrite(buffer, 1, sizeof buffer - gzip->avail_out, profile->out);
	} while (!gzip->avail_out);
	gzip->next_out = NULL;
}

static void put_field(struct profile *profile, unsigned field, const char *bytes, size_t size)
{
	AUTO_TEXT encoded = {0};
	add_bytes(&encoded, field, bytes, size);
	compress_out(profile, &encoded, Z_NO_FLUSH);
}

static uint64_t string_index(struct profile *profile, const char *text)
{
	uint64_t key = hash_string(text);
	if (!map_get(&profile->strings, key)) {
		put_field(profile, PROFILE_STRING, text, strlen(text));
		map_put(&profile->strings, key, profile->strings.count + 1);
	}
	return map_get(&profile->strings, key) - 1;
}

static void put_sample_type(struct profile *profile, const char *type, const char *unit)
{
	AUTO_TEXT message = {0};
	add_number(&message, VALUE_TYPE, string_index(profile, type));
	add_number(&message, VALUE_UNIT, string_index(profile, unit));
	put_field(profile, PROFILE_SAMPLE_TYPE, message.items, message.count);
}

// It tells pprof that it need not look for symbols.
static void put_mapping(struct profile *profile, const char *program)
{
	AUTO_TEXT message = {0}, name = {0};
	escape_for_file(&name, program);
	add_number(&message, MAPPING_ID, ONLY_MAPPING);
	add_number(&message, MAPPING_FILE, string_index(profile, text_string(&name)));
	add_number(&message, MAPPING_HAS_FUNCTIONS, true);
	put_field(profile, PROFILE_MAPPING, message.items, message.count);
}

// Given a system name as well, pprof would strip the arguments from templates.
static uint64_t location_of(struct profile *profile, const struct export_frame *frame)
{
	uint64_t name = string_index(profile, frame->name), file = string_index(profile, frame->field);
	uint64_t key = hash_pair(name, file), id = map_get(&profile->locations, key);
	if (id)
		return id;
	id = profile->locations.count + 1;
	map_put(&profile->locations, key, id);
	AUTO_TEXT function = {0}, line = {0}, location = {0};
	add_number(&function, FUNCTION_ID, id);
	add_number(&function, FUNCTION_NAME, name);
	add_number(&function, FUNCTION_FILE, file);
	put_field(profile, PROFILE_FUNCTION, function.items, function.count);
	add_number(&line, LINE_FUNCTION, id);
	add_number(&location, LOCATION_ID, id);
	add_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
	add_bytes(&location, LOCATION_LINE, line.items, line.count);
	put_field(profile, PROFILE_LOCATION, location.items, location.count);
	return id;
}

static void put_samples(struct profile *profile, const struct frames *frames)
{
	AUTO_FREE uint64_t *locations = NEW_ARRAY(uint64_t, frames->list.count);
	for (size_t i = 1; i < frames->list.count && !ferror(profile->out); i++) {
		const struct export_frame *frame = &frames->list.items[i];
		locations[i] = location_of(profile, frame);
		if (!frame->shallow)
			continue;
		AUTO_TEXT sample = {0};
		for (size_t owner = i; owner; owner = frames->list.items[owner].parent)
			add_number(&sample, SAMPLE_LOCATION, locations[owner]);
		add_number(&sample, SAMPLE_VALUE, frame->count);
		add_number(&sample, SAMPLE_VALUE, frame->shallow);
		put_field(profile, PROFILE_SAMPLE, sample.items, sample.count);
	}
}

static struct error *write_pprof(const struct report *report, FILE *out)
{
	if (isatty(fileno(out)))
		return error_new("a pprof profile is binary, and would garble the terminal; name a file with -o");
	AUTO(frames_free) struct frames frames = {0};
	TRY(frames_make(report, SIZE_MAX, &frames));
	struct profile profile = {.out = out};
	if (deflateInit2(&profile.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
	                 Z_DEFAULT_STRATEGY) != Z_OK)
		return error_new("cannot compress the profile; free some memory");
	string_index(&profile, ""); // the format wants it first
	put_sample_type(&profile, "inuse_objects", "count");
	put_sample_type(&profile, "inuse_space", "bytes");
	put_mapping(&profile, overview_program_name(report->query.analysis));
	put_samples(&profile, &frames);
	compress_out(&profile, &(struct text){0}, Z_FINISH);
	deflateEnd(&profile.gzip);
	map_free(&profile.strings);
	map_free(&profile.locations);
	return NULL;
}

const struct format pprof_output = {.name = "pprof", .is_export = true, .write = write_pprof};
