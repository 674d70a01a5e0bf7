// The client library is loaded on demand: linking it would bring 31 libraries into every run.
#include "debuginfo/debuginfod.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>

static const char *const LIBRARY = "libdebuginfod.so.1";
static const double SECONDS_BETWEEN_UPDATES = 0.1;
// A module's name is the target's to choose, and progress goes to a terminal as it is.
static const char *const PLAIN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.";
static const char *const UNREACHABLE = "the servers in DEBUGINFOD_URLS do not answer, so nothing more is fetched; "
				       "check the address, or raise DEBUGINFOD_TIMEOUT";
#ifdef HEAPINSPECT_STATIC
static const char *const NO_CLIENT = "DEBUGINFOD_URLS is set, but a static heapinspect cannot use debuginfod; "
				     "name the files with --debug-dir, or use an ordinary build";
#else
static const char *const NO_CLIENT = "DEBUGINFOD_URLS is set, but its client is missing; install libdebuginfod1";
#endif

static bool has_given_up(const struct journal *journal)
{
	vector_each(warning, &journal->warnings)
		if (strcmp(*warning, UNREACHABLE) == 0)
			return true;
	return false;
}

struct client {
	void *(*begin)(void);
	void (*end)(void *handle);
	int (*find)(void *handle, const unsigned char *id, int size, char **path);
	void (*set_progress)(void *handle, int (*progress)(void *handle, long done, long total));
	void (*set_data)(void *handle, void *data);
};

struct download {
	struct journal *journal;
	const char *name;
	double shown_at;
};

// The callback is given only the handle, so it too has to ask the library.
static int show_progress(void *handle, long done, long total)
{
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
	void *(*get_data)(void *) = dlsym(library, "debuginfod_get_user_data");
	struct download *download = get_data(handle);
	dlclose(library);
	if (seconds_now() - download->shown_at < SECONDS_BETWEEN_UPDATES)
		return 0;
	download->shown_at = seconds_now();
	AUTO_TEXT text = {0};
	text_format(&text, "%s for ", download->journal->phase);
	text_add_part(&text, download->name, strspn(download->name, PLAIN_CHARACTERS));
	if (total > 0)
		text_format(&text, ": %u%%", percent_of(done, total));
	download->journal->on_phase(download->journal->listener, text.items);
	return 0;
}

static char *fetch(const struct client *client, const struct build_id *id, struct download *download)
{
	void *handle = client->begin();
	if (!handle)
		return NULL;
	if (download->journal->on_phase && client->set_progress && client->set_data) {
		client->set_data(handle, download);
		client->set_progress(handle, show_progress);
	}
	setenv("DEBUGINFOD_TIMEOUT", "5", false); // the library's own 90 s would pass for a hang
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
	char *path = NULL;
	int fd = client->find(handle, id->bytes, (int)id->size, &path);
	if (fd >= 0)
		close(fd);
	else if (fd != -ENOENT)
		journal_warn(download->journal, "%s", UNREACHABLE);
	client->end(handle);
	return path;
}

char *debuginfod_fetch(const struct build_id *id, const char *name, enum debuginfod_file kind,
                       struct journal *journal)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !servers[strspn(servers, " ")] || has_given_up(journal))
		return NULL;
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	if (!library) {
		journal_warn(journal, "%s", NO_CLIENT);
		return NULL;
	}
	struct client client = {
		dlsym(library, "debuginfod_begin"),
		dlsym(library, "debuginfod_end"),
		dlsym(library,
	              kind == DEBUGINFOD_BINARY ? "debuginfod_find_executable" : "debuginfod_find_debuginfo"),
		dlsym(library, "debuginfod_set_progressfn"),
		dlsym(library, "debuginfod_set_user_data"),
	};
	const char *interrupted = journal->phase;
	journal_phase(journal, "asking debuginfod");
	char *path = client.begin && client.end && client.find
	                     ? fetch(&client, id, &(struct download){journal, name})
	                     : NULL;
	journal_phase(journal, interrupted);
	dlclose(library);
	return path;
}
