// Left to itself, libdw inflates every section that it knows, one after another, with zlib; and before 0.189 it has
// no zstd. We inflate only those that we will read, all at once, with the faster libdeflate. libelf lets a program
// replace a section's data and header, so libdw then finds plain sections.
#include "debuginfo/inflate.h"

#include "base/numbers.h"
#include "base/text.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2 }; // ELFCOMPRESS_ZSTD, which older headers lack

/** What the sections of a small file may claim beyond LARGEST_INFLATION times its size. */
enum { ANY_FILE_MAY_HAVE = 16 << 20 };

struct packed_section {
	Elf_Scn *section;
	Elf_Data *data;
	GElf_Chdr header;
	size_t header_size;
	uint8_t *plain; // NULL once it has failed
};

typedef VECTOR(struct packed_section) packed_vector;

static bool is_needed(const char *name)
{
	static const char *const prefixes[] = {"info", "types",  "abbrev",   "str", "addr",
	                                       "line", "ranges", "rnglists", "loc", "sup"};
	for (size_t i = 0; i < LENGTH(prefixes); i++)
		if (starts_with(name + strlen(".debug_"), prefixes[i]))
			return true;
	return false;
}

// A file's sections share one allocation, which is then large enough for huge pages.
static void plan(struct elf_file *file, packed_vector *ret)
{
	size_t first = ret->count, total = 0;
	struct packed_section packed = {0};
	for (const char *name; (name = elf_file_next_section(file, &packed.section));) {
		if (!starts_with(name, ".debug_") || !gelf_getchdr(packed.section, &packed.header))
			continue;
		packed.data = elf_getdata(packed.section, NULL);
		packed.header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
		if (!is_needed(name)) {
			elf_section_hide(packed.section);
		} else if (total + packed.header.ch_size >= total &&
		           total + packed.header.ch_size <= LARGEST_INFLATION * file->size + ANY_FILE_MAY_HAVE) {
			total += packed.header.ch_size;
			vector_push(ret, packed);
		}
	}
	uint8_t *next = file->inflated = total ? allocate(total, 1) : NULL;
	for (size_t i = first; next && i < ret->count; i++) {
		ret->items[i].plain = next;
		next += ret->items[i].header.ch_size;
	}
}

static bool inflate(const struct packed_section *packed)
{
	const uint8_t *bytes = (const uint8_t *)packed->data->d_buf + packed->header_size;
	size_t size = packed->data->d_size - packed->header_size, plain_size = packed->header.ch_size;
	if (packed->header.ch_type == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(packed->plain, plain_size, bytes, size) == plain_size;
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	bool is_whole = decompressor && packed->header.ch_type == ELFCOMPRESS_ZLIB &&
	                libdeflate_zlib_decompress(decompressor, bytes, size, packed->plain, plain_size, NULL) ==
	                        LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decompressor);
	return is_whole;
}

static void replace_contents(const struct packed_section *packed)
{
	GElf_Shdr header;
	if (!gelf_getshdr(packed->section, &header))
		return;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header.sh_size = packed->header.ch_size;
	if (gelf_update_shdr(packed->section, &header))
		*packed->data = (Elf_Data){.d_buf = packed->plain,
		                           .d_type = ELF_T_BYTE,
		                           .d_version = EV_CURRENT,
		                           .d_size = header.sh_size,
		                           .d_align = 1};
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct packed_section *a = left, *b = right;
	return COMPARE(b->header.ch_size, a->header.ch_size);
}

void inflate_debug_sections(struct elf_file *const *files, size_t count)
{
	packed_vector sections = {0};
	for (size_t i = 0; i < count; i++)
		plan(files[i], &sections);
	vector_sort(&sections, compare_largest_first);
#pragma omp parallel for schedule(dynamic) if (sections.count)
	for (size_t i = 0; i < sections.count; i++)
		if (sections.items[i].plain && !inflate(&sections.items[i]))
			sections.items[i].plain = NULL;
	vector_each(packed, &sections)
		if (packed->plain)
			replace_contents(packed);
	vector_free(&sections);
}

void inflate_mini_debuginfo(const struct elf_file *file, struct elf_file *ret)
{
	enum { USUAL_RATIO = 8, DECODER_MEMORY = 256 << 20 };
	Elf_Scn *section = NULL;
	const Elf_Data *data = elf_file_next_data(file, ".gnu_debugdata", &section);
	if (!data)
		return;
	size_t largest = LARGEST_INFLATION * data->d_size + ANY_FILE_MAY_HAVE;
	lzma_ret result = LZMA_BUF_ERROR;
	for (size_t capacity = USUAL_RATIO * data->d_size; result == LZMA_BUF_ERROR && capacity <= largest;
	     capacity *= 2) {
		uint64_t memory = DECODER_MEMORY;
		size_t taken = 0;
		ret->inflated = reallocate(ret->inflated, capacity, 1);
		result = lzma_stream_buffer_decode(&memory, 0, NULL, data->d_buf, &taken, data->d_size,
		                                   ret->inflated, &ret->size, capacity);
	}
	ret->fd = -1;
	ret->elf = result == LZMA_OK ? elf_memory((char *)ret->inflated, ret->size) : NULL;
}
