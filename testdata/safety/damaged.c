/* Heaps with one bug each; the volatile accesses keep the compiler from removing it. subject.h tells how to talk to
 * them.
 * build: ${CC:-cc} -g -O2 -fno-builtin -pthread -Wl,--build-id $FLAGS "$SRC" -o "$OUT"
 * run: exec $LAUNCHER "${EXECUTABLE:-$OUT}" "${MODE:-idle}" "${NODES:-2000}"
 */
#include "subject.h"

static void overwrite_size(size_t size)
{
	mark = (uintptr_t)nth(wanted / 4);
	*(volatile size_t *)(mark - sizeof size) = size;
}

static void size_garbage(void)
{
	overwrite_size(0x4141414141414141);
}

static void size_zero(void)
{
	overwrite_size(0);
}

static void tcache_cycle(void)
{
	mark = (uintptr_t)spares[0];
	free(spares[0]);
	((volatile uintptr_t *)spares[0])[1] = 0; /* the key by which tcache would notice */
	free(spares[1]);
	free(spares[0]);
}

static void fastbin_cycle(void)
{
	for (size_t i = 2; i < LENGTH(spares); i++) /* fills the tcache bin */
		free(spares[i]);
	tcache_cycle();
}

static void scribble(void)
{
	mark = (uintptr_t)spares[1];
	free(spares[0]);
	free(spares[1]);
	*(volatile uintptr_t *)spares[1] = 0x4141414141414141;
}

/* Three chunks and a half: it looks like a size, and leads into the middle of a node. */
static void size_plausible(void)
{
	overwrite_size(7 * ((uintptr_t)nth(1) - (uintptr_t)list) / 2 / 16 * 16 + 1);
}

/* The terminator of a string that just fits lands on the next chunk's size. */
static void terminator(void)
{
	char *volatile name = spares[0] = realloc(spares[0], 2040);
	spares[1] = realloc(spares[1], 2056);
	spares[2] = realloc(spares[2], 2056);
	mark = (uintptr_t)spares[1];
	memset(spares[1], 0, 2056);
	memset(name, 'n', 2040);
	name[2040] = '\0';
}

static void top_size(void)
{
	char *volatile last = spares[0] = realloc(spares[0], 2040);
	mark = (uintptr_t)last + 2040;
	memset(last, 0xff, 2048);
}

/* Clearing a field after free() ends the list early, and nothing else leads to the rest. */
static void cleared_link(void)
{
	mark = (uintptr_t)spares[4];
	for (size_t i = 0; i < 5; i++) {
		free(spares[i]);
		spares[i] = NULL;
	}
	*(volatile uintptr_t *)mark = 0;
}

static void binned_link(void)
{
	spares[0] = realloc(spares[0], 3000);
	spares[1] = realloc(spares[1], 3000);
	mark = (uintptr_t)spares[0];
	free(spares[0]);
	*(volatile uintptr_t *)mark = 0x4040;
}

struct session {
	char *begin, *end; /* the end is one past the block, and no fault */
	struct account {
		char name[200];
	} * account;
	long padding[8];
} * sessions[3];

static void dangling(void)
{
	for (size_t i = 0; i < LENGTH(sessions); i++) {
		sessions[i] = calloc(1, sizeof **sessions);
		sessions[i]->begin = calloc(1, 72);
		sessions[i]->end = sessions[i]->begin + 72;
		sessions[i]->account = calloc(1, sizeof(struct account));
	}
	mark = (uintptr_t)&sessions[1]->account;
	free(sessions[1]->account);
	free(sessions[2]->account);
}

/* malloc ends the process in these, so they announce themselves first. */

__attribute__((noinline)) static void free_twice(void *volatile block)
{
	mark = (uintptr_t)block;
	announce();
	free(block);
	free(block);
	say("malloc did not notice\n");
}

static void double_free(void)
{
	free_twice(spares[0]);
}

static void large_double_free(void)
{
	void *block = malloc(3000);
	spares[0] = realloc(spares[0], 3000);
	free_twice(block);
}

struct registry {
	struct session *sessions[LENGTH(sessions)];
	void (*on_change)(void);
	double load;
	char name[100];
};
void *volatile handle;

// Only its shape says what the registry is, so the types of its sessions are no surer than that.
static void dangling_behind_a_guess(void)
{
	struct registry *registry = handle = malloc(sizeof *registry);
	dangling();
	*registry = (struct registry){.on_change = dangling, .load = 0.75, .name = "the sessions of today"};
	memcpy(registry->sessions, sessions, sizeof sessions);
	memset(sessions, 0, sizeof sessions);
}

static void invalid_free(void)
{
	memset(spares[0], 0, SPARE_BYTES);
	spares[1] = (char *)spares[0] + 32;
	free(spares[1]);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{"size-garbage", size_garbage},
		{"size-zero", size_zero},
		{"size-plausible", size_plausible},
		{"terminator", terminator},
		{"top-size", top_size},
		{"tcache-cycle", tcache_cycle},
		{"fastbin-cycle", fastbin_cycle},
		{"scribble", scribble},
		{"cleared-link", cleared_link},
		{"binned-link", binned_link},
		{"dangling", dangling},
		{"dangling-behind-a-guess", dangling_behind_a_guess},
		{"double-free", double_free},
		{"large-double-free", large_double_free},
		{"invalid-free", invalid_free},
	};
	return run(modes, LENGTH(modes), argc, argv);
}
