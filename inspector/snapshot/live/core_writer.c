// Lays a capture out as the kernel would lay out a core, so that gdb opens it too, with our notes added.
#include "base/files.h"
#include "snapshot/live/capture.h"
#include "snapshot/notes.h"

#include <time.h>

enum { ARGUMENTS_SIZE = 80 };

// Moves what `content` holds into a note.
static void flush_note(byte_vector *notes, const char *owner, uint32_t type, byte_vector *content)
{
	elf_add_note(notes, owner, type, content->items, content->count);
	vector_free(content);
}

static void add_string(byte_vector *bytes, const char *text)
{
	bytes_add(bytes, text, strlen(text) + 1);
}

static void add_info_note(const struct capture *capture, byte_vector *notes)
{
	const struct machine *machine = capture->machine;
	AUTO_TEXT arguments = {0};
	file_read_text(&arguments, "/proc/%d/cmdline", capture->reader);
	byte_vector note = {0};
	bytes_add(&note, NULL, machine->info_size);
	memcpy(note.items + machine->info_pid, &capture->pid, sizeof capture->pid);
	memcpy(note.items + machine->info_name, capture->status.name, COMMAND_SIZE - 1);
	for (size_t i = 0; i + 1 < min_u64(arguments.count, ARGUMENTS_SIZE); i++)
		note.items[machine->info_name + COMMAND_SIZE + i] = arguments.items[i] ?: ' ';
	flush_note(notes, "CORE", NT_PRPSINFO, &note);
}

// gdb reads on in a file to the end of its entry, even over pages that the core has. So an entry is one segment.
static void add_files_note(const struct capture *capture, byte_vector *notes)
{
	unsigned word = capture->machine->word_size;
	mapping_vector files = {0};
	vector_each(segment, &capture->segments) {
		const struct mapping *mapping = ranges_find(&capture->mappings, segment->start);
		if (mapping && mapping_is_file(mapping))
			vector_push(&files, (struct mapping){.start = segment->start,
			                                     .end = segment->end,
			                                     .file_offset = mapping->file_offset +
			                                                    (segment->start - mapping->start),
			                                     .path = mapping->path});
	}
	byte_vector note = {0};
	bytes_add_number(&note, files.count, word);
	bytes_add_number(&note, SMALLEST_PAGE, word);
	vector_each(file, &files) {
		bytes_add_number(&note, file->start, word);
		bytes_add_number(&note, file->end, word);
		bytes_add_number(&note, file->file_offset / SMALLEST_PAGE, word);
	}
	vector_each(file, &files)
		add_string(&note, file->path);
	flush_note(notes, "CORE", NT_FILE, &note);
	vector_free(&files);
}

static void add_own_process_notes(const struct capture *capture, byte_vector *notes)
{
	const struct task_status *status = &capture->status;
	const struct approximation *approximation = &capture->approximation;
	uint64_t version = approximation->is_approximate ? APPROXIMATE_VERSION : EXACT_VERSION;
	uint64_t process[] = {version, time(NULL), status->resident_bytes, status->peak_bytes,
	                      status->swapped_bytes};
	elf_add_note(notes, OWN_NOTE_OWNER, NOTE_PROCESS, process, sizeof process);
	uint64_t pages[] = {approximation->pages, approximation->changing_pages, approximation->missed_pages};
	if (approximation->is_approximate)
		elf_add_note(notes, OWN_NOTE_OWNER, NOTE_APPROXIMATION, pages, sizeof pages);

	byte_vector note = {0};
	vector_each(mapping, &capture->mappings) {
		uint64_t numbers[] = {mapping->start, mapping->end, mapping->file_offset, mapping->flags};
		bytes_add(&note, numbers, sizeof numbers);
		add_string(&note, mapping->path);
	}
	flush_note(notes, OWN_NOTE_OWNER, NOTE_MAPPINGS, &note);
	elf_add_note(notes, OWN_NOTE_OWNER, NOTE_RESIDENT, capture->resident.items,
	             capture->resident.count * sizeof(struct range));
	elf_add_note(notes, OWN_NOTE_OWNER, NOTE_SWAPPED, capture->swapped.items,
	             capture->swapped.count * sizeof(struct range));
	vector_each(unread, &capture->unread) {
		uint64_t numbers[] = {unread->start, unread->end, unread->cause};
		bytes_add(&note, numbers, sizeof numbers);
	}
	flush_note(notes, OWN_NOTE_OWNER, NOTE_UNREAD, &note);
	vector_each(data, &capture->epoll_data)
		bytes_add_number(&note, *data, 8);
	flush_note(notes, OWN_NOTE_OWNER, NOTE_EPOLL_DATA, &note);
}

static void add_thread_notes(const struct machine *machine, const struct held_thread *thread, byte_vector *notes)
{
	byte_vector note = {0};
	bytes_add(&note, NULL, machine->status_size);
	note.items[STATUS_SIGNAL] = thread->fatal_signal;
	memcpy(note.items + machine->status_tid, &thread->tid, sizeof thread->tid);
	memcpy(note.items + machine->status_registers, thread->registers,
	       (size_t)machine->register_set_words * machine->word_size);
	flush_note(notes, "CORE", NT_PRSTATUS, &note);
	if (thread->vectors_size)
		elf_add_note(notes, "CORE", NT_FPREGSET, thread->vectors, thread->vectors_size);
	if (thread->tls_size)
		elf_add_note(notes, "LINUX", machine->tls_note, thread->tls, thread->tls_size);

	add_string(&note, thread->name ?: "");
	bytes_add_number(&note, thread->known_registers, 8);
	bytes_add_number(&note, thread->frames.count, 8);
	vector_each(frame, &thread->frames) {
		bytes_add_number(&note, frame->pc, 8);
		bytes_add_number(&note, frame->known, 8);
		for (unsigned i = 0; i < machine->register_count; i++)
			if (registers_has(frame, i))
				bytes_add_number(&note, frame->values[i], 8);
	}
	flush_note(notes, OWN_NOTE_OWNER, NOTE_THREAD, &note);
	elf_add_note(notes, OWN_NOTE_OWNER, NOTE_WIDE_VECTORS, thread->wide_vectors.items,
	             thread->wide_vectors.count * sizeof *thread->wide_vectors.items);
}

static void add_notes(const struct capture *capture, byte_vector *notes)
{
	add_own_process_notes(capture, notes);
	add_info_note(capture, notes);
	AUTO_TEXT auxiliary = {0};
	file_read_text(&auxiliary, "/proc/%d/auxv", capture->reader);
	elf_add_note(notes, "CORE", NT_AUXV, auxiliary.items, auxiliary.count);
	add_files_note(capture, notes);
	vector_each(thread, &capture->threads)
		add_thread_notes(capture->machine, thread, notes);
}

// The ELF header and, when the segments are too many for it, the section header that counts them.
static void add_file_header(const struct machine *machine, uint64_t segment_count, byte_vector *ret)
{
	unsigned word = machine->word_size;
	bool is_extended = segment_count >= PN_XNUM;
	unsigned header_size = word == 4 ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
	unsigned section_size = !is_extended ? 0 : word == 4 ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr);
	uint8_t identity[EI_NIDENT] = {
		ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, word == 4 ? ELFCLASS32 : ELFCLASS64, ELFDATA2LSB, EV_CURRENT};
	bytes_add(ret, identity, sizeof identity);
	bytes_add_number(ret, ET_CORE, 2);
	bytes_add_number(ret, machine->elf_machine, 2);
	bytes_add_number(ret, EV_CURRENT, 4);
	bytes_add_number(ret, 0, word);                             // e_entry
	bytes_add_number(ret, header_size + section_size, word);    // e_phoff
	bytes_add_number(ret, is_extended ? header_size : 0, word); // e_shoff
	bytes_add_number(ret, 0, 4);                                // e_flags
	uint16_t sizes[] = {
		header_size, elf_segment_size(word), min_u64(segment_count, PN_XNUM), section_size, is_extended,
		SHN_UNDEF};
	bytes_add(ret, sizes, sizeof sizes);
	if (is_extended && word == 4)
		bytes_add(ret, &(Elf32_Shdr){.sh_size = 1, .sh_info = segment_count}, section_size);
	else if (is_extended)
		bytes_add(ret, &(Elf64_Shdr){.sh_size = 1, .sh_info = segment_count}, section_size);
}

void capture_write_headers(const struct capture *capture, size_t least_size, byte_vector *ret)
{
	unsigned word = capture->machine->word_size;
	byte_vector notes = {0};
	add_notes(capture, &notes);
	add_file_header(capture->machine, capture->segments.count + 1, ret);
	uint64_t notes_offset = ret->count + (capture->segments.count + 1) * elf_segment_size(word);
	uint64_t data_offset = align_up(max_u64(notes_offset + notes.count, least_size), (uint64_t)getpagesize());

	elf_add_segment(
		ret, word,
		&(Elf64_Phdr){.p_type = PT_NOTE, .p_offset = notes_offset, .p_filesz = notes.count, .p_align = 4});
	vector_each(segment, &capture->segments) {
		Elf64_Phdr load = {
			.p_type = PT_LOAD,
			.p_flags = (segment->flags & MAPPING_READ ? PF_R : 0) |
		                   (segment->flags & MAPPING_WRITE ? PF_W : 0) |
		                   (segment->flags & MAPPING_EXECUTE ? PF_X : 0),
			.p_offset = data_offset + segment->offset,
			.p_vaddr = segment->start,
			.p_filesz = segment->stored,
			.p_memsz = segment->end - segment->start,
			.p_align = SMALLEST_PAGE,
		};
		elf_add_segment(ret, word, &load);
	}
	bytes_add(ret, notes.items, notes.count);
	bytes_add(ret, NULL, data_offset - ret->count);
	vector_free(&notes);
}
