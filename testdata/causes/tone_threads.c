/* A thread is started for every tone and is neither joined nor detached, so the stacks of finished threads pile
 * up.
 * build: ${CC:-cc} -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <pthread.h>
#include <semaphore.h>

struct tone {
	short *samples;
	size_t count;
};
struct player {
	pthread_t thread;
	const struct tone *tone;
	sem_t done;
	long level;
};
static struct {
	struct tone tones[16];
	struct player player;
	char account[64];
} phone;

static void *play(void *argument)
{
	struct player *player = argument;
	short frame[4000];
	memcpy(frame, player->tone->samples, sizeof frame);
	KEEP(frame);
	player->level += frame[7];
	sem_post(&player->done);
	return NULL;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 16; i++)
		phone.tones[i] = (struct tone){memset(malloc(500000), 1, 500000), 250000};
	sem_init(&phone.player.done, 0, 0);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	size_t before = resident();
	for (int ring = 0; ring < 2000; ring++) {
		phone.player.tone = &phone.tones[ring % 16];
		if (pthread_create(&phone.player.thread, &attributes, play, &phone.player))
			abort();
		sem_wait(&phone.player.done);
	}
	usleep(200000);
	truth_cause(
		"(?i)join|detach|(exited|finished|ended|dead) threads|threads that (have )?(exited|ended|finished)",
		resident() - before);
	truth_ready();
}
