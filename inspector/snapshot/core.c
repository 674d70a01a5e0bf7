// Reads an ELF core into a snapshot. The kernel, gcore and we ourselves each leave out different
// things, so the mappings are the union of the segments and the file list, unless our own note has them.
#include "base/files.h"
#include "snapshot/notes.h"
#include "snapshot/thread_pointers.h"
#include "snapshot/unpack.h"
#include "snapshot/unread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SMALLEST_HOLE = 1 << 20, MAX_HOLES = 1 << 16 };

// Above this no Linux process has memory, and sums of addresses and sizes cannot overflow.
#define ADDRESS_LIMIT (UINT64_C(1) << 57)

struct core {
	const char *name;
	int fd;
	struct snapshot *snapshot;
	VECTOR(Elf64_Phdr) loads;
	mapping_vector files;
	uint64_t expected_size;
};

static void core_free(struct core *core)
{
	snapshot_destroy(core->snapshot);
	vector_free(&core->loads);
	vector_free(&core->files);
}

static struct cursor part_of_image(const struct snapshot *snapshot, uint64_t offset, uint64_t size)
{
	offset = min_u64(offset, snapshot->image_size);
	return (struct cursor){.bytes = snapshot->image + offset,
	                       .left = min_u64(size, snapshot->image_size - offset)};
}

static struct error *cut_in_headers(const struct core *core)
{
	return error_new("%s is truncated inside its headers; copy it again, or raise `ulimit -c` and dump again",
	                 core->name);
}

static struct error *read_header(struct core *core, Elf64_Ehdr *header)
{
	struct snapshot *snapshot = core->snapshot;
	struct cursor start = part_of_image(snapshot, 0, UINT64_MAX);
	if (!elf_has_magic(start.bytes, start.left))
		return error_new("%s is not an ELF core; name a core file, or use -p PID", core->name);
	if (!elf_take_header(&start, header))
		return cut_in_headers(core);
	if (header->e_ident[EI_DATA] == ELFDATA2LSB && header->e_type != ET_CORE)
		return error_new("%s is a program, not a core; name a core of it too, or use -p PID while it runs",
		                 core->name);
	snapshot->word_size = elf_word_size(header);
	snapshot->machine = machine_find(header->e_machine, snapshot->word_size);
	if (!snapshot->machine || header->e_ident[EI_DATA] != ELFDATA2LSB)
		return error_new("%s is from a processor that heapinspect does not know (ELF machine %u); "
		                 "it reads x86-64, i386 and AArch64",
		                 core->name, header->e_machine);
	return NULL;
}

// With too many segments for the header, their count is the sh_info of the first section.
static uint64_t segment_count(const struct snapshot *snapshot, const Elf64_Ehdr *header)
{
	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;
	struct cursor section = part_of_image(snapshot, header->e_shoff, UINT64_MAX);
	cursor_bytes(&section,
	             snapshot->word_size == 4 ? offsetof(Elf32_Shdr, sh_info) : offsetof(Elf64_Shdr, sh_info));
	uint64_t count = cursor_number(&section, 4);
	if (!section.overran)
		return count;
	// The kernel puts that section last, where truncation takes it, and the notes right after the table.
	struct cursor table = part_of_image(snapshot, header->e_phoff, UINT64_MAX);
	Elf64_Phdr notes;
	elf_take_segment(&table, snapshot->word_size, &notes);
	return (notes.p_offset - header->e_phoff) / elf_segment_size(snapshot->word_size);
}

static bool is_sound_range(uint64_t start, uint64_t size)
{
	return size && start < ADDRESS_LIMIT && size < ADDRESS_LIMIT && start % SMALLEST_PAGE == 0;
}

static struct error *read_segments(struct core *core, const Elf64_Ehdr *header)
{
	struct snapshot *snapshot = core->snapshot;
	struct cursor table = part_of_image(snapshot, header->e_phoff, UINT64_MAX);
	uint64_t note_bytes = 0; // more than the file has means that the same notes are listed again and again
	for (uint64_t left = segment_count(snapshot, header); left; left--) {
		Elf64_Phdr segment;
		if (!elf_take_segment(&table, snapshot->word_size, &segment))
			return cut_in_headers(core);
		if (segment.p_filesz && segment.p_offset < ADDRESS_LIMIT && segment.p_filesz < ADDRESS_LIMIT)
			core->expected_size = max_u64(core->expected_size, segment.p_offset + segment.p_filesz);
		struct cursor content = part_of_image(snapshot, segment.p_offset, segment.p_filesz);
		note_bytes += segment.p_type == PT_NOTE ? content.left : 0;
		if (segment.p_type == PT_NOTE && note_bytes <= snapshot->image_size)
			TRY(notes_read(snapshot, content, &core->files));
		else if (segment.p_type == PT_LOAD && is_sound_range(segment.p_vaddr, segment.p_memsz))
			vector_push(&core->loads, segment);
	}
	return NULL;
}

static unsigned mapping_flags_of(const Elf64_Phdr *load)
{
	return (load->p_flags & PF_R ? MAPPING_READ : 0) | (load->p_flags & PF_W ? MAPPING_WRITE : 0) |
	       (load->p_flags & PF_X ? MAPPING_EXECUTE : 0);
}

static void derive_mappings(struct core *core)
{
	mapping_vector *mappings = &core->snapshot->mappings, unstored = {0};
	ranges_make_disjoint(&core->files);
	vector_each(load, &core->loads) {
		struct mapping mapping = {.start = load->p_vaddr,
		                          .end = load->p_vaddr + load->p_memsz,
		                          .file_offset = 0,
		                          .path = "",
		                          .flags = mapping_flags_of(load)};
		const struct mapping *file = ranges_find(&core->files, mapping.start);
		if (file) {
			mapping.end = max_u64(mapping.end, file->end);
			mapping.path = file->path;
			mapping.file_offset = file->file_offset + (mapping.start - file->start);
			mapping.flags |= mapping_is_shared_memory(&mapping) ? MAPPING_SHARED : 0;
		}
		vector_push(mappings, mapping);
	}
	ranges_make_disjoint(mappings);
	vector_each(file, &core->files)
		if (!ranges_find(mappings, file->start))
			vector_push(&unstored, *file);
	vector_each(file, &unstored)
		vector_push(mappings, *file);
	vector_free(&unstored);
}

static void drop_unsound_mappings(mapping_vector *mappings)
{
	vector_each(mapping, mappings)
		if (!is_sound_range(mapping->start, mapping->end - mapping->start))
			mapping->end = mapping->start;
	ranges_make_disjoint(mappings);
}

// A core of a large, mostly untouched mapping is a sparse file. Its holes become zeros that nobody scans.
static void add_stored(struct core *core, uint64_t address, uint64_t offset, uint64_t size)
{
	struct snapshot *snapshot = core->snapshot;
	uint64_t end = offset + size, done = offset, shift = address - offset;
	for (uint64_t from = offset, tries = 0; core->fd >= 0 && end - from >= SMALLEST_HOLE && tries < MAX_HOLES;
	     tries++) {
		off_t hole = lseek(core->fd, (off_t)from, SEEK_HOLE);
		if (hole < 0 || (uint64_t)hole >= end)
			break;
		off_t data = lseek(core->fd, hole, SEEK_DATA);
		from = data < 0 ? end : min_u64(data, end);
		if (from - hole < SMALLEST_HOLE || (hole + shift) % SMALLEST_PAGE || (from + shift) % SMALLEST_PAGE)
			continue;
		vector_push(&snapshot->extents, (struct extent){.start = done + shift,
		                                                .end = hole + shift,
		                                                .bytes = snapshot->image + done});
		vector_push(&snapshot->extents,
		            (struct extent){.start = hole + shift, .end = from + shift, .bytes = NULL});
		done = from;
	}
	vector_push(&snapshot->extents,
	            (struct extent){.start = done + shift, .end = end + shift, .bytes = snapshot->image + done});
}

static void add_extents(struct core *core, const Elf64_Phdr *load)
{
	struct snapshot *snapshot = core->snapshot;
	uint64_t start = load->p_vaddr, promised = min_u64(load->p_filesz, load->p_memsz);
	uint64_t stored = align_down(part_of_image(snapshot, load->p_offset, promised).left, 8);
	if (stored)
		add_stored(core, start, load->p_offset, stored);
	if (load->p_flags & PF_W && stored < align_down(promised, 8))
		ranges_append(&snapshot->lost, start + stored, start + promised);
	const struct mapping *mapping = ranges_find(&snapshot->mappings, start);
	if (load->p_flags & PF_W && promised < load->p_memsz && !snapshot->residency.known)
		ranges_append(&snapshot->omitted, start + promised, start + load->p_memsz);
	bool untouched_is_zero = mapping && mapping->flags & MAPPING_WRITE &&
	                         (!mapping_is_file(mapping) || mapping->flags & MAPPING_SHARED);
	if (untouched_is_zero)
		vector_push(
			&snapshot->extents,
			(struct extent){.start = start + promised, .end = start + load->p_memsz, .bytes = NULL});
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;
	return COMPARE(a->tid, b->tid);
}

// The threads that the kernel starts for io_uring run no code of the process. Their instruction and stack pointers
// are 0, and their other registers, the thread pointer too, are leftovers from the thread that created them.
static void clear_kernel_threads(struct snapshot *snapshot)
{
	vector_each(thread, &snapshot->threads)
		if (!thread->registers.pc && !thread->registers.values[snapshot->machine->sp_register]) {
			thread->registers = (struct registers){0};
			thread->thread_pointer = 0;
			thread->vectors = thread->wide_vectors = (struct cursor){0};
			thread->saved_frames.count = 0;
		}
}

static void report_truncation(const struct core *core, struct journal *journal)
{
	const struct snapshot *snapshot = core->snapshot;
	if (!snapshot->lost.count)
		return;
	journal_blind_spot(journal, BLIND_SPOT_MEMORY,
	                   "%s is truncated: it has %s of %s, so objects may be missing and leaks cannot be told; "
	                   "copy it again, or raise `ulimit -c` and dump again",
	                   core->name, human_size(snapshot->image_size).text, human_size(core->expected_size).text);
	journal_problem(journal, PROBLEM_MISSING_MEMORY, snapshot->lost.items[0].start,
	                "the core is truncated: %s of writable memory from here on is not in it",
	                human_size(ranges_overlap(&snapshot->lost, 0, UINT64_MAX)).text);
}

struct error *snapshot_from_image(const char *name, const uint8_t *image, size_t size, int fd,
                                  struct journal *journal, struct snapshot **ret)
{
	struct snapshot *snapshot = NEW(struct snapshot);
	*snapshot =
		(struct snapshot){.image = image, .image_size = size, .command = "", .page_size = SMALLEST_PAGE};
	AUTO(core_free) struct core core = {.name = name, .fd = fd, .snapshot = snapshot};
	Elf64_Ehdr header = {0};
	TRY(read_header(&core, &header));
	TRY(read_segments(&core, &header));

	if (!snapshot->mappings.count)
		derive_mappings(&core);
	drop_unsound_mappings(&snapshot->mappings);
	vector_each(load, &core.loads)
		add_extents(&core, load);
	ranges_make_disjoint(&snapshot->extents);
	ranges_merge(&snapshot->lost);
	ranges_merge(&snapshot->omitted);
	vector_sort(&snapshot->threads, compare_threads);
	if (!snapshot->threads.count && core.expected_size > size)
		return error_new("%s is truncated before its list of threads; copy it again, or dump again", name);
	if (!snapshot->threads.count || !snapshot->extents.count)
		return error_new("%s is damaged: it holds no %s; dump the process again", name,
		                 snapshot->threads.count ? "memory" : "threads");
	report_truncation(&core, journal);
	unread_apply(snapshot, journal);
	clear_kernel_threads(snapshot);
	thread_pointers_recover(snapshot);

	*ret = snapshot;
	core.snapshot = NULL;
	return NULL;
}

struct error *snapshot_open_core(const char *path, struct journal *journal, struct snapshot **ret)
{
	journal_phase(journal, "reading the core");
	bool is_stdin = equal(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_new("cannot open %s: %s; name a core that you can read, or use -p PID", name,
		                 strerror(errno));
	if (S_ISDIR(status.st_mode))
		return error_new("%s is a directory; name a core file, or use -p PID", name);
	TRY(unpack_if_needed(name, &fd, journal));
	off_t size = lseek(fd, 0, SEEK_END);
	if (size <= 0)
		return error_new("%s is empty; check `ulimit -c` and the free space, and dump again", name);
	const uint8_t *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (image == MAP_FAILED)
		return error_new("cannot map %s: %s; copy it to a local disk", name, strerror(errno));
	return snapshot_from_image(name, image, size, fd, journal, ret);
}
