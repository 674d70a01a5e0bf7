// Each chunk's size leads to the next, so a walk cannot be split among threads. A survey can: it cuts the memory
// ahead into pieces, guesses in each where a chunk begins, and notes the sizes from there on. When the walk arrives
// at a chunk that a survey has passed, the sizes after it are those that the walk would read, so it takes them
// over. A wrong guess is never arrived at, and costs only time. Free chunks and damage are left to the walk.
#include "heapwalkers/glibc/glibc.h"

#include "base/prefetch.h"

enum {
	PIECE_SIZE = 1 << 20,
	MOST_PIECES = 256,
	FEWEST_PIECES = 2,
	LONGEST_SEARCH = 4096,
	CHUNKS_TO_GUESS = 4,
};

/** In a piece's list, where sizes leave this bit free: the next header does not call the chunk in use. */
enum { NEEDS_WALK = 1 };

struct piece {
	uint64_t chunk; // the first that the walk has not passed; 0 if no guess was good
	size_t next;    // the index of its size
	VECTOR(uint16_t) sizes;
};

/** Stored bytes, in which every chunk that begins before `end` has its header. */
struct stretch {
	uint64_t start, end;
	const uint8_t *bytes;
};

static inline uint64_t head_at(const struct glibc *glibc, const struct stretch *stretch, uint64_t chunk)
{
	return load_number(stretch->bytes + (chunk - stretch->start) + glibc->word, glibc->word == 8 ? 8 : 4);
}

/** The size of the chunk, if it is valid, fits a piece's list, and ends in the stretch; else 0. */
static inline uint64_t small_size(const struct glibc *glibc, const struct stretch *stretch, uint64_t chunk)
{
	uint64_t head = head_at(glibc, stretch, chunk);
	bool is_small = head <= UINT16_MAX && glibc_is_valid_head(glibc, head, stretch->end - chunk - 1);
	return is_small ? head & ~(uint64_t)CHUNK_FLAGS : 0;
}

static bool is_good_guess(const struct glibc *glibc, const struct stretch *stretch, uint64_t chunk)
{
	if (!(head_at(glibc, stretch, chunk) & PREVIOUS_IN_USE)) // this rules out aligned numbers and addresses
		return false;
	for (unsigned i = 0; i < CHUNKS_TO_GUESS; i++) {
		uint64_t size = small_size(glibc, stretch, chunk);
		if (!size)
			return false;
		chunk += size;
	}
	return true;
}

// It takes copies, which no store to the list can change, so that they stay in registers.
static struct piece survey_piece(struct glibc glibc, struct stretch stretch, uint64_t start)
{
	uint64_t end = min_u64(start + PIECE_SIZE, stretch.end), chunk = start;
	for (; !is_good_guess(&glibc, &stretch, chunk); chunk += glibc.alignment)
		if (chunk + glibc.alignment >= min_u64(start + LONGEST_SEARCH, end))
			return (struct piece){0};
	struct piece piece = {.chunk = chunk};
	snapshot_expect_reading(stretch.bytes + (chunk - stretch.start), end - chunk);
	uintptr_t fetched = 0;
	for (uint64_t size; chunk < end && (size = small_size(&glibc, &stretch, chunk)); chunk += size) {
		prefetch_stream(&fetched, stretch.bytes + (chunk - stretch.start));
		vector_push(&piece.sizes,
		            head_at(&glibc, &stretch, chunk + size) & PREVIOUS_IN_USE ? size : size | NEEDS_WALK);
	}
	return piece;
}

void glibc_survey_free(struct survey *survey)
{
	for (size_t i = 0; i < survey->piece_count; i++)
		vector_free(&survey->pieces[i].sizes);
	free(survey->pieces);
	*survey = (struct survey){0};
}

static void survey_from(struct glibc *glibc, struct survey *survey, uint64_t chunk, uint64_t limit)
{
	glibc_survey_free(survey);
	const struct extent *extent = ranges_find(&glibc->heap->snapshot->extents, chunk);
	uint64_t end = extent ? min_u64(extent->end, limit) : chunk;
	*survey = (struct survey){.start = chunk, .end = end};
	if (!extent || !extent->bytes || end - chunk < (uint64_t)FEWEST_PIECES * PIECE_SIZE)
		return;
	struct stretch stretch = {.start = chunk,
	                          .end = end - 2 * glibc->header_size,
	                          .bytes = extent->bytes + (chunk - extent->start)};
	size_t count = min_u64((stretch.end - chunk + PIECE_SIZE - 1) / PIECE_SIZE, MOST_PIECES), chunks = 0;
	*survey = (struct survey){.start = chunk,
	                          .end = chunk + min_u64(count * PIECE_SIZE, end - chunk),
	                          .pieces = NEW_ARRAY(struct piece, count),
	                          .piece_count = count};
#pragma omp parallel for schedule(dynamic) reduction(+ : chunks)
	for (size_t i = 0; i < count; i++) {
		survey->pieces[i] = survey_piece(*glibc, stretch, chunk + i * PIECE_SIZE);
		chunks += survey->pieces[i].sizes.count;
	}
	blocks_expect(&glibc->heap->blocks, chunks);
}

uint64_t glibc_take_surveyed(struct glibc *glibc, struct survey *survey, uint64_t chunk, uint64_t limit)
{
	if (chunk >= survey->end)
		survey_from(glibc, survey, chunk, limit);
	if (!survey->piece_count || chunk < survey->start)
		return chunk;
	struct piece *piece = &survey->pieces[(chunk - survey->start) / PIECE_SIZE];
	while (piece->next < piece->sizes.count && piece->chunk < chunk)
		piece->chunk += piece->sizes.items[piece->next++] & ~NEEDS_WALK;
	if (piece->chunk != chunk)
		return chunk;
	size_t first = piece->next, end = first;
	while (end < piece->sizes.count && !(piece->sizes.items[end] & NEEDS_WALK))
		end++;
	piece->next = end;
	uint64_t after = blocks_add_adjacent(&glibc->heap->blocks, glibc->heap->id, chunk + glibc->header_size,
	                                     piece->sizes.items + first, end - first, glibc->word);
	return piece->chunk = after - glibc->header_size;
}
