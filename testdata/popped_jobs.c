// build: ${CC:-cc} -g -O1 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
/* Workers are stuck in jobs whose links still lead into a list. Each list has a length of its own. */
#include "truth.h"

#include <pthread.h>
#include <semaphore.h>

struct job {
	struct job *next;
	char payload[200];
};

struct queue {
	struct job *head, *tail;
};

struct log {
	struct job *head, *unsent, *tail;
} journal;

struct worker {
	struct job **source; // the link that it takes its job from
	struct job **rest;   // where it stores the link of that job; NULL for nowhere
	int keeps_job_in_field;
	struct job *current;
};

struct queue *queue, *pool, reused, list;
struct job *stack, *history, *saved_next, *cursor;
static sem_t is_stuck;

static struct queue *add_jobs(struct queue *to, int count)
{
	for (int i = 0; i < count; i++) {
		struct job *job = LIVE(struct job);
		*(to->tail ? &to->tail->next : &to->head) = job;
		to->tail = job;
	}
	return to;
}

static void push_jobs(struct job **top, int count)
{
	for (int i = 0; i < count; i++) {
		struct job *job = LIVE(struct job);
		job->next = *top;
		*top = job;
	}
}

static void *work(void *argument)
{
	struct worker *volatile worker = argument;
	struct job *volatile job = *worker->source;
	if (worker->rest)
		*worker->rest = job->next;
	worker->current = worker->keeps_job_in_field ? job : NULL;
	worker->source = worker->rest = NULL;
	sem_post(&is_stuck);
	pause();
	return job;
}

static struct worker *start_worker(struct job **source, struct job **rest, int keeps_job_in_field)
{
	struct worker *worker = LIVE(struct worker);
	*worker = (struct worker){.source = source, .rest = rest, .keeps_job_in_field = keeps_job_in_field};
	pthread_t thread;
	pthread_create(&thread, NULL, work, worker);
	sem_wait(&is_stuck);
	return worker;
}

struct worker *workers[3];

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	sem_init(&is_stuck, 0, 0);

	queue = add_jobs(LIVE(struct queue), 3002);
	pool = add_jobs(LIVE(struct queue), 2502);
	for (int i = 0; i < 2; i++) {
		start_worker(&queue->head, &queue->head, 0);
		workers[i] = start_worker(&pool->head, &pool->head, 1);
	}
	push_jobs(&stack, 2001);
	start_worker(&stack, &stack, 0);

	// The job after this one is done, and its memory has been given to a new job in the middle of the queue.
	workers[2] = start_worker(&add_jobs(&reused, 101)->head, &reused.head, 1);
	workers[2]->current->next = reused.tail;
	add_jobs(&reused, 1400);

	// These only visit a job, which stays in its list.
	start_worker(&add_jobs(&list, 1000)->head->next, &saved_next, 0);
	struct queue *entries = add_jobs(LIVE(struct queue), 750);
	journal = (struct log){.head = entries->head, .tail = entries->tail};
	*entries = (struct queue){0};
	start_worker(&journal.head, &journal.unsent, 0);
	push_jobs(&history, 500);
	start_worker(&history, &cursor, 0);
	truth_ready();
}
