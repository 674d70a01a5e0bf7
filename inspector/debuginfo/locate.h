// Finding the files of a module: its binary, and its debug information wherever that was put.
// A file is used only if its build ID is the one in the snapshot.
#pragma once

#include "debuginfo/program.h"

/** Opens what the target's path leads to, unchecked. */
bool locate_any_build(struct program *program, const char *path, struct elf_file *ret);

/** The folder, "" for our own root, under which the module's build lies at its path; or NULL. */
const char *locate_root(struct program *program, const struct module *module);

/** In hexadecimal, or "none". The program owns the result. */
const char *build_id_text(struct program *program, const struct build_id *id);

/** Opens the module's binary and its debug file, or says in the journal why not. */
void locate_files(struct program *program, struct module *module);

/** An error if the user named an executable that we could not use. */
struct error *locate_check_executable(struct program *program);

/** Attaches the file to which dwz moved the module's types, if there is one. */
void locate_shared_dwarf(struct program *program, struct module *module);
