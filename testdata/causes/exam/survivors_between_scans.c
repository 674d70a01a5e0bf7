// An indexer loads a whole batch of scans, keeps one small summary of each and frees the rest. The summaries lie
// between the freed buffers, so the heap cannot shrink: the memory is free, resident and fragmented.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <search.h>

struct summary {
	unsigned id, ink;
	char title[88];
};

struct glyph {
	struct glyph *next;
	unsigned char bitmap[1000];
};

static struct {
	void *summaries;
	struct glyph *glyphs;
} indexer;

static int by_id(const void *left, const void *right)
{
	unsigned a = ((const struct summary *)left)->id, b = ((const struct summary *)right)->id;
	return (a > b) - (a < b);
}

static void index_batch(unsigned count)
{
	unsigned char **scans = calloc(count, sizeof *scans);
	for (unsigned i = 0; i < count; i++) {
		size_t size = 9000 + i * 7919 % 24000;
		scans[i] = memset(malloc(size), i | 1, size);
		KEEP(scans[i]);
		struct summary *summary = calloc(1, sizeof *summary);
		summary->id = i;
		summary->ink = scans[i][size / 2];
		sprintf(summary->title, "page %u", i);
		tsearch(summary, &indexer.summaries, by_id);
	}
	for (unsigned i = 0; i < count; i++)
		free(scans[i]);
	free(scans);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 13000; i++) {
		struct glyph *glyph = memset(malloc(sizeof *glyph), 1, sizeof *glyph);
		glyph->next = indexer.glyphs;
		indexer.glyphs = glyph;
	}
	index_batch(2500);
	truth_say("cause\t(?i)fragment|\\bfreed?\\b.*(malloc|trim|pinned|between|holes|chunks|resident)|(malloc|"
	          "glibc).*\\bfreed?\\b\t%zu\t25\n",
	          mallinfo2().fordblks);
	truth_ready();
}
