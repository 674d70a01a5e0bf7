// The notes of a core: the kernel's, and ours. This is the specification of the format of --save.
//
// The file is a sparse little-endian ELF core that gdb opens. It has the kernel's notes NT_PRPSINFO, NT_AUXV and
// NT_FILE, and for each thread NT_PRSTATUS, NT_FPREGSET and the machine's TLS note. A mapping may be split into
// several PT_LOAD segments, each with its own entry in NT_FILE. Past p_filesz, writable anonymous or shared memory
// is zero, and a file's pages are in the file.
//
// In our own notes, numbers have 64 bits on every machine, strings end in a zero byte, and nothing is padded. A
// reader skips types that it does not know, and bytes after the last field of NOTE_PROCESS and NOTE_THREAD. It
// refuses a later version.
#pragma once

#include "snapshot/elf_format.h"
#include "snapshot/snapshot.h"

#define OWN_NOTE_OWNER "HEAPINSPECT"

/** On every machine: where NT_PRSTATUS has the signal, and the size of the name in NT_PRPSINFO. */
enum { STATUS_SIGNAL = 12, COMMAND_SIZE = 16 };

/**
 * A snapshot has the lowest version whose readers get it right; new notes and trailing fields need no new one. A
 * reader of version 1 would find leaks and damage in an approximate snapshot.
 */
enum { EXACT_VERSION = 1, APPROXIMATE_VERSION = 2, SNAPSHOT_VERSION = APPROXIMATE_VERSION };

// The values are "HI" and a number: gdb takes any owner's small note types for the kernel's.
enum own_note {
	// The format's version, the Unix time, and the process's resident, peak resident and swapped bytes.
	NOTE_PROCESS = 0x48490001,
	// For each mapping: start, end, file offset, flags (1 read, 2 write, 4 execute, 8 shared) and path.
	NOTE_MAPPINGS,
	// The start and end of each resident range.
	NOTE_RESIDENT,
	// The start and end of each swapped range.
	NOTE_SWAPPED,
	// After a thread's NT_PRSTATUS: its name, a mask of its known registers by DWARF number, and a count of
	// frames. Each frame is its pc, such a mask, and the value of each register in the mask.
	NOTE_THREAD,
	// For each range that was not read: start, end and cause (0 left in swap, 1 a shared file, 2 refused by the
	// kernel). The segments have zeros there.
	NOTE_UNREAD,
	// The `data` word of each entry in the process's epoll sets.
	NOTE_EPOLL_DATA,
	// After a thread's NT_PRSTATUS: the words of its NT_X86_XSTATE or NT_ARM_SVE that are not zero.
	NOTE_WIDE_VECTORS,
	// Only in an approximate snapshot: the number of its pages of 4 KiB, of those that were changing, and of
	// those among them that were not read during the pause.
	NOTE_APPROXIMATION,
};

/** Fills in the process and its threads, and appends to *files the mappings that NT_FILE lists. */
struct error *notes_read(struct snapshot *snapshot, struct cursor notes, mapping_vector *files);
