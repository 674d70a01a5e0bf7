// A big libxml2 tree is freed, but short titles copied while it was built lie all through it, so malloc can return
// nothing. The cause is fragmentation. The titles themselves are small.
// needs: libxml2-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs libxml-2.0)
#include "truth.h"
#include <libxml/tree.h>

#define CAUSE                                                                                                      \
	"(?i:fragment|\\bfreed?\\b.*(malloc|heap|arena|chunk|allocator|return|pinn|resident)|(malloc|heap|arena|"  \
	"allocator).*\\bfreed?\\b)"

static xmlChar *titles[20000];

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	char text[1200];
	xmlNodePtr root = xmlNewNode(NULL, BAD_CAST "catalogue");
	for (int i = 0; i < 20000; i++) {
		xmlNodePtr item = xmlNewChild(root, NULL, BAD_CAST "item", NULL);
		for (int k = 0; k < 4; k++) {
			sprintf(text, "paragraph %0*d", 200 + (i + k) % 600, i);
			xmlNewTextChild(item, NULL, BAD_CAST "p", BAD_CAST text);
		}
		sprintf(text, "title %0100d", i);
		titles[i] = xmlStrdup(BAD_CAST text);
	}
	xmlFreeNode(root);
	KEEP(titles);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, (long)mallinfo2().fordblks);
	truth_ready();
	_exit(0);
}
