// The notes of a core: the kernel's, and ours, which docs/snapshots.md specifies.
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
	NOTE_PROCESS = 0x48490001,
	NOTE_MAPPINGS,
	NOTE_RESIDENT,
	NOTE_SWAPPED,
	NOTE_THREAD,
	NOTE_UNREAD,
	NOTE_EPOLL_DATA,
	NOTE_WIDE_VECTORS,
	NOTE_APPROXIMATION,
};

/** Fills in the process and its threads, and appends to *files the mappings that NT_FILE lists. */
struct error *notes_read(struct snapshot *snapshot, struct cursor notes, mapping_vector *files);
