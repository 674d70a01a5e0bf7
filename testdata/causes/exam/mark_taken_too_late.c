// A template engine rolls its obstack back after each page, but takes the mark after it has tokenised the page.
// The tokens of every page ever rendered stay in the chunks of engine->page_scratch; a second obstack is innocent.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <obstack.h>
#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

struct token {
	struct token *next;
	const char *text;
	int kind, line;
};

struct phrase {
	struct phrase *next;
	const char *text;
};

struct engine {
	struct obstack permanent;
	struct phrase *phrases;
	struct obstack page_scratch;
	size_t written;
};

static void render(struct engine *engine, int page)
{
	struct obstack *pool = &engine->page_scratch;
	struct token *tokens = NULL;
	for (int line = 0; line < 60; line++) {
		char word[40];
		struct token *token = obstack_alloc(pool, sizeof *token);
		int length = sprintf(word, "{{ row.%d.cell%d }}", page, line);
		*token = (struct token){tokens, obstack_copy0(pool, word, length), line % 3, line};
		tokens = token;
	}
	void *mark = obstack_alloc(pool, 0);
	for (; tokens; tokens = tokens->next)
		obstack_grow(pool, tokens->text, strlen(tokens->text));
	engine->written += obstack_object_size(pool);
	obstack_free(pool, mark);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	struct engine *engine = calloc(1, sizeof *engine);
	obstack_init(&engine->permanent);
	obstack_init(&engine->page_scratch);
	for (int i = 0; i < 90000; i++) {
		char text[128];
		struct phrase *phrase = obstack_alloc(&engine->permanent, sizeof *phrase);
		int length = sprintf(text, "Translated phrase %-90d", i);
		*phrase = (struct phrase){engine->phrases, obstack_copy0(&engine->permanent, text, length)};
		engine->phrases = phrase;
	}
	for (int page = 0; page < 12000; page++)
		render(engine, page);
	truth_say("cause\tpage_scratch\t%zu\t25\n", (size_t)obstack_memory_used(&engine->page_scratch));
	truth_ready();
	KEEP(engine);
}
