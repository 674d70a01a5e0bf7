// After a merge a search index unlinks its old postings files and closes them, but never unmaps them.
// The deleted files' pages stay resident in dozens of mappings that nothing refers to.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <sys/mman.h>

static size_t resident(void)
{
	size_t pages = 0;
	FILE *statm = fopen("/proc/self/statm", "r");
	if (!statm || fscanf(statm, "%*u %zu", &pages) != 1)
		abort();
	fclose(statm);
	return pages * sysconf(_SC_PAGESIZE);
}

#define PART_BYTES (1 << 20)

struct part {
	char name[32];
	const unsigned char *bytes;
	int fd;
};

struct term {
	struct term *next;
	char *text;
	unsigned offsets[24];
};

static struct {
	struct part *current;
	struct term *terms[4096];
	unsigned long checksum;
} engine;

static struct part *write_part(int generation)
{
	static unsigned char block[65536];
	struct part *part = calloc(1, sizeof *part);
	sprintf(part->name, "postings-%04d.seg", generation);
	part->fd = open(part->name, O_RDWR | O_CREAT | O_TRUNC, 0600);
	memset(block, generation + 1, sizeof block);
	for (size_t done = 0; done < PART_BYTES; done += sizeof block)
		if (write(part->fd, block, sizeof block) != sizeof block)
			abort();
	part->bytes = mmap(NULL, PART_BYTES, PROT_READ, MAP_SHARED, part->fd, 0);
	if (part->bytes == MAP_FAILED)
		abort();
	for (size_t at = 0; at < PART_BYTES; at += 512)
		engine.checksum += part->bytes[at];
	return part;
}

static void retire(struct part *part)
{
	unlink(part->name);
	close(part->fd);
	free(part);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 80000; i++) {
		char text[24];
		struct term *term = calloc(1, sizeof *term);
		sprintf(text, "word%d", i);
		term->text = strdup(text);
		term->next = engine.terms[i % 4096];
		engine.terms[i % 4096] = term;
	}
	engine.current = write_part(0);
	size_t before = resident();
	for (int generation = 1; generation <= 48; generation++) {
		struct part *old = engine.current;
		engine.current = write_part(generation);
		retire(old);
	}
	truth_say("cause\tpostings-|\\.seg\\b|(?i:(deleted|unlinked).*(file|mapp)|(file|mapp).*(deleted|unlinked))"
	          "\t%zu\t25\n",
	          resident() - before);
	truth_ready();
	KEEP(&engine);
}
