#include "ui/record.h"

#include "base/text.h"
#include "client/recorder/format.h"

// Beside the binary in a build, and under the same prefix once installed.
static struct error *find_recorder(char **ret)
{
	static const char *const places[] = {".", "../lib/heapinspect"};
	AUTO_FREE char *binary = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *directory = path_directory(binary ? binary : ".");
	for (size_t i = 0; binary && i < LENGTH(places); i++) {
		AUTO_FREE char *path = string_format("%s/%s/" RECORDER_LIBRARY, directory, places[i]);
		*ret = realpath(path, NULL);
		if (*ret)
			return NULL;
	}
	return error_new("cannot find " RECORDER_LIBRARY ", which is built with heapinspect; put it in %s",
	                 directory);
}

struct error *record_prepare(void)
{
	AUTO_FREE char *recorder = NULL;
	TRY(find_recorder(&recorder));
	if (strpbrk(recorder, " :"))
		return error_new("LD_PRELOAD cannot name %s; move heapinspect to a path without spaces or colons",
		                 recorder);
	const char *others = getenv("LD_PRELOAD");
	AUTO_FREE char *all = others && *others ? string_format("%s:%s", recorder, others) : string_copy(recorder);
	return setenv("LD_PRELOAD", all, true) == 0 ? NULL : error_new("cannot set LD_PRELOAD; free some memory");
}
