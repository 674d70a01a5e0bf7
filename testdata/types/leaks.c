/* Leaked blocks, to which no pointer gives a type.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <netdb.h>

enum { COUNT = 300, KEPT = 65 };

// Twins, of which only one has live blocks.
struct scope {
	long magic, depth, flags;
	char *name;
};
struct frame {
	long address, line, column;
	char *file;
};
struct scope *scopes[KEPT];
struct frame *no_frame;

struct sample {
	double value;
	long at;
	double error;
};
struct sample *no_samples;

static void *leak(size_t size, const char *type)
{
	return truth_claim("leaked", calloc(1, size), size, type);
}

__attribute__((noinline)) static void leak_some(int i)
{
	struct scope *scope = leak(sizeof *scope, "struct scope");
	*scope = (struct scope){0x5c09e, 1 + i % 9, 4, "a scope"};
	KEEP(scope);

	size_t count = 4 + i % 20;
	struct sample *samples = leak(count * sizeof *samples, "struct sample\\[\\]");
	for (size_t k = 0; k < count; k++)
		samples[k] = (struct sample){i + 0.5, 1700000000 + (long)k, 0.25};
	KEEP(samples);

	struct addrinfo *found, numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
	if (getaddrinfo("127.0.0.1", "514", &numeric, &found) != 0)
		abort();
	truth_claim("leaked", found, sizeof *found, "struct addrinfo");
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < KEPT; i++)
		*(scopes[i] = LIVE(struct scope)) = (struct scope){0x5c09e, 1 + i % 9, 4, "a scope"};
	for (int i = 0; i < COUNT; i++)
		leak_some(i);
	truth_ready();
}
