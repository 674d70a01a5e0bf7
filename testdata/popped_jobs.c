// build: ${CC:-cc} -g -O1 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
/* Two workers are stuck in jobs that they took from the queue, and whose links still lead to its head. A third is
 * stuck in the second job of a list, and has saved the next one in a global. */
#include "truth.h"

#include <pthread.h>
#include <semaphore.h>

enum { QUEUED = 3000, LISTED = 1000 };

struct job {
	struct job *next;
	char payload[200];
};

struct queue {
	struct job *head, *tail;
};

struct queue *queue, list;
struct job *saved_next;
static sem_t is_stuck;

static void add_jobs(struct queue *to, int count)
{
	for (int i = 0; i < count; i++) {
		struct job *job = live(sizeof *job, "struct job");
		*(to->tail ? &to->tail->next : &to->head) = job;
		to->tail = job;
	}
}

static void *work(void *is_visitor)
{
	struct job *volatile job = is_visitor ? list.head->next : queue->head;
	*(is_visitor ? &saved_next : &queue->head) = job->next;
	sem_post(&is_stuck);
	pause();
	return job;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	add_jobs(queue = live(sizeof *queue, "struct queue"), QUEUED + 2);
	add_jobs(&list, LISTED);
	sem_init(&is_stuck, 0, 0);
	for (int i = 0; i < 3; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, work, i == 2 ? &list : NULL);
		sem_wait(&is_stuck);
	}
	truth_ready();
}
