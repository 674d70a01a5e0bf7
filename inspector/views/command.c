#include "views/command.h"

#include "base/text.h"
#include "views/view.h"

const char *command_with(const struct command *command, const struct view *view, const char *options,
                         struct pool *pool)
{
	bool compares = !view || view->flags & (VIEW_COMPARES | VIEW_READS_BASELINE);
	return pool_format(pool, "%s %s%s%s", command->head, options, compares ? command->baseline : "",
	                   command->tail);
}

// The usual '\'' would not survive the terminal, on which we double backslashes.
const char *shell_quote(struct pool *pool, const char *text)
{
	if (*text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,")])
		return text;
	AUTO_TEXT quoted = {0};
	for (const char *at = text; *at; at++) {
		if (*at == '\'')
			text_add(&quoted, "'\"'\"'");
		else
			text_add_part(&quoted, at, 1);
	}
	return pool_format(pool, "'%s'", text_string(&quoted));
}
