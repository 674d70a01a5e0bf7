// Running text: messages, the help and a row's details.
#include "ui/browser/draw.h"
#include "ui/escape.h"

enum { GAP = 2 };

int draw_wrapped(struct box box, int y, unsigned style, const char *text)
{
	AUTO_TEXT escaped = {0};
	escape_text(&escaped, text, box.canvas->is_utf8);
	int lines = 0;
	for (const char *rest = text_string(&escaped); *rest; lines++) {
		size_t length = first_line_length(rest, box.right - box.left);
		if (!length)
			break;
		AUTO_FREE char *line = string_format("%.*s", (int)length, rest);
		struct pen pen = box_pen(box, y + lines);
		if (pen.y >= box.top && pen.y < box.bottom)
			pen_put(&pen, style, line);
		rest += length + (rest[length] == ' ');
	}
	return lines;
}

/** Returns its height. */
static int draw_paragraphs(const struct document *document, struct box box, int first_y)
{
	size_t widest = 0;
	vector_each(paragraph, &document->paragraphs)
		widest = max_u64(widest, strlen(paragraph->label));
	struct box texts = box;
	texts.left += (int)min_u64(widest + 1 + GAP, (box.right - box.left) / 2);
	int y = first_y;
	vector_each(paragraph, &document->paragraphs) {
		struct pen pen = {.canvas = box.canvas, .y = y, .x = box.left + 1, .end = texts.left - 1};
		if (y >= box.top && y < box.bottom)
			pen_put(&pen, STYLE_BOLD | STYLE_CYAN, paragraph->label);
		y += (int)max_u64(draw_wrapped(texts, y, STYLE_PLAIN, paragraph->text), 1);
	}
	return y - first_y;
}

bool draw_document(struct document *document, struct box box)
{
	struct box nowhere = box;
	nowhere.bottom = nowhere.top;
	int hidden = draw_paragraphs(document, nowhere, 0) - (box.bottom - box.top);
	document->scroll = document->scroll > hidden ? hidden : document->scroll;
	document->scroll = document->scroll < 0 ? 0 : document->scroll;
	draw_paragraphs(document, box, box.top - (int)document->scroll);
	return document->scroll < hidden;
}
