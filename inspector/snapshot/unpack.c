#include "snapshot/unpack.h"

#include "base/files.h"
#include "snapshot/elf_format.h"

#include <errno.h>
#include <lz4frame.h>
#include <lzma.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <zlib.h>
#include <zstd.h>

enum { BUFFER_SIZE = 1 << 20, MAGIC_SIZE = 6, DISK_RESERVE = 256 << 20, XZ_MEMORY_LIMIT = 1 << 30 };

/** A step of a decoder takes from `in` and adds to `out`, and moves both on. */
struct stream {
	const uint8_t *in;
	size_t in_left;
	uint8_t *out;
	size_t out_left;
	union {
		ZSTD_DStream *zstd;
		LZ4F_dctx *lz4;
		z_stream gzip;
		lzma_stream xz;
	};
};

enum step { STEP_MORE, STEP_FRAME_DONE, STEP_DAMAGED };

struct decoder {
	const char *magic;
	bool (*begin)(struct stream *stream);
	enum step (*step)(struct stream *stream);
	void (*end)(struct stream *stream);
};

static void advance(struct stream *stream, size_t taken, size_t made)
{
	stream->in += taken;
	stream->in_left -= taken;
	stream->out += made;
	stream->out_left -= made;
}

static bool zstd_begin(struct stream *stream)
{
	stream->zstd = ZSTD_createDStream();
	if (stream->zstd) // `zstd --long=31` suits large cores, and needs more than the default allows
		ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax,
		                       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	return stream->zstd;
}

static enum step zstd_step(struct stream *stream)
{
	ZSTD_inBuffer in = {.src = stream->in, .size = stream->in_left, .pos = 0};
	ZSTD_outBuffer out = {.dst = stream->out, .size = stream->out_left, .pos = 0};
	size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
	advance(stream, in.pos, out.pos);
	return ZSTD_isError(result) ? STEP_DAMAGED : result ? STEP_MORE : STEP_FRAME_DONE;
}

static void zstd_end(struct stream *stream)
{
	ZSTD_freeDStream(stream->zstd);
}

static bool lz4_begin(struct stream *stream)
{
	return !LZ4F_isError(LZ4F_createDecompressionContext(&stream->lz4, LZ4F_VERSION));
}

static enum step lz4_step(struct stream *stream)
{
	size_t taken = stream->in_left, made = stream->out_left;
	size_t result = LZ4F_decompress(stream->lz4, stream->out, &made, stream->in, &taken, NULL);
	if (LZ4F_isError(result))
		return STEP_DAMAGED;
	advance(stream, taken, made);
	return result ? STEP_MORE : STEP_FRAME_DONE;
}

static void lz4_end(struct stream *stream)
{
	LZ4F_freeDecompressionContext(stream->lz4);
}

static bool gzip_begin(struct stream *stream)
{
	stream->gzip = (z_stream){0};
	return inflateInit2(&stream->gzip, 16 + MAX_WBITS) == Z_OK;
}

static enum step gzip_step(struct stream *stream)
{
	z_stream *gzip = &stream->gzip;
	gzip->next_in = (Bytef *)stream->in;
	gzip->avail_in = stream->in_left;
	gzip->next_out = stream->out;
	gzip->avail_out = stream->out_left;
	int result = inflate(gzip, Z_NO_FLUSH);
	advance(stream, stream->in_left - gzip->avail_in, stream->out_left - gzip->avail_out);
	if (result == Z_STREAM_END && inflateReset(gzip) == Z_OK)
		return STEP_FRAME_DONE;
	return result == Z_OK || result == Z_BUF_ERROR ? STEP_MORE : STEP_DAMAGED;
}

static void gzip_end(struct stream *stream)
{
	inflateEnd(&stream->gzip);
}

static bool xz_restart(struct stream *stream)
{
	return lzma_stream_decoder(&stream->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static bool xz_begin(struct stream *stream)
{
	stream->xz = (lzma_stream)LZMA_STREAM_INIT;
	return xz_restart(stream);
}

static enum step xz_step(struct stream *stream)
{
	lzma_stream *xz = &stream->xz;
	xz->next_in = stream->in;
	xz->avail_in = stream->in_left;
	xz->next_out = stream->out;
	xz->avail_out = stream->out_left;
	lzma_ret result = lzma_code(xz, LZMA_RUN);
	advance(stream, stream->in_left - xz->avail_in, stream->out_left - xz->avail_out);
	if (result == LZMA_STREAM_END && xz_restart(stream))
		return STEP_FRAME_DONE;
	return result == LZMA_OK || result == LZMA_BUF_ERROR ? STEP_MORE : STEP_DAMAGED;
}

static void xz_end(struct stream *stream)
{
	lzma_end(&stream->xz);
}

static enum step copy_step(struct stream *stream)
{
	size_t size = stream->in_left < stream->out_left ? stream->in_left : stream->out_left;
	memcpy(stream->out, stream->in, size);
	advance(stream, size, size);
	return STEP_FRAME_DONE;
}

static const struct decoder plain_copy = {.step = copy_step};

static const struct decoder *decoder_for(const uint8_t *start, size_t size)
{
	static const struct decoder decoders[] = {
		{"\x28\xb5\x2f\xfd", zstd_begin, zstd_step, zstd_end},
		{"\x50\x2a\x4d\x18", zstd_begin, zstd_step, zstd_end}, // pzstd begins with a frame to skip
		{"\x04\x22\x4d\x18", lz4_begin, lz4_step, lz4_end},
		{"\x1f\x8b", gzip_begin, gzip_step, gzip_end},
		{"\3757zXZ", xz_begin, xz_step, xz_end},
	};
	for (size_t i = 0; i < LENGTH(decoders); i++)
		if (size >= MAGIC_SIZE && memcmp(start, decoders[i].magic, strlen(decoders[i].magic)) == 0)
			return &decoders[i];
	return &plain_copy;
}

static ssize_t read_fully(int fd, uint8_t *buffer, size_t size)
{
	size_t done = 0;
	for (ssize_t got; done < size && (got = TEMP_FAILURE_RETRY(read(fd, buffer + done, size - done)));
	     done += got)
		if (got < 0)
			return -1;
	return (ssize_t)done;
}

// The disk may be the target's too, so it is never filled.
static struct error *store(const char *name, int scratch, const uint8_t *bytes, size_t size)
{
	struct statvfs disk;
	bool is_full =
		fstatvfs(scratch, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < DISK_RESERVE;
	if (is_full || !file_write_sparse(scratch, bytes, size))
		return error_new("cannot unpack %s: %s; set TMPDIR to a directory with room for the whole core",
		                 name, strerror(is_full ? ENOSPC : errno));
	return NULL;
}

struct unpacking {
	const char *name;
	int source, scratch;
	uint8_t *input, *output;
	struct stream stream;
	bool is_whole; // whether the input ended where a frame did
};

static struct error *refill(struct unpacking *job)
{
	ssize_t got = read_fully(job->source, job->input, BUFFER_SIZE);
	if (got < 0)
		return error_new("cannot read %s: %s; name a core that you can read", job->name, strerror(errno));
	job->stream.in = job->input;
	job->stream.in_left = (size_t)got;
	return NULL;
}

static struct error *decode_all(struct unpacking *job, const struct decoder *decoder)
{
	struct stream *stream = &job->stream;
	for (bool is_first = true, has_ended = false; !has_ended; is_first = false) {
		stream->out = job->output;
		stream->out_left = BUFFER_SIZE;
		while (stream->out_left && !has_ended) {
			if (!stream->in_left)
				TRY(refill(job));
			size_t before = stream->in_left + stream->out_left;
			enum step step = decoder->step(stream);
			bool has_moved = stream->in_left + stream->out_left != before;
			if (has_moved || step == STEP_DAMAGED)
				job->is_whole = step == STEP_FRAME_DONE;
			has_ended = !has_moved || step == STEP_DAMAGED;
		}
		size_t size = BUFFER_SIZE - stream->out_left;
		TRY(store(job->name, job->scratch, job->output, size));
		if (is_first && size >= SELFMAG && !elf_has_magic(job->output, size)) {
			job->is_whole = true; // enough for the caller to refuse it
			break;
		}
	}
	return NULL;
}

static struct error *unpack(struct unpacking *job, struct journal *journal)
{
	TRY(refill(job));
	const struct decoder *decoder = decoder_for(job->input, job->stream.in_left);
	if (decoder->begin && !decoder->begin(&job->stream))
		return error_new("cannot start to unpack %s; unpack it yourself and name the result", job->name);
	struct error *error = decode_all(job, decoder);
	if (decoder->end)
		decoder->end(&job->stream);
	if (error || job->is_whole)
		return error;
	if (lseek(job->scratch, 0, SEEK_END) == 0)
		return error_new("%s is a truncated or damaged archive; copy it again", job->name);
	journal_warn(journal, "%s is a truncated or damaged archive, and only its start was read; copy it again",
	             job->name);
	return NULL;
}

struct error *unpack_if_needed(const char *name, int *fd, struct journal *journal)
{
	struct stat status;
	uint8_t start[MAGIC_SIZE];
	if (fstat(*fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    (pread(*fd, start, sizeof start, 0) != sizeof start || decoder_for(start, sizeof start) == &plain_copy))
		return NULL;
	if (isatty(*fd))
		return error_new("%s is a terminal; pipe a core into it, or name a core file", name);

	journal_phase(journal, "unpacking the core");
	AUTO_FREE uint8_t *buffers = allocate(2, BUFFER_SIZE);
	struct unpacking job = {.name = name,
	                        .source = *fd,
	                        .scratch = -1,
	                        .input = buffers,
	                        .output = buffers + BUFFER_SIZE,
	                        .is_whole = true};
	TRY(file_open_scratch(&job.scratch));
	struct error *error = unpack(&job, journal);
	close(*fd);
	*fd = job.scratch;
	return error;
}
