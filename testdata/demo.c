/* The sample that `./setup.sh demo` inspects: a small image server, some way into its day. It has two faults.
 * The thumbnail cache never evicts, and handle() forgets the request when the image does not exist.
 * build: ${CC:-cc} -g -O2 -pthread $FLAGS "$SRC" -o "$OUT"
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { REQUESTS = 30000, USERS = 400, BUCKETS = 4096, LOG_LINES = 256, MISSING_EVERY = 25 };

struct header {
	struct header *next;
	char *name, *value;
};

struct request {
	char *path;
	struct header *headers;
	int user, image, width;
	char body[1024];
};

struct pixel {
	unsigned char red, green, blue, alpha;
};

struct thumbnail {
	struct thumbnail *next;
	char *path;
	struct pixel *pixels;
	int width, height;
	long hits;
};

struct cache {
	struct thumbnail **buckets;
	size_t count;
};

struct session {
	char *user_name;
	long requests;
	int recent_images[32];
};

struct log_line {
	char *text;
	int status;
};

struct cache thumbnail_cache;
struct session *sessions[USERS];
struct log_line *access_log;

static char *numbered(const char *format, int first, int second)
{
	char text[80];
	snprintf(text, sizeof text, format, first, second);
	return strdup(text);
}

static void add_header(struct request *request, const char *name, char *value)
{
	struct header *header = malloc(sizeof *header);
	*header = (struct header){request->headers, strdup(name), value};
	request->headers = header;
}

__attribute__((noinline)) static struct request *receive(int number)
{
	struct request *request = calloc(1, sizeof *request);
	request->user = rand() % USERS;
	request->image = number % MISSING_EVERY ? rand() % 2000 : -1;
	request->width = 24 + 8 * (rand() % 4);
	request->path = numbered("/images/%d.png?width=%d", request->image, request->width);
	add_header(request, "Accept", strdup("image/png"));
	add_header(request, "Cookie", numbered("user=%d; visit=%d", request->user, number));
	return request;
}

static void request_free(struct request *request)
{
	for (struct header *header = request->headers, *next; header; header = next) {
		next = header->next;
		free(header->name);
		free(header->value);
		free(header);
	}
	free(request->path);
	free(request);
}

static struct thumbnail *render(const struct request *request)
{
	struct thumbnail *thumbnail = calloc(1, sizeof *thumbnail);
	thumbnail->path = strdup(request->path);
	thumbnail->width = request->width;
	thumbnail->height = request->width * 3 / 4;
	thumbnail->pixels = calloc(thumbnail->width * thumbnail->height, sizeof(struct pixel));
	for (int i = 0; i < thumbnail->width * thumbnail->height; i++)
		thumbnail->pixels[i] = (struct pixel){i, request->image, request->image >> 8, 255};
	return thumbnail;
}

static struct thumbnail *cache_get(struct cache *cache, const struct request *request)
{
	struct thumbnail **link = &cache->buckets[(request->image * 31 + request->width) % BUCKETS];
	while (*link && strcmp((*link)->path, request->path) != 0)
		link = &(*link)->next;
	if (!*link) {
		*link = render(request);
		cache->count++;
	}
	return *link;
}

static void note_visit(const struct request *request)
{
	struct session **session = &sessions[request->user];
	if (!*session) {
		*session = calloc(1, sizeof **session);
		(*session)->user_name = numbered("user-%d-%d", request->user / 20, request->user % 20);
	}
	(*session)->recent_images[(*session)->requests++ % 32] = request->image;
}

__attribute__((noinline)) static int handle(struct request *request)
{
	note_visit(request);
	if (request->image < 0)
		return 404;
	cache_get(&thumbnail_cache, request)->hits++;
	request_free(request);
	return 200;
}

static void *serve(void *unused)
{
	for (int number = 0; number < REQUESTS; number++) {
		struct log_line *line = &access_log[number % LOG_LINES];
		line->status = handle(receive(number));
		free(line->text);
		line->text = numbered("request %d: %d", number, line->status);
	}
	return unused;
}

int main(void)
{
	pthread_t worker;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // else Yama lets only root attach
	thumbnail_cache.buckets = calloc(BUCKETS, sizeof *thumbnail_cache.buckets);
	access_log = calloc(LOG_LINES, sizeof *access_log);
	pthread_create(&worker, NULL, serve, NULL);
	pthread_join(worker, NULL);

	printf("ready %d\n", getpid());
	fflush(stdout);
	while (getchar() != EOF) {
	}
}
