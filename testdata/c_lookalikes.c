/* Things that look like something else: a plain number that equals an address, in a program without debug
 * information; a coroutine whose stack is the top of a mapping that also holds the only pointer to a block; and
 * generated code with the only pointer to another, at an odd address.
 * build: ${CC:-cc} -O2 -fno-pie -no-pie $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <sys/mman.h>
#include <ucontext.h>

enum {
	OWNED_BYTES = 50000,
	POOLED_BYTES = 30000,
	EMBEDDED_BYTES = 20000,
	POOL_BYTES = 1 << 20,
	STACK_BYTES = 1 << 16
};

void *owner;
unsigned long tally;

static void wait_for_end(void)
{
	char line[64];
	if (write(1, "ready\n", 6) != 6)
		abort();
	while (read(0, line, sizeof line) > 0)
		continue;
}

__attribute__((noinline)) static void fill(void **pool)
{
	pool[0] = calloc(1, POOLED_BYTES);
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *operand = calloc(1, EMBEDDED_BYTES);
	memcpy(code + 3, &operand, sizeof operand);
	mprotect(code, 4096, PROT_READ | PROT_EXEC);
	owner = calloc(1, OWNED_BYTES);
	tally = (unsigned long)owner + 1001;
}

__attribute__((noinline)) static void wipe_stack(void)
{
	char dead[1 << 14] = {0};
	KEEP(dead);
}

int main(void)
{
	static ucontext_t outer, inner;
	void **pool = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = (char *)pool + POOL_BYTES - STACK_BYTES, .ss_size = STACK_BYTES};
	inner.uc_link = &outer;
	makecontext(&inner, wait_for_end, 0);
	fill(pool);
	wipe_stack();
	return swapcontext(&outer, &inner);
}
