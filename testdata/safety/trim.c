/* Frees most of what two threads allocated. At each line it calls malloc_trim(), and answers with the bytes that
 * went.
 * build: ${CC:-cc} -g -O2 -fno-builtin -pthread $FLAGS "$SRC" -o "$OUT"
 * run: exec "$OUT" "$SIZE"
 */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES_OF_A_THREAD = 8 << 20, BYTES_BETWEEN_SURVIVORS = 60000 };

static size_t size;

static void *fragment(void *unused)
{
	size_t count = BYTES_OF_A_THREAD / size;
	char **blocks = malloc(count * sizeof *blocks);
	for (size_t i = 0; i < count; i++)
		blocks[i] = memset(malloc(size), 1, size);
	for (size_t i = 0; i < count; i++)
		if (i % (BYTES_BETWEEN_SURVIVORS / size) || i > count * 3 / 4)
			free(blocks[i]);
	return blocks;
}

static long anonymous_bytes(void)
{
	char text[4096] = "";
	int fd = open("/proc/self/smaps_rollup", O_RDONLY);
	if (read(fd, text, sizeof text - 1) <= 0 || close(fd))
		abort();
	return atol(strstr(text, "Anonymous:") + strlen("Anonymous:")) * 1024;
}

int main(int argc, char **argv)
{
	size = atol(argv[argc - 1]);
	mallopt(M_TRIM_THRESHOLD, 1 << 30);
	pthread_t thread;
	pthread_create(&thread, NULL, fragment, NULL);
	pthread_join(thread, NULL);
	fragment(NULL);
	puts("ready");
	for (char line[16]; !fflush(stdout) && read(STDIN_FILENO, line, sizeof line) > 0;) {
		long before = anonymous_bytes();
		malloc_trim(0);
		printf("%ld\n", before - anonymous_bytes());
	}
}
