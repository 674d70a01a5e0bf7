# The audit log goes through a MemoryHandler whose target is set only if an audit file is configured. Without one,
# flush() drops nothing, so every record stays with its arguments. The bounded cache of recent quotes is the decoy.
# needs: python3
# build: cp "$SRC" "$OUT.py"
# run: exec python3 -I "$OUT.py" "$TRUTH"
import collections
import gc
import logging
import logging.handlers
import queue
import sys
import threading
from typing import Optional

CAUSE = r"MemoryHandler|\baudit_log\b|LogRecord"
audit_log = logging.getLogger("pricing.audit")


def configure_logging(audit_file: Optional[str]) -> None:
    batching = logging.handlers.MemoryHandler(capacity=200)
    if audit_file:
        batching.setTarget(logging.FileHandler(audit_file))
    audit_log.addHandler(batching)
    audit_log.setLevel(logging.INFO)
    audit_log.propagate = False


class PricingService:
    def __init__(self, workers: int) -> None:
        self.inbox: queue.Queue[dict] = queue.Queue(500)
        self.recent_quotes: collections.OrderedDict[str, tuple[float, ...]] = collections.OrderedDict()
        self.lock = threading.Lock()
        for n in range(workers):
            threading.Thread(target=self.work, name=f"pricer-{n}", daemon=True).start()

    def work(self) -> None:
        while True:
            order = self.inbox.get()
            prices = tuple(count * (4.5 + len(sku)) for sku, count in order["lines"])
            with self.lock:
                self.recent_quotes[order["id"]] = prices
                if len(self.recent_quotes) > 10000:
                    self.recent_quotes.popitem(last=False)
            if order["coupon"]:
                audit_log.info("coupon redeemed: %s, total %.2f", order, sum(prices))
            self.inbox.task_done()


def resident() -> int:
    gc.collect()
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def traffic(service: PricingService, numbers: range, campaign: bool) -> None:
    for n in numbers:
        lines = [(f"SKU-{(n * 31 + k * 977) % 50000}", 1 + k % 3) for k in range(2 + n % 7)]
        coupon = f"SPRING-{n:08x}" if campaign and n % 4 == 0 else None
        service.inbox.put({"id": f"order-{n}", "customer": n % 9000, "coupon": coupon, "lines": lines})
    service.inbox.join()


def main() -> None:
    configure_logging(audit_file=None)
    service = PricingService(workers=4)
    traffic(service, range(30000), campaign=False)
    before = resident()
    traffic(service, range(30000, 150000), campaign=True)
    with open(sys.argv[1], "w") as truth:
        truth.write(f"cause\t{CAUSE}\t{resident() - before}\t30\n")
    print("ready", flush=True)
    sys.stdin.read()


main()
