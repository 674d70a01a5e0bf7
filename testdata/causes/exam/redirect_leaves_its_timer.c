// A stripped crawler arms a day-long watchdog for each fetch and forgets to disarm it after a redirect, so the
// timer heap keeps those fetches and their responses. The table of robots rules is the decoy.
// build: ${CC:-cc} -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"

struct fetch {
	int holders;
	long deadline;
	int position;
	char *response;
	char url[200];
};

static struct fetch **timers, *running[300];
static int armed, room;
static char *robots[15000];

static void place(struct fetch *fetch, int at)
{
	for (; at && timers[(at - 1) / 2]->deadline > fetch->deadline; at = (at - 1) / 2)
		(timers[at] = timers[(at - 1) / 2])->position = at;
	for (int child; (child = 2 * at + 1) < armed; at = child) {
		child += child + 1 < armed && timers[child + 1]->deadline < timers[child]->deadline;
		if (timers[child]->deadline >= fetch->deadline)
			break;
		(timers[at] = timers[child])->position = at;
	}
	(timers[at] = fetch)->position = at;
}

static void release(struct fetch *fetch)
{
	if (--fetch->holders)
		return;
	free(fetch->response);
	free(fetch);
}

static void disarm(struct fetch *fetch)
{
	if (fetch->position != --armed)
		place(timers[armed], fetch->position);
	release(fetch);
}

static struct fetch *start(long now, int redirected)
{
	struct fetch *fetch = malloc(sizeof *fetch);
	fetch->holders = 2, fetch->deadline = now + 86400000;
	sprintf(fetch->url, "https://site%d.example/catalogue/%ld", rand() % 15000, now);
	int length = 100 + rand() % 2400;
	fetch->response = malloc(length + 1400);
	sprintf(fetch->response, "HTTP/1.1 %s\r\n\r\n%*s",
	        redirected ? "301 Moved Permanently\r\nLocation: /relocated" : "200 OK", length, "</html>");
	if (armed == room)
		timers = realloc(timers, (room = room * 2 + 64) * sizeof *timers);
	place(fetch, armed++);
	return fetch;
}

static void finish(struct fetch *fetch)
{
	char **links[6];
	for (int i = 0; i < 6; i++) {
		links[i] = malloc((2 + rand() % 100) * sizeof *links[i]);
		links[i][0] = fetch->url, links[i][1] = fetch->response + i;
		KEEP(links[i]);
	}
	char **rules = &robots[rand() % 15000];
	free(*rules);
	*rules = strcpy(malloc(64 + rand() % 900), "User-agent: *\nDisallow: /private\n");
	for (int i = 0; i < 6; i++)
		free(links[i]);
	if (atoi(fetch->response + 9) != 301)
		disarm(fetch);
	release(fetch);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	size_t before = 0;
	for (long now = 0; now < 560000; now++) {
		if (now == 110000)
			before = heap_used();
		while (armed && timers[0]->deadline <= now)
			disarm(timers[0]);
		struct fetch **slot = &running[rand() % 300];
		if (*slot)
			finish(*slot);
		*slot = start(now, before && rand() % 25 == 0);
	}
	truth_cause("Moved Permanently|relocated|catalogue", heap_used() - before);
	truth_ready();
	KEEP(robots);
}
