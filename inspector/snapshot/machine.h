// What differs between the processors whose snapshots we read. Registers go by their DWARF numbers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_REGISTERS = 32 };

struct machine {
	const char *name;
	uint16_t elf_machine;
	unsigned word_size;

	unsigned register_count;
	unsigned sp_register;
	uint32_t callee_saved;    // one bit a register
	unsigned red_zone;        // bytes below the stack pointer that a function may use
	bool tls_follows_pointer; // thread-locals lie above the thread pointer, not below

	const uint16_t
		*allocator_calls; // the system calls that allocators make, ended by 0; NULL if we cannot tell
	int futex_call;
	unsigned second_argument; // the register that has it in a system call

	// The kernel's register set, as in NT_PRSTATUS; places in it count in words.
	unsigned register_set_words;
	const uint8_t *register_places; // by DWARF number
	unsigned pc_place;
	unsigned thread_pointer_place; // on i386, the segment selector that leads to it
	unsigned system_call_place;    // 0 if the set does not tell which call a thread is in
	uint32_t tls_note;             // the note that holds the thread pointer, if the register set does not
	uint32_t wide_vector_note;     // the note that holds the vector registers beyond NT_FPREGSET

	// Byte offsets and sizes in NT_PRSTATUS and NT_PRPSINFO.
	unsigned status_tid, status_registers, status_size;
	unsigned info_pid, info_name, info_size;
};

struct registers {
	uint64_t values[MAX_REGISTERS];
	uint32_t known; // one bit a register
	uint64_t pc;
};

static inline bool registers_has(const struct registers *registers, uint64_t number)
{
	return number < MAX_REGISTERS && registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= 1U << number;
}

/** NULL for a processor that we do not know. */
const struct machine *machine_find(unsigned elf_machine, unsigned word_size);

/** The machine of a thread on this host, told by the size of its register set; or NULL. */
const struct machine *machine_of_register_set(unsigned bytes);
