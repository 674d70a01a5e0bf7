// A stripped program reads one endless XML stream whose peer puts a serial number in each attribute's name. Expat
// interns every name in its DTD tables and string pool for as long as the parser lives.
// needs: libexpat1-dev
// build: ${CC:-cc} -s -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lexpat
#include "truth.h"
#include <expat.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct contact {
	struct contact *next;
	char *card;
};

static struct {
	XML_Parser stream;
	struct contact *roster;
	long stanzas;
} client;

static void on_element(void *data, const char *name, const char **attributes)
{
	client.stanzas++;
}

static void receive(const char *text)
{
	if (XML_Parse(client.stream, text, strlen(text), 0) != XML_STATUS_OK)
		abort();
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 12000; i++) {
		struct contact *contact = malloc(sizeof *contact);
		*contact = (struct contact){client.roster, calloc(1, 900)};
		sprintf(contact->card, "BEGIN:VCARD %-880d", i);
		client.roster = contact;
	}
	client.stream = XML_ParserCreate(NULL);
	XML_SetStartElementHandler(client.stream, on_element);
	receive("<stream>");
	size_t before = allocated();
	for (long n = 0; n < 360000; n++) {
		char stanza[400];
		sprintf(stanza,
		        "<presence delivery-receipt-for-message-%032lx='yes'><status>Away from the desk, back "
		        "within the hour; leave a note and I will answer it</status></presence>",
		        n * 2654435761);
		receive(stanza);
	}
	truth_say("cause\t(?i)expat|XML_?Parser|delivery-receipt\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(&client);
}
