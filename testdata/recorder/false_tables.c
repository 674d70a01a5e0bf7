/* build: gcc -g -O1 -fno-builtin -I"$KIT" -o "$OUT" "$SRC" */
/* Allocates from a function whose unwind table is wrong, and leads into the guard page above a small stack. */
#include "truth.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_SIZE = 64 << 10 };

void *kept;

__attribute__((noinline)) static void misdescribed(void)
{
	__asm__ volatile(".cfi_adjust_cfa_offset 8192" ::: "memory");
	kept = malloc(100), truth_say("%s\t%d\t1\n", __func__, __LINE__);
	__asm__ volatile(".cfi_adjust_cfa_offset -8192" ::: "memory");
}

int main(int argc, char **argv)
{
	static ucontext_t outer, inner;
	char *stack = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE);
	truth_open(argv[1]);
	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
	inner.uc_link = &outer;
	makecontext(&inner, misdescribed, 0);
	swapcontext(&outer, &inner);
	truth_ready();
}
