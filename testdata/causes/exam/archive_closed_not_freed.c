// An exporter finishes each bundle with archive_write_close and never calls archive_write_free, so every writer
// leaks. The documents are innocent.
// needs: libarchive-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -larchive
#include "truth.h"
#include <archive.h>
#include <archive_entry.h>

#define CAUSE "archive_write|libarchive|struct archive\\b|deflate|z_stream"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

static char *documents[80];

static la_ssize_t upload(struct archive *writer, void *total, const void *data, size_t size)
{
	(void)writer;
	(void)data;
	*(size_t *)total += size;
	return size;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	static size_t sent;
	for (int i = 0; i < 80; i++)
		sprintf(documents[i] = malloc(80000), "statement %079000d", i);
	long before = allocated();
	for (int i = 0; i < 650; i++) {
		struct archive *writer = archive_write_new();
		struct archive_entry *entry = archive_entry_new();
		archive_write_set_format_pax_restricted(writer);
		archive_write_add_filter_gzip(writer);
		archive_write_set_options(writer, "gzip:compression-level=0");
		archive_write_open(writer, &sent, NULL, upload, NULL);
		archive_entry_set_pathname(entry, "statement.txt");
		archive_entry_set_filetype(entry, AE_IFREG);
		archive_entry_set_size(entry, 79000);
		archive_write_header(writer, entry);
		archive_write_data(writer, documents[i % 80], 79000);
		archive_entry_free(entry);
		archive_write_close(writer);
	}
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
