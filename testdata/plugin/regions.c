/* build: ${CC:-gcc} -g -O1 -I"$KIT" -o "$OUT" "$SRC" */
/* A program with named regions that nest, for regions_walker.c. */
#include "truth.h"

enum { REGION_SIZE = 64 << 10, JOBS = 10, STEPS = 500, ATTACHMENT_SIZE = 5000 };

struct region {
	struct region *next, *parent;
	const char *name;
	char *memory;
	size_t used;
	void *attachment; /* from malloc, and freed with the region */
};

struct step {
	struct step *next;
	long number;
};

struct region everything = {.name = "everything"};
struct region *regions = &everything;
struct step *current_steps;
void *attachments[JOBS];

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int job = 0; job < JOBS; job++) {
		struct region *region = malloc(sizeof *region);
		attachments[job] = live(ATTACHMENT_SIZE, "*");
		*region = (struct region){regions, &everything, "job", calloc(1, REGION_SIZE), 0, attachments[job]};
		regions = region;
		current_steps = NULL;
		for (int i = 0; i < STEPS; i++, region->used += 3 * sizeof(struct step)) {
			struct step *step = (struct step *)(region->memory + region->used);
			*step = (struct step){current_steps, i};
			current_steps = step;
			if (job == JOBS - 1)
				truth_say("object\t%p\t%zu\tstruct step\n", (void *)step, sizeof *step);
		}
	}
	truth_say("count\tregion\tregion \"job\"\t%d\t0\n", JOBS);
	truth_ready();
}
