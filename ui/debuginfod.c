// The client library is loaded on demand: linking it would bring 31 libraries into every run.
#include "ui/debuginfod.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>

static const char *const LIBRARY = "libdebuginfod.so.1";
static const double SECONDS_BETWEEN_UPDATES = 0.1;
// A module's name is the target's to choose, and progress goes to a terminal as it is.
static const char *const PLAIN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.";
static const char *const SERVERS = "DEBUGINFOD_URLS";
#ifdef HEAPINSPECT_STATIC
static const char *const NO_CLIENT = "DEBUGINFOD_URLS is set, but a static heapinspect cannot use debuginfod; "
				     "name the files with --debug-dir, or use an ordinary build";
#else
static const char *const NO_CLIENT = "DEBUGINFOD_URLS is set, but its client is missing; install libdebuginfod1";
#endif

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

// Asks the servers, which are separated by spaces, all at once. False if that failed other than for lack of the
// file.
static bool ask(const struct client *client, const char *servers, const struct build_id *id,
                struct download *download, char **ret)
{
	AUTO_FREE char *original = string_copy(getenv(SERVERS) ?: "");
	setenv(SERVERS, servers, true);           // the library takes its settings in no other way
	setenv("DEBUGINFOD_TIMEOUT", "5", false); // its own 90 s would pass for a hang
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
	void *handle = client->begin();
	if (handle && download->journal->on_phase && client->set_progress && client->set_data) {
		client->set_data(handle, download);
		client->set_progress(handle, show_progress);
	}
	int fd = handle ? client->find(handle, id->bytes, (int)id->size, ret) : -ENOENT;
	if (fd >= 0)
		close(fd);
	if (handle)
		client->end(handle);
	setenv(SERVERS, original, true);
	return fd >= 0 || fd == -ENOENT;
}

// The library remembers which files were not found, so each probe asks for a build that nobody has asked for.
static bool answers(const struct client *client, const char *server, struct download *download)
{
	uint64_t unknown = hash_pair(hash_string(server), (uint64_t)(seconds_now() * 1e9));
	struct build_id id;
	build_id_set(&id, &unknown, sizeof unknown);
	AUTO_FREE char *path = NULL;
	return ask(client, server, &id, download, &path);
}

// For a file that the working servers lack, the library reports the error of one that is down, without its name.
static void drop_silent_servers(struct debuginfod *debuginfod, const struct client *client,
                                struct download *download)
{
	AUTO_TEXT working = {0};
	AUTO_FREE char *list = debuginfod->servers;
	bool is_alone = true;
	char *rest;
	for (char *server = strtok_r(list, " ", &rest); server; server = strtok_r(NULL, " ", &rest)) {
		is_alone = is_alone && !rest[strspn(rest, " ")];
		if (!is_alone && answers(client, server, download))
			text_format(&working, "%s ", server);
	}
	debuginfod->servers = string_copy(text_string(&working));
	debuginfod->complaint =
		working.count ? "a server in DEBUGINFOD_URLS does not answer, so only the others are asked"
			      : "the servers in DEBUGINFOD_URLS do not answer, so nothing more is fetched";
}

static char *ask_working_servers(struct debuginfod *debuginfod, const struct build_id *id, const char *name,
                                 enum remote_kind kind, struct journal *journal)
{
	const char *servers = debuginfod->servers;
	if (!servers[strspn(servers, " ")])
		return NULL;
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	if (!library) {
		journal_warn(journal, "%s", NO_CLIENT);
		return NULL;
	}
	struct client client = {
		.begin = dlsym(library, "debuginfod_begin"),
		.end = dlsym(library, "debuginfod_end"),
		.find = dlsym(library,
	                      kind == REMOTE_BINARY ? "debuginfod_find_executable" : "debuginfod_find_debuginfo"),
		.set_progress = dlsym(library, "debuginfod_set_progressfn"),
		.set_data = dlsym(library, "debuginfod_set_user_data"),
	};
	const char *interrupted = journal->phase;
	journal_phase(journal, "asking debuginfod");
	char *path = NULL;
	struct download download = {.journal = journal, .name = name};
	if (client.begin && client.end && client.find && !ask(&client, servers, id, &download, &path))
		drop_silent_servers(debuginfod, &client, &download);
	journal_phase(journal, interrupted);
	dlclose(library);
	return path;
}

// Each snapshot has a journal of its own, and each of those is to say what is missing.
static char *fetch(struct remote_files *files, const struct build_id *id, const char *name, enum remote_kind kind,
                   struct journal *journal)
{
	struct debuginfod *debuginfod = (struct debuginfod *)files;
	char *path = ask_working_servers(debuginfod, id, name, kind, journal);
	if (debuginfod->complaint)
		journal_warn(journal, "%s; check the address, or raise DEBUGINFOD_TIMEOUT", debuginfod->complaint);
	return path;
}

struct debuginfod debuginfod_from_environment(void)
{
	return (struct debuginfod){.files.fetch = fetch, .servers = string_copy(getenv(SERVERS) ?: "")};
}

void debuginfod_free(struct debuginfod *debuginfod)
{
	free(debuginfod->servers);
}
