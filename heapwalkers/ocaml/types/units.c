// Reads a unit's .cmi and .cmt, once the digests that the linker left in the program show that they are its own.
#include "base/text.h"
#include "heapwalkers/ocaml/types/catalog.h"

#include <md5.h>

enum { MAGIC_SIZE = 12, DIGEST_SIZE = MD5_DIGEST_LENGTH };
enum { CMT_ANNOTATIONS = 1, CMT_IMPORTS = 10, ANNOTATIONS_IMPLEMENTATION = 1 };

static const char stale[] = "is not from the build that made the program";
static const char damaged[] = "is damaged";

struct ocaml_unit *catalog_unit(const struct catalog *catalog, const char *name)
{
	return map_get_pointer(&catalog->units, hash_string(name));
}

struct ocaml_unit *catalog_add_unit(struct catalog *catalog, const char *name)
{
	struct ocaml_unit *unit = catalog_unit(catalog, name);
	if (!unit) {
		unit = POOL_NEW(&catalog->pool, struct ocaml_unit);
		*unit = (struct ocaml_unit){.name = pool_intern(&catalog->pool, name),
		                            .shown_name = catalog_shown_name(catalog, name)};
		map_put_pointer(&catalog->units, hash_string(name), unit);
	}
	return unit;
}

void catalog_add_interfaces(struct catalog *catalog, const struct datum *digests)
{
	datum_each(entry, digests) {
		struct ocaml_unit *unit = catalog_add_unit(catalog, datum_text(datum_at(entry, 0)));
		if (!unit->interface_digest)
			unit->interface_digest = datum_at(datum_at(entry, 1), 0);
	}
}

bool ocaml_unit_is_standard(const struct ocaml_unit *unit)
{
	return equal(unit->name, "Stdlib") || starts_with(unit->name, "Stdlib__") ||
	       starts_with(unit->name, "Camlinternal");
}

const char *catalog_shown_name(struct catalog *catalog, const char *name)
{
	static const char *const prefixes[] = {"Stdlib__", "Dune__exe__"};
	for (size_t i = 0; i < LENGTH(prefixes); i++)
		name += starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
	AUTO_TEXT shown = {0};
	while (*name) {
		bool is_separator = starts_with(name, "__") && name[2] >= 'A' && name[2] <= 'Z';
		text_add_part(&shown, is_separator ? "." : name, 1);
		name += is_separator ? 2 : 1;
	}
	return pool_intern(&catalog->pool, text_string(&shown));
}

static bool digest_is(const struct datum *digest, const void *bytes)
{
	return datum_tag(digest) == DATUM_STRING && digest->size == DIGEST_SIZE &&
	       memcmp(datum_text(digest), bytes, DIGEST_SIZE) == 0;
}

/** Whether a list of (name, digest option) has the unit's interface as the program knows it. */
static bool lists_interface(const struct datum *digests, const struct ocaml_unit *unit)
{
	datum_each(entry, digests) {
		const struct datum *digest = datum_at(datum_at(entry, 1), 0);
		if (equal(datum_text(datum_at(entry, 0)), unit->name) && datum_tag(digest) == DATUM_STRING &&
		    digest->size == DIGEST_SIZE)
			return digest_is(unit->interface_digest, datum_text(digest));
	}
	return false;
}

static bool take_magic(const struct catalog *catalog, struct input *input, char kind)
{
	AUTO_FREE char *magic = string_format("Caml1999%c%s", kind, catalog->format->number);
	bool is_there = input->end - input->next >= MAGIC_SIZE && memcmp(input->next, magic, MAGIC_SIZE) == 0;
	input->next += is_there ? MAGIC_SIZE : 0;
	return is_there;
}

static const char *fault_in_magic(struct input input)
{
	bool is_ocaml = input.end - input.next >= MAGIC_SIZE && memcmp(input.next, "Caml1999", 8) == 0;
	return is_ocaml ? "is from another version of OCaml" : damaged;
}

// A parser returns NULL, or what is wrong with the file.
typedef const char *parser(struct catalog *catalog, struct ocaml_unit *unit, struct input input);

// The file is its magic, (name, signature), the digests of itself and its imports, and flags.
static const char *parse_interface(struct catalog *catalog, struct ocaml_unit *unit, struct input input)
{
	const uint8_t *start = input.next;
	if (!take_magic(catalog, &input, 'I'))
		return fault_in_magic(input);
	const struct datum *signature = datum_at(datum_read(&catalog->pool, &input), 1);
	uint8_t digest[DIGEST_SIZE];
	MD5_CTX md5;
	MD5Init(&md5);
	MD5Update(&md5, start, input.next - start);
	MD5Final(digest, &md5);
	if (signature && digest_is(unit->interface_digest, digest)) {
		unit->signature = signature;
		return NULL;
	}
	const struct datum *own_entry = datum_at(datum_read(&catalog->pool, &input), 0);
	return digest_is(datum_at(datum_at(own_entry, 1), 0), digest) ? stale : damaged;
}

// No digest of the .cmt is in the program, but that of the .cmx is, and a build that changes one changes both.
static bool was_rebuilt(struct catalog *catalog, const struct ocaml_unit *unit)
{
	bool has_other = false;
	for (const struct catalog_file *file = catalog_files(catalog, unit->name, ".cmx"); file;
	     file = file->next) {
		byte_vector bytes = {0};
		bool is_whole =
			unit->code_digest && catalog_read_file(file->path, &bytes) && bytes.count >= DIGEST_SIZE;
		bool is_same = is_whole && digest_is(unit->code_digest, bytes.items + bytes.count - DIGEST_SIZE);
		vector_free(&bytes);
		if (is_same)
			return false;
		has_other |= is_whole && !file->is_installed;
	}
	return has_other;
}

static const char *parse_structure(struct catalog *catalog, struct ocaml_unit *unit, struct input input)
{
	if (take_magic(catalog, &input, 'I')) // a unit without an .mli has a copy of its .cmi first
		for (int i = 0; i < 3; i++)
			datum_read(&catalog->pool, &input);
	if (!take_magic(catalog, &input, 'T'))
		return fault_in_magic(input);
	const struct datum *whole = datum_read(&catalog->pool, &input);
	const struct datum *annotations = datum_at(whole, CMT_ANNOTATIONS);
	if (!annotations)
		return damaged;
	if (!lists_interface(datum_at(whole, CMT_IMPORTS), unit) || was_rebuilt(catalog, unit))
		return stale;
	if (datum_tag(annotations) == ANNOTATIONS_IMPLEMENTATION)
		unit->structure = datum_at(annotations, 0);
	return NULL;
}

/** The first file that the parser accepts, or NULL. */
static const struct catalog_file *read_first(struct catalog *catalog, struct ocaml_unit *unit,
                                             const char *extension, parser *parse)
{
	const char *rejected = NULL, *reason = NULL;
	for (const struct catalog_file *file = catalog_files(catalog, unit->name, extension); file;
	     file = file->next) {
		byte_vector bytes = {0};
		const char *fault =
			catalog_read_file(file->path, &bytes)
				? parse(catalog, unit,
		                        (struct input){.next = bytes.items, .end = bytes.items + bytes.count})
				: "cannot be read";
		vector_free(&bytes);
		if (!fault)
			return file;
		if (!rejected && (!file->is_installed || fault == damaged)) {
			rejected = file->path;
			reason = fault;
		}
	}
	if (rejected)
		journal_warn(catalog->program->journal,
		             "%s %s, and was skipped; give --debug-dir with the files of the program's own build",
		             rejected, reason);
	return NULL;
}

const struct datum *catalog_signature(struct catalog *catalog, struct ocaml_unit *unit)
{
	if (!unit->has_read_interface && unit->interface_digest) {
		const struct catalog_file *file = read_first(catalog, unit, ".cmi", parse_interface);
		unit->is_installed = file && file->is_installed;
	}
	unit->has_read_interface = true;
	return unit->signature;
}

const struct datum *catalog_structure(struct catalog *catalog, struct ocaml_unit *unit)
{
	if (!unit->has_read_structure && catalog_signature(catalog, unit)) {
		const struct catalog_file *file = read_first(catalog, unit, ".cmt", parse_structure);
		unit->structure_path = file ? file->path : NULL;
	}
	unit->has_read_structure = true;
	return unit->structure;
}

void catalog_free(struct catalog *catalog)
{
	map_free(&catalog->units);
	map_free(&catalog->files);
	map_free(&catalog->known);
	pool_free(&catalog->pool);
}
