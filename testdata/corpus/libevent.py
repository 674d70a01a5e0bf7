# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""libevent with timers, and with pairs of buffered streams that hold unread data."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

struct event_base *base;
struct bufferevent *pairs[300][2];

static void on_timer(evutil_socket_t fd, short what, void *context) {}

int main(void)
{
    base = event_base_new();
    for (int i = 0; i < 300; i++) {
        bufferevent_pair_new(base, 0, pairs[i]);
        for (int k = 0; k < i % 90; k++)
            evbuffer_add_printf(bufferevent_get_output(pairs[i][0]), "message %d of stream %d\n", k, i);
        event_add(evtimer_new(base, on_timer, pairs[i][1]), &(struct timeval){100 + i});
        event_base_once(base, -1, EV_TIMEOUT, on_timer, NULL, &(struct timeval){500 + i});
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
evbuffer_chain_new          1024+  struct evbuffer_chain
bufferevent_pair_elt_new    552    struct bufferevent_pair
evbuffer_new                136    struct evbuffer
event_base_once             160    struct event_once
event_new                   128    struct event
evbuffer_add_cb             40     struct evbuffer_cb_entry
min_heap_reserve_           8n     struct event *[]
event_base_new_with_config  664    struct event_base
epoll_init                  24     struct epollop
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libevent && cat >main.c && cd source && touch aclocal.m4 configure config.h.in'
                   ' Makefile.in && ./configure --disable-openssl --disable-shared CFLAGS="-g -O1 -w"'
                   ' && make include/event2/event-config.h libevent_core.la && cc -g -Iinclude ../main.c .libs/libevent_core.a'
                   ' -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, wrappers=r"event_mm_\w+")
