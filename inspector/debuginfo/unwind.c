// Unwinds the snapshot's stacks with libdwfl, which gets its memory, registers and files from us.
#include "debuginfo/stacks.h"

#include "base/text.h"

#include <elfutils/libdwfl.h>

struct unwinding {
	struct program *program;
	const struct thread *thread;
	frame_vector *frames;
};

// For code that .eh_frame does not cover, libdwfl opens the DWARF, and inflates every section of it that it sees.
static void hide_all_but_debug_frame(const struct elf_file *file)
{
	Elf_Scn *section = NULL;
	for (const char *name; (name = elf_file_next_section(file, &section));)
		if ((starts_with(name, ".debug_") || starts_with(name, ".zdebug_")) && !strstr(name, "debug_frame"))
			elf_section_hide(section);
}

// libdwfl ends what it is given, so it gets a handle of its own. Inflating a section rewrites its header, in place
// if the handle is from elf_memory(), so that may not be used on the read-only mapping of a file.
static int give_elf(Dwfl_Module *handle, void **slot, const char *name, Dwarf_Addr base, char **path, Elf **ret)
{
	const struct elf_file *file = &((const struct module *)*slot)->file;
	*ret = file->fd >= 0 ? elf_begin(file->fd, ELF_C_READ_MMAP, NULL)
	                     : elf_memory((char *)file->bytes, file->size);
	if (file->fd >= 0)
		hide_all_but_debug_frame(&(struct elf_file){.elf = *ret});
	return -1;
}

// Unwind tables are in the binary. Asking for more would let libdwfl search, and fetch, behind our back.
static int give_no_debug_file(Dwfl_Module *handle, void **slot, const char *name, Dwarf_Addr base, const char *path,
                              const char *link, GElf_Word checksum, char **ret)
{
	return -1;
}

static pid_t list_no_thread(Dwfl *dwfl, void *argument, void **ret)
{
	return 0;
}

static bool give_thread(Dwfl *dwfl, pid_t tid, void *argument, void **ret)
{
	*ret = argument;
	return true;
}

static bool give_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *ret, void *argument)
{
	const struct program *program = ((struct unwinding *)argument)->program;
	*ret = 0;
	return program_read(program, address, ret, program->snapshot->word_size);
}

static bool give_registers(Dwfl_Thread *handle, void *argument)
{
	const struct unwinding *unwinding = argument;
	const struct registers *registers = &unwinding->thread->registers;
	dwfl_thread_state_register_pc(handle, registers->pc);
	return dwfl_thread_state_registers(handle, 0, unwinding->program->snapshot->machine->register_count,
	                                   registers->values);
}

static void add_frame(frame_vector *frames, const struct registers *registers, bool is_running,
                      unsigned sp_register)
{
	if (frames->count && registers_has(registers, sp_register))
		vector_last(frames)->cfa = registers->values[sp_register];
	vector_push(frames, (struct frame){.registers = *registers, .pc = registers->pc - !is_running});
}

// libdwfl's default rules lose some registers that a callee must preserve, and keep some that it need not.
static int take_frame(Dwfl_Frame *state, void *argument)
{
	const struct unwinding *unwinding = argument;
	const struct machine *machine = unwinding->program->snapshot->machine;
	struct registers registers = {0};
	bool is_running;
	if (!dwfl_frame_pc(state, &registers.pc, &is_running))
		return DWARF_CB_ABORT;
	const struct registers *callee =
		unwinding->frames->count ? &vector_last(unwinding->frames)->registers : NULL;
	for (unsigned number = 0; number < machine->register_count; number++) {
		Dwarf_Word value;
		if (!is_running && !(machine->callee_saved >> number & 1))
			continue;
		if (dwfl_frame_reg(state, number, &value) == 0)
			registers_set(&registers, number, value);
		else if (callee && registers_has(callee, number) && number != machine->sp_register)
			registers_set(&registers, number, callee->values[number]);
	}
	if (callee && callee->pc == registers.pc &&
	    callee->values[machine->sp_register] == registers.values[machine->sp_register])
		return DWARF_CB_ABORT;
	add_frame(unwinding->frames, &registers, is_running, machine->sp_register);
	return unwinding->frames->count < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static Dwfl *attach(struct unwinding *unwinding)
{
	static const Dwfl_Callbacks files = {.find_elf = give_elf, .find_debuginfo = give_no_debug_file};
	static const Dwfl_Thread_Callbacks state = {.next_thread = list_no_thread,
	                                            .get_thread = give_thread,
	                                            .memory_read = give_word,
	                                            .set_initial_registers = give_registers};
	Dwfl *dwfl = dwfl_begin(&files);
	if (!dwfl)
		return NULL;
	vector_each(module, &unwinding->program->modules) {
		Dwfl_Module *handle = module->file.elf
		                              ? dwfl_report_module(dwfl, module->name, module->start, module->end)
		                              : NULL;
		void **slot;
		if (handle && dwfl_module_info(handle, &slot, NULL, NULL, NULL, NULL, NULL, NULL))
			*slot = module;
	}
	if (dwfl_report_end(dwfl, NULL, NULL) == 0 && dwfl_attach_state(dwfl, NULL, 1, &state, unwinding))
		return dwfl;
	dwfl_end(dwfl);
	return NULL;
}

frame_vector *stacks_unwind(struct program *program)
{
	const struct snapshot *snapshot = program->snapshot;
	unsigned sp_register = snapshot->machine->sp_register;
	frame_vector *stacks = NEW_ARRAY(frame_vector, snapshot->threads.count);
	struct unwinding unwinding = {.program = program};
	Dwfl *dwfl = attach(&unwinding);
	for (size_t i = 0; i < snapshot->threads.count; i++) {
		const struct thread *thread = unwinding.thread = &snapshot->threads.items[i];
		frame_vector *frames = unwinding.frames = &stacks[i];
		if (!thread->registers.known)
			continue;
		if (dwfl)
			dwfl_getthread_frames(dwfl, 1, take_frame, &unwinding);
		if (!frames->count)
			add_frame(frames, &thread->registers, true, sp_register);
		// Where our chain ends early, the one that libunwind saw in the live thread goes on.
		for (size_t depth = frames->count; depth < thread->saved_frames.count; depth++) {
			const struct registers *saved = &thread->saved_frames.items[depth];
			if (saved->values[sp_register] > vector_last(frames)->registers.values[sp_register])
				add_frame(frames, saved, false, sp_register);
		}
	}
	dwfl_end(dwfl);
	return stacks;
}

void stacks_destroy(frame_vector *stacks, size_t count)
{
	for (size_t i = 0; stacks && i < count; i++)
		vector_free(&stacks[i]);
	free(stacks);
}
