// Variables that are not where their own DWARF says, or not in one piece. It is built as two libraries and a
// program.
// build: c="${CC:-gcc} -O2 -I$KIT"; $c -g -DLATE $LATE_FLAGS -fPIC -shared "$SRC" -o liblate.so; $c ${EARLY_FLAGS--g} -DEARLY -fPIC -shared "$SRC" -o libearly.so; $c -g -fdata-sections -pthread "$SRC" -o "$OUT" -Wl,--gc-sections,-rpath,"$PWD" -L. -learly -ldl
#include <stdlib.h>

enum { USERS = 100 };

struct user {
	double score[9];
	struct user *next;
};

struct registry {
	long count;
	struct user *users;
};

extern struct registry registry;
void fill_registry(struct user *users);
void keep_late(struct user *users);

#if defined(EARLY)
struct registry registry;

void fill_registry(struct user *users)
{
	registry = (struct registry){USERS, users};
}
#elif defined(LATE)
__thread struct user *late_users;

void keep_late(struct user *users)
{
	late_users = users;
}
#else
#include "truth.h"

#include <dlfcn.h>

struct other {
	long id;
	char text[72];
};

__thread struct other *user; // the linker drops these two
__thread struct user *users = (struct user *)1;
__thread struct other *unused_after;

static struct { // clang gives each member a symbol of its own
	long count;
	struct user *first, *second;
} state;

__attribute__((noinline)) static struct user *make_users(void)
{
	struct user *head = NULL;
	for (int i = 0; i < USERS; i++) {
		struct user *made = LIVE(struct user);
		made->next = head;
		head = made;
	}
	return head;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	users = make_users();
	truth_retained("users");
	fill_registry(make_users());
	truth_retained("registry");
	state.count = argc;
	state.first = make_users();
	state.second = make_users();
	truth_retained("state");
	void (*keep)(struct user *) = (void (*)(struct user *))dlsym(dlopen("liblate.so", RTLD_NOW), "keep_late");
	keep(make_users());
	truth_retained("late_users");
	truth_ready();
	return registry.count + state.count + (state.first == state.second) + (users == state.first);
}
#endif
