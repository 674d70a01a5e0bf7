// A stripped subtitle renderer opens its font again for every caption and never calls FT_Done_Face, so Debian's
// FreeType keeps each face, with its hinting state, on the driver's list. The video frames are the decoy.
// needs: libfreetype-dev fonts-dejavu-core pkg-config
// build: ${CC:-cc} -O2 -s $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs freetype2)
// run: exec "$OUT" "$TRUTH" "$(dpkg -L fonts-dejavu-core | grep 'DejaVuSerif\.ttf$')"
#include "truth.h"
#include <ft2build.h>
#include FT_FREETYPE_H

#define CAUSE "(?i:freetype)|\\b(FT|TT)_[A-Z]\\w+|DejaVu"
#define FRAMES 6
#define FRAME_BYTES (1280 * 720 * 3 / 2)

static FT_Library library;
static unsigned char *font, *frames[FRAMES];
static long font_bytes;

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

static void load_font(const char *path)
{
	FILE *file = fopen(path, "rb");

	if (!file || fseek(file, 0, SEEK_END))
		abort();
	font_bytes = ftell(file);
	font = malloc(font_bytes);
	rewind(file);
	if (fread(font, font_bytes, 1, file) != 1)
		abort();
	fclose(file);
}

static void draw_caption(unsigned char *frame, const char *text)
{
	FT_Face face;

	if (FT_New_Memory_Face(library, font, font_bytes, 0, &face) || FT_Set_Pixel_Sizes(face, 0, 36))
		abort();
	for (; *text; text++) {
		if (FT_Load_Char(face, *text, FT_LOAD_RENDER))
			abort();
		memcpy(frame, face->glyph->bitmap.buffer, face->glyph->bitmap.width);
		frame += face->glyph->advance.x / 64;
	}
}

int main(int argc, char **argv)
{
	if (argc != 3 || FT_Init_FreeType(&library))
		return 2;
	truth_open(argv[1]);
	load_font(argv[2]);
	for (int i = 0; i < FRAMES; i++)
		frames[i] = memset(malloc(FRAME_BYTES), 16, FRAME_BYTES);

	size_t before = allocated();
	for (int i = 0; i < 1500; i++)
		draw_caption(frames[i % FRAMES], i % 2 ? "Hello?" : "Goodbye.");
	truth_say("cause\t%s\t%zu\t25\n", CAUSE, allocated() - before);
	truth_ready();
	return 0;
}
