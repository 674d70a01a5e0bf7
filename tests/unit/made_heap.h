// A core with a small glibc heap, built by hand in the layout of any release. It has no file names and no modules.
#pragma once

#include "snapshot/notes.h"

#include <sys/mman.h>

struct release {
	const char *name;
	unsigned machine, word, alignment;
	unsigned top;      // its offset in an arena
	unsigned counters; // the words between an arena's `next` and its system bytes
	unsigned cache_bins, count_size;
	bool masks_links, counts_room, maps_short;
};

static const struct release releases[] = {
	{"2.12 without arenas for each thread", EM_X86_64, 8, 16, 88, 0},
	{"2.17", EM_X86_64, 8, 16, 88, 1},
	{"2.23", EM_X86_64, 8, 16, 88, 2},
	{"2.26", EM_X86_64, 8, 16, 88, 2, 64, 1},
	{"2.27", EM_X86_64, 8, 16, 96, 2, 64, 1},
	{"2.30", EM_X86_64, 8, 16, 96, 2, 64, 2},
	{"2.32", EM_X86_64, 8, 16, 96, 2, 64, 2, true},
	{"2.42", EM_X86_64, 8, 16, 96, 2, 76, 2, true, true},
	{"2.43 and 2.44", EM_X86_64, 8, 16, 8, 2, 76, 2, true, true, true},
	{"2.12 on i386", EM_386, 4, 8, 48, 0},
	{"2.17 on i386", EM_386, 4, 8, 48, 1},
	{"2.26 on i386", EM_386, 4, 16, 52, 2, 64, 1},
	{"2.32 on i386", EM_386, 4, 16, 56, 2, 64, 2, true},
	{"2.42 on i386", EM_386, 4, 16, 56, 2, 76, 2, true, true},
	{"2.43 on i386", EM_386, 4, 16, 8, 2, 76, 2, true, true, true},
	{"2.28 on AArch64", EM_AARCH64, 8, 16, 96, 2, 64, 1},
	{"2.42 on AArch64", EM_AARCH64, 8, 16, 96, 2, 76, 2, true, true},
};

// Its mappings are all of one size, and one stride apart.
enum { MADE_SIZE = 8192, MADE_STRIDE = 1 << 26, MADE_MAPPINGS = 5 };
enum {
	MADE_BREAK = MADE_STRIDE,
	MADE_HEAP = 2 * MADE_STRIDE,
	MADE_MAPPED = 3 * MADE_STRIDE,
	MADE_DATA = 4 * MADE_STRIDE,
	MADE_STACK = 5 * MADE_STRIDE,
	MADE_ARENA = MADE_DATA + 256,
	MADE_START_FIELD = MADE_DATA + 128,
	MADE_THREAD_POINTER = MADE_STACK + 4096,
};
enum { MADE_SMALL = 48, MADE_LARGE = 400, MADE_CAPACITY = 16, MADE_ROW = 8, MADE_KEY = 0x5eed5eed };

struct made {
	const struct release *release;
	uint8_t memory[MADE_MAPPINGS * MADE_SIZE];
	uint64_t next_chunk;
	bool follows_free;

	// The truth.
	struct range used[4 * MADE_ROW];
	size_t used_count;
	uint64_t binned, cached[3]; // blocks in the main arena, the cached in the order of their list
};

static inline void made_put_number(struct made *made, uint64_t address, uint64_t value, unsigned size)
{
	memcpy(made->memory + (address / MADE_STRIDE - 1) * MADE_SIZE + address % MADE_STRIDE, &value, size);
}

static inline void made_put(struct made *made, uint64_t address, uint64_t value)
{
	made_put_number(made, address, value, made->release->word);
}

static inline uint64_t made_first_chunk(const struct made *made, uint64_t start)
{
	uint64_t header = 2 * (uint64_t)made->release->word;
	return align_up(start + header, made->release->alignment) - header;
}

/** Returns the block. */
static inline uint64_t made_chunk(struct made *made, uint64_t size, bool is_used)
{
	uint64_t word = made->release->word, chunk = made->next_chunk, block = chunk + 2 * word;
	made_put(made, chunk + word, size | !made->follows_free);
	made->follows_free = false;
	made->next_chunk += size;
	if (is_used)
		made->used[made->used_count++] = (struct range){block, block + size - word};
	return block;
}

static inline void made_link(struct made *made, uint64_t block, uint64_t link)
{
	made_put(made, block, made->release->masks_links ? link ^ block >> 12 : link);
}

/** Fills the mapping from next_chunk on with a free chunk, a fastbin, blocks in use and the top chunk. */
static inline void made_arena(struct made *made, uint64_t arena, uint64_t next, uint64_t start)
{
	const struct release *release = made->release;
	uint64_t word = release->word, pair = 2 * word, top = arena + release->top, bins = top + pair;
	for (uint64_t bin = bins; bin < bins + 127 * pair; bin += pair) {
		made_put(made, bin, bin - pair);
		made_put(made, bin + word, bin - pair);
	}
	uint64_t ring = bins + 127 * pair + 16;
	made_put(made, ring, next);
	made_put(made, ring + (release->counters + 1) * word, MADE_SIZE);
	made_put(made, ring + (release->counters + 2) * word, MADE_SIZE);

	made_chunk(made, MADE_SMALL, true);
	made->binned = made_chunk(made, MADE_LARGE, false);
	made->follows_free = true;
	made_put(made, made->next_chunk, MADE_LARGE);
	for (uint64_t offset = 0; offset < pair; offset += word) {
		made_put(made, made->binned + offset, top);
		made_put(made, bins + offset, made->binned - pair);
	}
	for (int i = 0; i < MADE_ROW; i++)
		made_chunk(made, MADE_SMALL, true);
	if (release->top > 8) {
		uint64_t first = made_chunk(made, MADE_SMALL, false), second = made_chunk(made, MADE_SMALL, false);
		uint64_t fastbins = top - (word == 4 && release->alignment == 16 ? 11 : 10) * word;
		made_put(made, fastbins + (MADE_SMALL / pair - 2) * word, first - pair);
		made_link(made, first, second - pair);
		made_link(made, second, 0);
	}
	made_put(made, top, made->next_chunk);
	made_chunk(made, start + MADE_SIZE - made->next_chunk, false);
}

static inline void made_cache(struct made *made)
{
	const struct release *release = made->release;
	uint64_t word = release->word, counts = (uint64_t)release->cache_bins * release->count_size;
	uint64_t cache = made_chunk(made, align_up(counts + (release->cache_bins + 1) * word, 16), false);
	uint64_t filled = (MADE_SMALL - 4 * word) / 16, link = 0;
	for (uint64_t bin = 0; bin < release->cache_bins; bin++) {
		uint64_t count = bin == filled ? LENGTH(made->cached) : 0;
		made_put_number(made, cache + bin * release->count_size,
		                release->counts_room ? MADE_CAPACITY - count : count, release->count_size);
	}
	for (size_t i = LENGTH(made->cached); i--; link = made->cached[i]) {
		made->cached[i] = made_chunk(made, MADE_SMALL, false);
		made_link(made, made->cached[i], link);
		made_put(made, made->cached[i] + word, MADE_KEY);
	}
	made_put(made, cache + counts + filled * word, link);
	made_put(made, MADE_THREAD_POINTER + (release->machine == EM_AARCH64 ? 64 : -64), cache);
}

static inline void made_mapped_chunk(struct made *made)
{
	uint64_t word = made->release->word, chunk = made_first_chunk(made, MADE_MAPPED);
	uint64_t size = MADE_MAPPED + MADE_SIZE - chunk - (made->release->maps_short ? 2 * word : 0);
	made_put(made, chunk, chunk - MADE_MAPPED);
	made_put(made, chunk + word, size | 2);
	made->used[made->used_count++] =
		(struct range){chunk + 2 * word, chunk + size + (made->release->maps_short ? word : 0)};
	uint64_t unused = made->release->counters <= 1 ? word : 0;
	made_put(made, MADE_START_FIELD - unused - 2 * word, MADE_SIZE);
	made_put(made, MADE_START_FIELD - unused - word, MADE_SIZE);
}

static inline void made_build(struct made *made, const struct release *release)
{
	*made = (struct made){.release = release};
	uint64_t word = release->word, second = MADE_HEAP + (release->cache_bins > 64 ? 6 : 4) * word;
	made_put(made, MADE_HEAP, second);
	made_put(made, MADE_HEAP + 2 * word, MADE_SIZE);
	made->next_chunk =
		made_first_chunk(made, second + release->top + (256 + release->counters + 3) * word + 16);
	made_arena(made, second, MADE_ARENA, MADE_HEAP);

	made_put(made, MADE_START_FIELD, MADE_BREAK);
	made->next_chunk = made_first_chunk(made, MADE_BREAK);
	if (release->cache_bins)
		made_cache(made);
	made_arena(made, MADE_ARENA, second, MADE_BREAK);
	made_mapped_chunk(made);
}

static inline void made_notes(const struct release *release, bool has_thread_pointer, byte_vector *ret)
{
	const struct machine *machine = machine_find(release->machine, release->word);
	uint64_t pointer = has_thread_pointer ? MADE_THREAD_POINTER : 0;
	uint8_t status[512] = {0}, tls[16] = {0};
	status[machine->status_tid] = 1;
	status[machine->status_registers + machine->pc_place * release->word] = 1; // else it is the kernel's own
	if (!machine->tls_note)
		memcpy(status + machine->status_registers + 8 * (size_t)machine->thread_pointer_place, &pointer, 8);
	elf_add_note(ret, "CORE", NT_PRSTATUS, status, machine->status_size);
	memcpy(tls + (release->word == 4 ? 4 : 0), &pointer, 8);
	if (machine->tls_note)
		elf_add_note(ret, "LINUX", machine->tls_note, tls, sizeof tls);
}

static inline void made_core(const struct made *made, bool has_thread_pointer, byte_vector *ret)
{
	unsigned word = made->release->word;
	byte_vector notes = {0};
	made_notes(made->release, has_thread_pointer, &notes);
	bytes_add(ret, (uint8_t[EI_NIDENT]){ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, word / 4, ELFDATA2LSB}, EI_NIDENT);
	const uint64_t fields[][2] = {
		{ET_CORE, 2}, {made->release->machine, 2}, {EV_CURRENT, 4},       {0, word}, {64, word}, {0, word},
		{0, 6},       {elf_segment_size(word), 2}, {MADE_MAPPINGS + 1, 2}};
	for (size_t i = 0; i < LENGTH(fields); i++)
		bytes_add_number(ret, fields[i][0], fields[i][1]);
	bytes_add(ret, NULL, 64 - ret->count);
	uint64_t notes_offset = 64 + (MADE_MAPPINGS + 1) * (uint64_t)elf_segment_size(word), data_offset = 1024;
	elf_add_segment(
		ret, word,
		&(Elf64_Phdr){.p_type = PT_NOTE, .p_flags = 0, .p_offset = notes_offset, .p_filesz = notes.count});
	for (uint64_t i = 0; i < MADE_MAPPINGS; i++)
		elf_add_segment(ret, word,
		                &(Elf64_Phdr){.p_type = PT_LOAD,
		                              .p_flags = PF_R | PF_W,
		                              .p_offset = data_offset + i * MADE_SIZE,
		                              .p_vaddr = (i + 1) * MADE_STRIDE,
		                              .p_paddr = 0,
		                              .p_filesz = MADE_SIZE,
		                              .p_memsz = MADE_SIZE});
	bytes_add(ret, notes.items, notes.count);
	bytes_add(ret, NULL, data_offset - ret->count);
	bytes_add(ret, made->memory, sizeof made->memory);
	vector_free(&notes);
}

static inline struct error *snapshot_from_bytes(const uint8_t *bytes, size_t size, struct journal *journal,
                                                struct snapshot **ret)
{
	void *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (image == MAP_FAILED)
		return error_new("no room for %zu bytes", size);
	return snapshot_from_image("the core", memcpy(image, bytes, size), size, -1, journal, ret);
}
