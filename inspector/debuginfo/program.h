// The code behind a snapshot: its modules, their files and their symbols.
//
// Files are opened when the program is; symbols and DWARF are read on first use. A program belongs to one
// thread, but for program_read() and program_module_at(), which change nothing.
#pragma once

#include "debuginfo/elf_file.h"
#include "debuginfo/types.h"
#include "snapshot/snapshot.h"

enum remote_kind { REMOTE_BINARY, REMOTE_DEBUG_FILE };

/** A place from which files can be had by their build ID, such as debuginfod. */
struct remote_files {
	/** The path of a local copy, which the caller frees; or NULL. `name` is the module's, for messages. */
	char *(*fetch)(struct remote_files *files, const struct build_id *id, const char *name,
	               enum remote_kind kind, struct journal *journal);
};

/** Where the user says that the target's files are. Any of it may be absent. */
struct search_paths {
	const char *executable;
	const char *sysroot;
	name_vector debug_dirs;
	struct remote_files *remote;
	struct module_store *store; // spares a series of snapshots from reading the same files again
};

struct symbol {
	uint64_t start, end; // for a thread-local, offsets in its module's block
	const char *name;    // still mangled
	bool is_function;
	bool is_global; // other modules can name it
};

typedef VECTOR(struct symbol) symbol_vector;

/** The executable, or a shared library. */
struct module {
	uint64_t start, end;
	uint64_t bias;    // what loading added to the addresses in its file
	const char *path; // as the target knew it; "" if unknown
	const char *name;
	bool is_executable;
	struct build_id build_id;
	VECTOR(Elf64_Phdr) segments;
	uint64_t link_map;   // the loader's record of it; 0 if unknown
	unsigned tls_id;     // its place in each thread's vector of blocks; 0 if it has none
	uint64_t tls_offset; // how far its block is from each thread pointer; 0 unless that is fixed

	struct elf_file file, debug_file, shared_debug_file;
	struct elf_file mini_debug_file; // only symbols of functions, from .gnu_debugdata
	struct Dwarf *dwarf, *shared_dwarf;
	const char *debug_obstacle; // why debug information that exists cannot be read; else NULL
	bool has_types;             // its DWARF is more than functions and lines; known after program_index()
	bool is_indexed;            // all that `index` and `dwarf` will have is there
	struct dwarf_index *index;

	bool has_read_symbols;
	symbol_vector symbols, tls_symbols; // sorted and disjoint
	struct map symbols_by_name;
};

struct program {
	const struct snapshot *snapshot;
	const struct search_paths *paths;
	struct journal *journal;
	VECTOR(struct module) modules; // sorted and disjoint
	struct module *executable;     // NULL if the snapshot does not show which it is
	bool is_indexed;
	bool is_stripped; // its own code has no types, though a library in it may have; known after program_index()
	struct type_table types;
	struct pool pool;
};

/** Fails only if the user named an executable that is not the snapshot's. The caller owns *ret. */
struct error *program_open(const struct snapshot *snapshot, const struct search_paths *paths,
                           struct journal *journal, struct program **ret);
void program_destroy(struct program *program);

/** Reads the DWARF of every module, once. Whatever needs it calls this itself. */
void program_index(struct program *program);
/** The same, while this thread does work that needs no DWARF or symbols. It may make OpenMP tasks. */
void program_index_beside(struct program *program, void (*work)(void *context), void *context);
/** Tells the user that the executable has no types, and how to get them. */
void program_warn_of_missing_types(const struct program *program);

/** As snapshot_read(), but what the snapshot leaves out of a module comes from its file. */
bool program_read(const struct program *program, uint64_t address, void *ret, size_t size);
/** 0 if it is not known. */
uint64_t program_word(const struct program *program, uint64_t address);
/** False unless a whole terminated string, of less than `size` bytes, is there. */
bool program_read_string(const struct program *program, uint64_t address, char *ret, size_t size);

static inline struct module *program_module_at(const struct program *program, uint64_t address)
{
	return ranges_find(&program->modules, address);
}

/** The first module whose name begins so, or NULL. */
struct module *program_module_named(const struct program *program, const char *prefix);

/** The file that has its DWARF, if any has. */
static inline struct elf_file *module_dwarf_file(struct module *module)
{
	return module->debug_file.elf ? &module->debug_file : &module->file;
}

/** The first segment of that type, or NULL. */
const Elf64_Phdr *module_segment(const struct module *module, uint32_t type);
/** The loaded segment that holds the address, or NULL. */
const Elf64_Phdr *module_segment_at(const struct module *module, uint64_t address);

/** The same in whichever module holds the address. */
const Elf64_Phdr *program_segment_at(const struct program *program, uint64_t address);
/** Appends the pages of its segments. The kernel leaves the gaps between them free for other mappings. */
void module_pages(const struct module *module, range_vector *ret);

/** Whether it is part of the C or C++ run-time system, and not the user's own code. */
bool module_is_system(const struct module *module);

/** Its functions and variables, by address. */
const symbol_vector *module_symbols(struct module *module);
/** The address of the symbol, or 0. */
uint64_t module_find_symbol(struct module *module, const char *name);
/** The same over all modules, the executable first. */
uint64_t program_find_symbol(struct program *program, const char *name);
/** The symbol that holds the address, or NULL. */
const struct symbol *program_symbol_at(struct program *program, uint64_t address);
/** As a person writes it, without parameters or version. The program owns the result. */
const char *program_demangle(struct program *program, const char *name);

/** Where the thread keeps the module's thread-locals; empty if it has none yet. */
struct range program_tls_block(struct program *program, const struct module *module, const struct thread *thread);
