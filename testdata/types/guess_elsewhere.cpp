// A class without DWARF owns a block that has the address of freed memory. The only pointer that gives the block a
// type is in a leaked one, whose own type is a guess.
// build: ${CXX:-c++} -O1 -DUNDESCRIBED -c "$SRC" -o "$OUT.o" && ${CXX:-c++} -g -O1 -I"$KIT" "$SRC" "$OUT.o" -o "$OUT"

void *make_job(void *state);

#ifdef UNDESCRIBED
struct Job {
	void *state;
	virtual ~Job() = default;
};

void *make_job(void *state)
{
	Job *job = new Job;
	job->state = state;
	return job;
}
#else
#include "truth.h"

struct Session {
	long number;
	double load;
	char *buffer;
};

struct Registry {
	int (*report)(int, char **);
	const char *name;
	Session *session;
	double share;
};

void *job;

static __attribute__((noinline)) void set_up(int (*report)(int, char **))
{
	Session *session = new Session{7, 2.5, (char *)malloc(700)};
	job = make_job(session);
	static Registry *volatile registry;
	registry = new Registry{report, "the main registry", session, 0.5};
	KEEP(registry);
	registry = nullptr;
	free(session->buffer);
}

static int report(int count, char **words)
{
	return count && words;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	set_up(report);
	truth_ready();
}
#endif
