// The walker for PostgreSQL's memory contexts, from version 13 on, on 64-bit machines.
//
// The contexts form a tree below TopMemoryContext, which the server exports. Nearly all are allocation sets: a list
// of blocks from malloc, in which chunks follow one another, each behind a header that gives its size. The set's
// record lies before its first block, and has lists of the freed chunks. The form of a chunk's header depends on
// the version and the build, so we take the one with which the top context's blocks come out right.
//
// The other kinds (generation, slab, bump) keep their blocks in circular lists. We find those by shape, and leave
// what is in the blocks to be found from the pointers that lead there.
#include "heapwalkers/pools/common.h"

#include "base/text.h"

enum { WORD = 8 };
enum {
	TAG,
	ALLOCATED,
	METHODS,
	PARENT,
	FIRST_CHILD,
	PREVIOUS_CHILD,
	NEXT_CHILD,
	NAME,
	IDENTITY,
	CONTEXT_WORDS = 10
};
enum { BLOCKS = CONTEXT_WORDS, FREE_LISTS, FREE_LIST_COUNT = 11, SET_WORDS = FREE_LISTS + FREE_LIST_COUNT };
enum { BLOCK_SET, BLOCK_PREVIOUS, BLOCK_NEXT, BLOCK_FREE, BLOCK_END, BLOCK_WORDS };
enum { SMALLEST_CHUNK = 8, LARGEST_LISTED_CHUNK = 8192, LONGEST_OTHER_HEADER = 8 * WORD, LONGEST_IDENTITY = 1024 };
enum { SET_KIND = 3, BLOCK_OFFSET_SHIFT = 34 }; // in a packed header

struct chunk_format {
	unsigned header_size;
	unsigned kind_bits; // of a packed header; 0 for one that has the size and the context in words of their own
};

// Up to 15, in 16, and from 17 on. A build with assertions adds a word.
static const struct chunk_format formats[] = {{16, 0}, {8, 3}, {8, 4}, {24, 0}, {16, 3}, {16, 4}};

struct postgres {
	struct heap *heap;
	const struct chunk_format *format;
	uint64_t set_methods;
	struct map seen;  // contexts and blocks
	struct map freed; // chunks, by their headers
};

/** The size of the chunk whose header is at that address; 0 if the header is wrong. */
static uint64_t chunk_size(const struct postgres *postgres, struct range block, uint64_t chunk)
{
	const struct chunk_format *format = postgres->format;
	uint64_t start = chunk + format->header_size, size = word_at(postgres->heap, chunk, 0);
	if (format->kind_bits) {
		uint64_t packed = word_at(postgres->heap, start - WORD, 0),
			 list = packed >> (format->kind_bits + 1) & 15;
		bool has_own_block = packed >> format->kind_bits & 1;
		if (low_bits(packed, format->kind_bits) != SET_KIND ||
		    (!has_own_block && (packed >> BLOCK_OFFSET_SHIFT | 1) != ((chunk - block.start) | 1)))
			return 0;
		size = has_own_block ? block.end - start : (uint64_t)SMALLEST_CHUNK << list;
	}
	return start <= block.end && size <= block.end - start && size % WORD == 0 ? size : 0;
}

/** The block's header and its chunks; an empty range unless it is a block of that set. */
static struct range used_part(const struct heap *heap, uint64_t set, uint64_t block)
{
	uint64_t used_end = word_at(heap, block, BLOCK_FREE), end = word_at(heap, block, BLOCK_END);
	bool is_sound = word_at(heap, block, BLOCK_SET) == set &&
	                used_end >= block + (uint64_t)BLOCK_WORDS * WORD && used_end <= end &&
	                snapshot_is_mapped(heap->snapshot, block, end);
	return is_sound ? (struct range){block, used_end} : (struct range){0};
}

// Damage may spoil some blocks, so the format that reads most chunks wins.
static const struct chunk_format *find_format(struct heap *heap, uint64_t top)
{
	const struct chunk_format *best = NULL;
	uint64_t most = 1;
	for (const struct chunk_format *format = formats; format < formats + LENGTH(formats); format++) {
		const struct postgres trial = {.heap = heap, .format = format};
		AUTO_MAP seen = {0};
		uint64_t count = 0;
		for (uint64_t block = word_at(heap, top, BLOCKS); block && map_claim(&seen, block);
		     block = word_at(heap, block, BLOCK_NEXT)) {
			struct range used = used_part(heap, top, block);
			for (uint64_t chunk = block + (uint64_t)BLOCK_WORDS * WORD, size;
			     chunk < used.end && (size = chunk_size(&trial, used, chunk));
			     chunk += format->header_size + size)
				count++;
		}
		best = count > most ? format : best;
		most = max_u64(most, count);
	}
	return best;
}

static void report_break(struct heap *heap, uint64_t link, const char *list)
{
	journal_problem(heap->journal, PROBLEM_BROKEN_LIST, link,
	                "a memory context's list of %s breaks at this link, or was caught in a change", list);
}

static void find_freed_chunks(struct postgres *postgres, uint64_t set)
{
	const struct chunk_format *format = postgres->format;
	uint64_t link_offset = format->header_size - (format->kind_bits ? 0 : WORD);
	for (uint64_t list = 0; list < FREE_LIST_COUNT; list++) {
		uint64_t link = set + (FREE_LISTS + list) * WORD;
		for (uint64_t chunk; (chunk = word_at(postgres->heap, link, 0)); link = chunk + link_offset) {
			if (!snapshot_is_mapped(postgres->heap->snapshot, chunk, chunk + format->header_size) ||
			    !map_claim(&postgres->freed, chunk)) {
				report_break(postgres->heap, link, "free chunks");
				break;
			}
		}
	}
}

// What follows a damaged header is still in use, though its chunks cannot be told apart.
static void add_chunks(struct postgres *postgres, struct range used)
{
	struct heap *heap = postgres->heap;
	uint64_t header_size = postgres->format->header_size;
	for (uint64_t chunk = used.start + (uint64_t)BLOCK_WORDS * WORD, size; chunk < used.end;
	     chunk += header_size + size) {
		size = chunk_size(postgres, used, chunk);
		if (!size) {
			journal_problem(
				heap->journal, PROBLEM_DAMAGED_HEADER, chunk,
				"the header of this chunk of a memory context is wrong, or was caught in a change");
			heap_add_chunk(heap, chunk + header_size, used.end);
			return;
		}
		if (map_get(&postgres->freed, chunk))
			heap_add_free(heap, chunk, header_size + size, 1);
		else
			heap_add_block(heap, chunk + header_size, size, 0);
	}
}

static void add_set(struct postgres *postgres, uint64_t set, struct memory_pool pool)
{
	struct heap *heap = postgres->heap;
	pool.header = (struct range){set, set + (uint64_t)SET_WORDS * WORD};
	unsigned arena = heap_add_pool(heap, pool);
	find_freed_chunks(postgres, set);
	uint64_t link = set + (uint64_t)BLOCKS * WORD, total = 0;
	for (uint64_t block; (block = word_at(heap, link, 0)); link = block + (uint64_t)BLOCK_NEXT * WORD) {
		struct range used = used_part(heap, set, block);
		if (!used.end || !map_claim(&postgres->seen, block)) {
			report_break(heap, link, "blocks");
			return;
		}
		bool follows_record = block >= pool.header.end && block - pool.header.end <= LONGEST_OTHER_HEADER;
		uint64_t start = follows_record ? set : block, end = word_at(heap, block, BLOCK_END);
		heap_add_space(heap, arena, start, end);
		add_chunks(postgres, used);
		heap_add_free(heap, used.end, end - used.end, 1);
		total += end - start;
	}
	if (total != word_at(heap, set, ALLOCATED))
		journal_problem(
			heap->journal, PROBLEM_WRONG_TOTAL, set,
			"this memory context counts %s bytes, but its blocks have %s; it may have been caught in a "
			"change",
			human_count(word_at(heap, set, ALLOCATED)).text, human_count(total).text);
}

// The header of a generation's or a bump context's block ends with its first free byte and its end.
static void add_other_block(struct heap *heap, unsigned arena, struct range block, uint64_t node)
{
	struct range used = {node + 2 * (uint64_t)WORD, block.end};
	for (uint64_t at = used.start; at < node + LONGEST_OTHER_HEADER; at += WORD) {
		uint64_t first_free = word_at(heap, at, 0), end = word_at(heap, at, 1);
		if (first_free >= at + 2 * (uint64_t)WORD && first_free <= end && end <= block.end &&
		    end - block.start > (block.end - block.start) / 2) {
			used = (struct range){at + 2 * (uint64_t)WORD, first_free};
			block.end = end;
			break;
		}
	}
	add_bump_chunk(heap, arena, block, used);
}

static void add_other_context(struct postgres *postgres, uint64_t context, struct memory_pool pool)
{
	struct heap *heap = postgres->heap;
	pool.header = (struct range){context, context + (uint64_t)CONTEXT_WORDS * WORD};
	unsigned arena = heap_add_pool(heap, pool);
	struct range own = heap_outer_block(heap, context);
	uint64_t record_end = own.end; // or where a first block follows it
	for (uint64_t head = pool.header.end; head + 2 * (uint64_t)WORD <= record_end; head += WORD) {
		// A link is the node before and the node after.
		for (uint64_t before = head, node; node = word_at(heap, before, 1), node != head; before = node) {
			struct range block = heap_outer_block(heap, node);
			if (word_at(heap, node, 0) != before || !block.end || !map_claim(&postgres->seen, node))
				break;
			record_end = block.start == own.start ? min_u64(record_end, node) : record_end;
			add_other_block(heap, arena, block, node);
		}
	}
	if (record_end == own.end)
		heap_add_space(heap, arena, own.start, own.end);
}

// Every hash table has a context called "dynahash", and the server shows those by their tables' names too.
static const char *read_name(struct heap *heap, uint64_t context)
{
	const char *name = read_pool_name(heap, word_at(heap, context, NAME));
	const char *table = equal(name, "dynahash") ? read_pool_name(heap, word_at(heap, context, IDENTITY)) : NULL;
	return table ? table : name;
}

static void add_contexts(struct postgres *postgres, uint64_t top)
{
	struct heap *heap = postgres->heap;
	u64_vector waiting = {0};
	map_claim(&postgres->seen, top);
	vector_push(&waiting, top);
	while (waiting.count) {
		uint64_t context = vector_pop(&waiting);
		struct memory_pool pool = {.kind = "memory context",
		                           .name = read_name(heap, context),
		                           .parent = word_at(heap, context, PARENT)};
		if (word_at(heap, context, METHODS) == postgres->set_methods)
			add_set(postgres, context, pool);
		else
			add_other_context(postgres, context, pool);
		uint64_t link = context + (uint64_t)FIRST_CHILD * WORD;
		for (uint64_t child; (child = word_at(heap, link, 0)); link = child + (uint64_t)NEXT_CHILD * WORD) {
			if (child % WORD || word_at(heap, child, PARENT) != context ||
			    !map_claim(&postgres->seen, child)) {
				report_break(heap, link, "children");
				break;
			}
			vector_push(&waiting, child);
		}
	}
	vector_free(&waiting);
}

static bool walk(struct heap *heap)
{
	struct module *executable = heap->program->executable;
	uint64_t variable = executable ? module_find_symbol(executable, "TopMemoryContext") : 0;
	uint64_t top = variable ? word_at(heap, variable, 0) : 0;
	if (!top)
		return false;
	struct postgres postgres = {.heap = heap, .set_methods = word_at(heap, top, METHODS)};
	postgres.format = heap->snapshot->word_size == WORD ? find_format(heap, top) : NULL;
	if (!postgres.format) {
		journal_blind_spot(heap->journal, BLIND_SPOT_HEAP,
		                   "cannot read this PostgreSQL's memory contexts, so their memory shows as malloc "
		                   "blocks; heapinspect knows versions 13 to 18 on 64-bit machines");
		return false;
	}
	add_contexts(&postgres, top);
	map_free(&postgres.seen);
	map_free(&postgres.freed);
	return true;
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	bool is_rounded = size > SMALLEST_CHUNK && size <= LARGEST_LISTED_CHUNK && !(size & (size - 1));
	return is_rounded ? size / 2 + 1 : size - min_u64(size, WORD) + 1;
}

static void describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret)
{
	static const char *const names[CONTEXT_WORDS] = {
		[PARENT] = "parent", [NAME] = "name", [IDENTITY] = "ident"};
	const struct memory_pool *own = heaps_pool_of(heap->all, object);
	if (!own || own->object != object)
		return;
	uint64_t context = block_start(&heap->all->objects, object);
	for (uint64_t i = 0; i < CONTEXT_WORDS; i++) {
		uint64_t target = names[i] ? word_at(heap, context, i) : 0;
		char text[LONGEST_IDENTITY];
		if (target && i == PARENT)
			vector_push(ret, (struct field){.offset = i * WORD,
			                                .name = names[i],
			                                .type = "MemoryContext",
			                                .value = read_name(heap, target) ?: "",
			                                .target = target});
		else if (target && program_read_string(heap->program, target, text, sizeof text))
			vector_push(ret, (struct field){.offset = i * WORD,
			                                .name = names[i],
			                                .type = "char *",
			                                .value = pool_format(pool, "\"%s\"", text),
			                                .target = target});
	}
}

const struct heap_walker postgres_walker = {
	.name = "postgres",
	.walk = walk,
	.smallest_request = smallest_request,
	.describe = describe,
};
