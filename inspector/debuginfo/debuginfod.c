// The client library is loaded on demand: linking it would bring 31 libraries into every run.
#include "debuginfo/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>

static const char *const UNREACHABLE = "the servers in DEBUGINFOD_URLS do not answer, so nothing more is fetched; "
				       "check the address, or raise DEBUGINFOD_TIMEOUT";

static bool has_given_up(const struct journal *journal)
{
	vector_each(warning, &journal->warnings)
		if (strcmp(*warning, UNREACHABLE) == 0)
			return true;
	return false;
}

char *debuginfod_fetch(const struct build_id *id, enum debuginfod_file kind, struct journal *journal)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !servers[0] || has_given_up(journal))
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
	if (!library) {
		journal_warn(journal, "DEBUGINFOD_URLS is set, but its client is missing; install libdebuginfod1");
		return NULL;
	}
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	int (*find)(void *, const unsigned char *, int, char **) = dlsym(
		library, kind == DEBUGINFOD_BINARY ? "debuginfod_find_executable" : "debuginfod_find_debuginfo");
	void *client = begin && end && find ? begin() : NULL;
	char *path = NULL;
	if (client) {
		const char *interrupted = journal->phase;
		journal_phase(journal, "fetching from debuginfod");
		setenv("DEBUGINFOD_TIMEOUT", "5", false); // the library's own 90 s would pass for a hang
		setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
		int fd = find(client, id->bytes, (int)id->size, &path);
		if (fd >= 0)
			close(fd);
		else if (fd != -ENOENT)
			journal_warn(journal, "%s", UNREACHABLE);
		end(client);
		journal_phase(journal, interrupted);
	}
	dlclose(library);
	return path;
}
