# An ffmpeg filter graph (stripped) splits a live input and concatenates the two copies. The second copy cannot be
# read until the first ends, so every decoded frame waits in the queue of that filter link.
# needs: ffmpeg
# run: exec python3 -B "$SRC"
import subprocess
import time

from cause import hold, resident

CAUSE = r"libav(filter|util)|AV(Frame|Buffer|Filter)|av_(buffer|frame)|avfilter|(?i:frame.?queue|video frames)"


def feed(frames):
    for frame in frames:
        encoder.stdin.write(bytes([16 + frame % 200]) * (320 * 240 * 3 // 2))
    encoder.stdin.flush()
    time.sleep(0.5)
    return resident(encoder.pid)


encoder = subprocess.Popen(["ffmpeg", "-nostdin", "-v", "error", "-probesize", "32", "-f", "rawvideo",
                            "-pixel_format", "yuv420p", "-video_size", "320x240", "-i", "pipe:0",
                            "-filter_complex", "split[live][replay];[live][replay]concat",
                            "-filter_complex_threads", "1", "-threads", "1", "-f", "null", "-"],
                           stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
before = feed(range(10))
hold(encoder.pid, CAUSE, feed(range(10, 450)) - before, percent=35)
encoder.communicate()
