// Which GHC built the program. The runtime keeps no variable for that, and packagers strip what they can.
#include "base/text.h"
#include "heapwalkers/ghc/ghc.h"

#include <gelf.h>

enum { LONGEST_VERSION = 24, NEAR = 160 };

struct module *ghc_find_runtime(struct program *program)
{
	struct module *shared = program_module_named(program, "libHSrts");
	if (shared)
		return shared;
	struct module *linked = program_module_at(program, program_find_symbol(program, "stg_TSO_info"));
	return linked ? linked : program->executable;
}

// Three or more numbers with dots between them, and then the given ending.
static const char *parse_version(const char *text, const char *end, const char *ending, struct pool *pool)
{
	char copy[LONGEST_VERSION + 1] = "";
	memcpy(copy, text, min_u64(end - text, LONGEST_VERSION));
	size_t length = 0;
	unsigned numbers = 0;
	for (size_t digits; (digits = strspn(copy + length + !!numbers, "0123456789"));) {
		length += digits + !!numbers++;
		if (copy[length] != '.')
			break;
	}
	return numbers >= 3 && equal(copy + length, ending) ? pool_intern_part(pool, copy, length) : NULL;
}

// Of the strings in [start, end), the first that is the prefix and a version.
static const char *search_strings(const char *start, const char *end, const char *prefix, struct pool *pool)
{
	size_t length = strlen(prefix);
	for (const char *at = start; (size_t)(end - at) > length; at++) {
		if ((at > start && at[-1]) || memcmp(at, prefix, length) != 0)
			continue;
		const char *version = parse_version(at + length, end, "", pool);
		if (version)
			return version;
	}
	return NULL;
}

static const char *from_library_name(const struct module *runtime, struct pool *pool)
{
	const char *mark = starts_with(runtime->name, "libHSrts") ? strstr(runtime->name, "-ghc") : NULL;
	return mark ? parse_version(mark + strlen("-ghc"), mark + strlen(mark), ".so", pool) : NULL;
}

static const char *from_comment(const struct module *runtime, struct pool *pool)
{
	Elf *elf = runtime->file.elf;
	size_t names;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !equal(elf_strptr(elf, names, header.sh_name), ".comment"))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		if (data && data->d_buf)
			return search_strings(data->d_buf, (const char *)data->d_buf + data->d_size, "GHC ", pool);
	}
	return NULL;
}

// The runtime's message for an internal error names the version, which the C compiler puts beside its format.
static const char *from_error_message(const struct module *runtime, struct pool *pool)
{
	static const char format[] = "(GHC version %s for %s)";
	const char *file = (const char *)runtime->file.bytes, *end = file + runtime->file.size;
	const char *found = memmem(file, runtime->file.size, format, strlen(format));
	if (!found)
		return NULL;
	const char *before = memchr(found - min_u64(found - file, NEAR), 0, min_u64(found - file, NEAR));
	return search_strings(before ? before : found, found + min_u64(end - found, NEAR), "", pool);
}

const char *ghc_read_version(const struct module *runtime, struct pool *pool)
{
	const char *version = from_library_name(runtime, pool);
	version = version ? version : from_comment(runtime, pool);
	return version ? version : from_error_message(runtime, pool);
}

const struct ghc_series *ghc_series_of(const char *version)
{
	// clang-format off
	static const struct ghc_series known[] = {
		//        why  on  id  cap  trec  label  exceptions  size
		{"8.10.", 34,  40, 48, 72,  80,   0,     88,         120},
		{"9.0.",  34,  40, 48, 72,  80,   0,     88,         120},
		{"9.2.",  34,  40, 48, 72,  80,   0,     88,         120},
		{"9.4.",  34,  40, 48, 72,  80,   0,     88,         120},
		{"9.6.",  34,  40, 48, 72,  80,   88,    96,         128},
		{"9.8.",  34,  40, 48, 72,  80,   88,    96,         128},
		{"9.10.", 40,  48, 56, 80,  88,   96,    104,        136},
		{"9.12.", 40,  48, 56, 80,  88,   96,    104,        136},
		{"9.14.", 40,  48, 56, 80,  88,   96,    104,        136},
	};
	// clang-format on
	for (size_t i = 0; i < LENGTH(known); i++)
		if (starts_with(version, known[i].prefix))
			return &known[i];
	return NULL;
}
