#include "snapshot/machine.h"

#include "base/alloc.h"

#include <elf.h>

static const uint8_t x86_64_places[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
static const uint8_t i386_places[] = {6, 1, 2, 0, 15, 5, 3, 4};
static const uint8_t aarch64_places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                         16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

// mmap, mprotect, munmap, brk, sched_yield, mremap and madvise.
static const uint16_t x86_64_allocator_calls[] = {9, 10, 11, 12, 24, 25, 28, 0};
static const uint16_t i386_allocator_calls[] = {192, 125, 91, 45, 158, 163, 219, 0};

static const struct machine machines[] = {
	{
		.name = "x86-64",
		.elf_machine = EM_X86_64,
		.word_size = 8,
		.register_count = LENGTH(x86_64_places),
		.sp_register = 7,
		.callee_saved = 0xf0c8, // rbx, rbp, rsp, r12 to r15
		.red_zone = 128,
		.register_set_words = 27,
		.register_places = x86_64_places,
		.pc_place = 16,
		.thread_pointer_place = 21,
		.system_call_place = 15,
		.allocator_calls = x86_64_allocator_calls,
		.futex_call = 202,
		.second_argument = 4,
		.wide_vector_note = NT_X86_XSTATE,
		.status_tid = 32,
		.status_registers = 112,
		.status_size = 336,
		.info_pid = 24,
		.info_name = 40,
		.info_size = 136,
	},
	{
		.name = "i386",
		.elf_machine = EM_386,
		.word_size = 4,
		.register_count = LENGTH(i386_places),
		.sp_register = 4,
		.callee_saved = 0xf8, // ebx, esp, ebp, esi, edi
		.register_set_words = 17,
		.register_places = i386_places,
		.pc_place = 12,
		.thread_pointer_place = 10,
		.tls_note = NT_386_TLS,
		.system_call_place = 11,
		.allocator_calls = i386_allocator_calls,
		.futex_call = 240,
		.second_argument = 1,
		.wide_vector_note = NT_X86_XSTATE,
		.status_tid = 24,
		.status_registers = 72,
		.status_size = 144,
		.info_pid = 12,
		.info_name = 28,
		.info_size = 124,
	},
	{
		.name = "AArch64",
		.elf_machine = EM_AARCH64,
		.word_size = 8,
		.register_count = LENGTH(aarch64_places),
		.sp_register = 31,
		.callee_saved = 0xbff80000, // x19 to x29, sp
		.tls_follows_pointer = true,
		.register_set_words = 34,
		.register_places = aarch64_places,
		.pc_place = 32,
		.tls_note = NT_ARM_TLS,
		.wide_vector_note = NT_ARM_SVE,
		.status_tid = 32,
		.status_registers = 112,
		.status_size = 392,
		.info_pid = 24,
		.info_name = 40,
		.info_size = 136,
	},
};

const struct machine *machine_find(unsigned elf_machine, unsigned word_size)
{
	for (size_t i = 0; i < LENGTH(machines); i++)
		if (machines[i].elf_machine == elf_machine && machines[i].word_size == word_size)
			return &machines[i];
	return NULL;
}

const struct machine *machine_of_register_set(unsigned bytes)
{
	for (size_t i = 0; i < LENGTH(machines); i++)
		if (machines[i].register_set_words * machines[i].word_size == bytes)
			return &machines[i];
	return NULL;
}
