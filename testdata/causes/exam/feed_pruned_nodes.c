// A stripped feed reader cuts the adverts out of each document with xmlUnlinkNode and never calls xmlFreeNode, so
// Debian's libxml2 leaves those subtrees behind when the document is freed. A ring of recent icons is the decoy.
// needs: libxml2-dev pkg-config
// build: ${CC:-cc} -O2 -s $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs libxml-2.0)
#include "truth.h"
#include <libxml/parser.h>

#define CAUSE "libxml|\\b_?xml[A-Z]\\w+|\\bXML\\b|Sponsored offer|\\badvert\\b"
#define ICONS 400
#define ICON_BYTES 16384

static unsigned char *icons[ICONS];

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

static int download(char *page, int number)
{
	char *at = stpcpy(page, "<feed>");

	for (int i = 0; i < 10; i++) {
		at += sprintf(at, "<entry><title>Headline %d of issue %d</title></entry>", i, number);
		at += sprintf(at, "<advert slot='%d' bid='%d'>", i, number % 977);
		for (int line = 0; line < 2 + i % 3; line++)
			at += sprintf(at, "<p>Sponsored offer %d, today only</p>", number + line);
		at = stpcpy(at, "</advert>");
	}
	return stpcpy(at, "</feed>") - page;
}

static void read_feed(int number)
{
	char page[8192];
	int length = download(page, number);
	xmlDoc *document = xmlReadMemory(page, length, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NODICT);
	xmlNode *next;

	if (!document)
		abort();
	for (xmlNode *node = xmlDocGetRootElement(document)->children; node; node = next) {
		next = node->next;
		if (xmlStrEqual(node->name, BAD_CAST "advert"))
			xmlUnlinkNode(node);
	}
	xmlFreeDoc(document);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < ICONS; i++)
		icons[i] = memset(malloc(ICON_BYTES), 0x80 | i, ICON_BYTES);
	KEEP(icons);

	size_t before = allocated();
	for (int number = 0; number < 3200; number++)
		read_feed(number);
	truth_say("cause\t%s\t%zu\t25\n", CAUSE, allocated() - before);
	truth_ready();
	return 0;
}
