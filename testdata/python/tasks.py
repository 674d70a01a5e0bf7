# run: exec "${PYTHON:-/usr/bin/python3}" -B -s -W ignore "$SRC" "$TRUTH"
"""What only tasks, generators, closures, a cache and a dead instance's dict hold."""
import asyncio
import functools
import gc
import os

from measure import claim, serve

COUNT = 300


class Upload:
    pass


class Settings:
    pass


async def heartbeat(upload):
    await asyncio.sleep(3600)


def rows(held):
    yield


def subscribe(held):
    def on_event():
        return held
    return on_event


def load():
    settings = Settings()
    settings.body = os.urandom(70_000)
    settings.cycle = [settings]
    return vars(settings)


async def main():
    for _ in range(COUNT):
        asyncio.create_task(heartbeat(Upload()))
    await asyncio.sleep(0)
    gc.collect()
    gc.disable()
    store.append(load())
    claim("count", "python", "coroutine heartbeat", COUNT, 0)
    claim("count", "python", r"_asyncio\.Task of heartbeat", COUNT, 0)
    claim("count", "python", "generator rows", COUNT, 0)
    claim("count", "python", r"function subscribe\.<locals>\.on_event", COUNT, 0)
    serve(body=hex(id(store[0]["body"])), memo=hex(id(memo(1))))


store = []
generators = [rows(n) for n in range(COUNT)]
listeners = [subscribe(n) for n in range(COUNT)]
memo = functools.lru_cache(maxsize=None)(lambda n: os.urandom(1000))
loop = asyncio.new_event_loop()
loop.run_until_complete(loop.create_task(main()))
