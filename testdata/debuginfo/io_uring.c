// A thread-local list in a process for which the kernel runs an io_uring thread.
// build: gcc -g -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

#include <linux/io_uring.h>
#include <sys/syscall.h>

struct node {
	struct node *next;
	long values[9];
};

__thread struct node *mine;

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 100; i++) {
		struct node *node = LIVE(struct node);
		node->next = mine;
		mine = node;
	}
	truth_retained("mine");
	struct io_uring_params parameters = {.flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 10};
	syscall(SYS_io_uring_setup, 8, &parameters); // where a sandbox forbids it, there is just the one thread
	truth_ready();
}
