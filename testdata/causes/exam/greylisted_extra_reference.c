// A mail relay takes a reference for each delivery attempt and does not drop it when the peer greylists the
// message, so that struct envelope leaks with its recipients and text. The cache of routes is the decoy.
// build: ${CC:-cc} -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"

struct recipient {
	char state;
	struct recipient *next;
	char address[72];
};

struct envelope {
	int references;
	struct recipient *recipients;
	char *text;
	char *bounce_reason; /* Set only with bounced. */
	char bounced;
	char sender[90];
};

struct route {
	short hosts;
	char exchangers[];
};

static struct route *routes[16384];
static struct envelope *spool[256];

static void envelope_put(struct envelope *mail)
{
	if (!mail || --mail->references)
		return;
	for (struct recipient *to = mail->recipients, *next; to; to = next) {
		next = to->next;
		free(to);
	}
	if (mail->bounced)
		free(mail->bounce_reason);
	free(mail->text);
	free(mail);
}

static struct envelope *receive(long n)
{
	struct envelope *mail = malloc(sizeof *mail);
	mail->references = 1, mail->bounced = 0, mail->recipients = NULL;
	sprintf(mail->sender, "billing+%ld@shop.example", n);
	for (int left = 1 + rand() % 8; left; left--) {
		struct recipient *to = malloc(sizeof *to);
		to->state = 'q', to->next = mail->recipients, mail->recipients = to;
		sprintf(to->address, "user%d@post.example", rand());
	}
	int length = 200 + rand() % 3000;
	mail->text = malloc((length + 1024) & ~511); /* Room for trace headers. */
	sprintf(mail->text, "Subject: Your invoice %ld\r\n\r\n%*s", n, length, "Regards");
	return mail;
}

static void attempt(struct envelope *mail, int reply)
{
	mail->references++;
	int domain = rand() % 16384, hosts = 1 + rand() % 14;
	struct route *route = malloc(sizeof *route + hosts * 64);
	route->hosts = hosts;
	for (int i = 0; i < hosts; i++)
		sprintf(route->exchangers + i * 64, "mx%d.zone%d.example", i, domain);
	free(routes[domain]);
	routes[domain] = route;
	if (reply == 451)
		return;
	if (reply == 550 && !mail->bounced)
		mail->bounced = 1, mail->bounce_reason = strdup("mailbox unavailable");
	envelope_put(mail);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	size_t before = 0;
	for (long n = 0; n < 500000; n++) {
		if (n == 120000)
			before = heap_used();
		int slot = rand() % 256;
		envelope_put(spool[slot]);
		spool[slot] = receive(n);
		if (before && rand() % 23 == 0)
			attempt(spool[slot], 451);
		attempt(spool[slot], rand() % 40 ? 250 : 550);
	}
	truth_cause("\\benvelope\\b", heap_used() - before);
	truth_ready();
	KEEP(routes);
	KEEP(spool);
}
