#include "snapshot/notes.h"

#include "base/text.h"

enum { TLS_DESCRIPTOR_SIZE = 16 };

static uint64_t number_at(struct cursor cursor, size_t offset, unsigned size)
{
	cursor_bytes(&cursor, offset);
	return cursor_number(&cursor, size);
}

static void read_status(struct snapshot *snapshot, struct cursor note)
{
	const struct machine *machine = snapshot->machine;
	unsigned word = machine->word_size;
	struct thread thread = {.tid = (int)number_at(note, machine->status_tid, 4), .name = ""};
	int signal = (int)number_at(note, STATUS_SIGNAL, 2);
	cursor_bytes(&note, machine->status_registers);
	const uint8_t *set = cursor_bytes(&note, (size_t)machine->register_set_words * word);
	if (!set)
		return;
	for (unsigned i = 0; i < machine->register_count; i++)
		registers_set(&thread.registers, i,
		              load_number(set + (size_t)machine->register_places[i] * word, word));
	thread.registers.pc = load_number(set + (size_t)machine->pc_place * word, word);
	thread.system_call = -1;
	if (machine->system_call_place)
		thread.system_call = (int32_t)load_number(set + (size_t)machine->system_call_place * word, 4);
	if (!machine->tls_note)
		thread.thread_pointer = load_number(set + (size_t)machine->thread_pointer_place * word, word);
	// The kernel puts the thread that took the signal first, and gives the others the same number.
	thread.fatal_signal = snapshot->threads.count ? 0 : signal;
	vector_push(&snapshot->threads, thread);
}

static void read_thread_pointer(const struct machine *machine, struct thread *thread, struct cursor note)
{
	if (machine->tls_note != NT_386_TLS) {
		thread->thread_pointer = cursor_number(&note, machine->word_size);
		return;
	}
	// Of the three segment descriptors the C library fills the first that is free.
	for (size_t at = 0; at < note.left && !thread->thread_pointer; at += TLS_DESCRIPTOR_SIZE)
		thread->thread_pointer = number_at(note, at + 4, 4);
}

static void read_info(struct snapshot *snapshot, struct cursor note)
{
	snapshot->pid = (int)number_at(note, snapshot->machine->info_pid, 4);
	cursor_bytes(&note, snapshot->machine->info_name);
	const char *name = (const char *)cursor_bytes(&note, COMMAND_SIZE);
	if (name)
		snapshot->command = pool_intern_part(&snapshot->pool, name, COMMAND_SIZE);
}

static void read_auxiliary_vector(struct snapshot *snapshot, struct cursor note)
{
	while (note.left) {
		uint64_t key = cursor_number(&note, snapshot->word_size);
		uint64_t value = cursor_number(&note, snapshot->word_size);
		if (key == AT_PHDR)
			snapshot->program_headers = value;
		else if (key == AT_SYSINFO_EHDR)
			snapshot->vdso = value;
		else if (key == AT_RANDOM)
			snapshot->first_stack = value;
		else if (key == AT_MINSIGSTKSZ)
			snapshot->signal_frame_size = value;
		else if (key == AT_PAGESZ && value >= SMALLEST_PAGE && value <= 1 << 16 && !(value & (value - 1)))
			snapshot->page_size = value;
	}
}

static void read_files(struct snapshot *snapshot, struct cursor note, mapping_vector *files)
{
	unsigned word = snapshot->word_size;
	uint64_t count = cursor_number(&note, word), offset_unit = cursor_number(&note, word);
	if (count > note.left / word / 3)
		return;
	struct cursor paths = note;
	cursor_bytes(&paths, count * 3 * word);
	for (uint64_t i = 0; i < count; i++) {
		struct mapping *file = vector_push(files, (struct mapping){.flags = MAPPING_READ});
		file->start = cursor_number(&note, word);
		file->end = cursor_number(&note, word);
		file->file_offset = cursor_number(&note, word) * offset_unit;
		file->path = cursor_string(&paths);
	}
	snapshot->lists_files = true;
}

static struct error *read_own_process(struct snapshot *snapshot, struct cursor note)
{
	unsigned version = cursor_number(&note, 8);
	if (version > SNAPSHOT_VERSION)
		return error_new(
			"the snapshot has format version %u, and this heapinspect reads up to %d; upgrade it",
			version, SNAPSHOT_VERSION);
	snapshot->time = (int64_t)cursor_number(&note, 8);
	cursor_bytes(&note, 8); // the resident bytes, which the ranges give too
	snapshot->residency.peak_bytes = cursor_number(&note, 8);
	snapshot->residency.swapped_bytes = cursor_number(&note, 8);
	snapshot->residency.known = !note.overran;
	return NULL;
}

static void read_own_approximation(struct approximation *ret, struct cursor note)
{
	ret->is_approximate = true;
	ret->pages = min_u64(cursor_number(&note, 8), UINT64_MAX / SMALLEST_PAGE);
	ret->changing_pages = min_u64(cursor_number(&note, 8), ret->pages);
	ret->missed_pages = min_u64(cursor_number(&note, 8), ret->changing_pages);
}

static void read_own_mappings(struct snapshot *snapshot, struct cursor note)
{
	while (note.left) {
		struct mapping mapping;
		mapping.start = cursor_number(&note, 8);
		mapping.end = cursor_number(&note, 8);
		mapping.file_offset = cursor_number(&note, 8);
		mapping.flags = cursor_number(&note, 8);
		mapping.path = cursor_string(&note);
		if (!note.overran)
			vector_push(&snapshot->mappings, mapping);
	}
}

static void read_own_ranges(range_vector *ranges, struct cursor note)
{
	while (note.left) {
		uint64_t start = cursor_number(&note, 8);
		ranges_append(ranges, start, cursor_number(&note, 8));
	}
	ranges_merge(ranges);
}

static void read_own_unread(unread_vector *ret, struct cursor note)
{
	while (note.left) {
		struct unread unread;
		unread.start = cursor_number(&note, 8);
		unread.end = cursor_number(&note, 8);
		unread.cause = min_u64(cursor_number(&note, 8), UNREAD_REFUSED);
		if (!note.overran)
			vector_push(ret, unread);
	}
	ranges_make_disjoint(ret);
}

static void read_own_thread(const struct machine *machine, struct thread *thread, struct cursor note)
{
	thread->name = cursor_string(&note);
	thread->registers.known &= cursor_number(&note, 8);
	for (uint64_t count = cursor_number(&note, 8); count && note.left; count--) {
		struct registers *frame = vector_push(&thread->saved_frames, (struct registers){0});
		frame->pc = cursor_number(&note, 8);
		uint64_t known = cursor_number(&note, 8);
		for (unsigned i = 0; i < machine->register_count; i++)
			if (known >> i & 1)
				registers_set(frame, i, cursor_number(&note, 8));
	}
}

// The notes about a thread follow its NT_PRSTATUS.
static struct thread *latest_thread(struct snapshot *snapshot)
{
	return snapshot->threads.count ? vector_last(&snapshot->threads) : NULL;
}

static struct error *read_own_note(struct snapshot *snapshot, const struct elf_note *note)
{
	if (note->type == NOTE_PROCESS)
		return read_own_process(snapshot, note->content);
	if (note->type == NOTE_MAPPINGS)
		read_own_mappings(snapshot, note->content);
	else if (note->type == NOTE_RESIDENT)
		read_own_ranges(&snapshot->residency.resident, note->content);
	else if (note->type == NOTE_SWAPPED)
		read_own_ranges(&snapshot->residency.swapped, note->content);
	else if (note->type == NOTE_THREAD && latest_thread(snapshot))
		read_own_thread(snapshot->machine, latest_thread(snapshot), note->content);
	else if (note->type == NOTE_WIDE_VECTORS && latest_thread(snapshot))
		latest_thread(snapshot)->wide_vectors = note->content;
	else if (note->type == NOTE_UNREAD)
		read_own_unread(&snapshot->unread, note->content);
	else if (note->type == NOTE_EPOLL_DATA)
		snapshot->epoll_data = note->content;
	else if (note->type == NOTE_APPROXIMATION)
		read_own_approximation(&snapshot->approximation, note->content);
	return NULL;
}

static void read_kernel_note(struct snapshot *snapshot, const struct elf_note *note, mapping_vector *files)
{
	struct thread *thread = latest_thread(snapshot);
	if (note->type == NT_PRSTATUS) {
		read_status(snapshot, note->content);
	} else if (note->type == NT_PRPSINFO) {
		read_info(snapshot, note->content);
	} else if (note->type == NT_AUXV) {
		read_auxiliary_vector(snapshot, note->content);
	} else if (note->type == NT_FILE) {
		read_files(snapshot, note->content, files);
	} else if (note->type == NT_FPREGSET && thread) {
		thread->vectors = note->content;
	} else if ((note->type == snapshot->machine->wide_vector_note || note->type == NT_PRXFPREG) && thread) {
		thread->wide_vectors = note->content; // an i386 core has both, the wider last
	} else if (note->type && note->type == snapshot->machine->tls_note && thread) {
		read_thread_pointer(snapshot->machine, thread, note->content);
	}
}

struct error *notes_read(struct snapshot *snapshot, struct cursor notes, mapping_vector *files)
{
	for (struct elf_note note; notes.left && elf_take_note(&notes, &note);) {
		if (equal(note.owner, OWN_NOTE_OWNER))
			TRY(read_own_note(snapshot, &note));
		else if (equal(note.owner, "CORE") || equal(note.owner, "LINUX"))
			read_kernel_note(snapshot, &note, files);
	}
	return NULL;
}
