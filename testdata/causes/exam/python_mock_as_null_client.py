# With metrics switched off, a pricing service uses a unittest.mock.Mock as its statsd client. The mock records every
# call with its arguments, for ever. The products, the exchange rates and the recent quotes are healthy. The
# expectation is model-labelled.
#
# needs: python3
# build: cp "$SRC" "$OUT.py"
# run: exec python3 -I "$OUT.py" "$TRUTH"
import collections
import gc
import sys
from unittest import mock

CAUSE = r"mock_calls|method_calls|call_args_list|\b_Call(List)?\b|\bstatsd\b"


class Product:
    def __init__(self, number):
        self.name = f"Article {number}"
        self.price = 1 + number * 0.07


class PricingService:
    def __init__(self, statsd=None):
        self.statsd = statsd or mock.Mock()
        self.products = {f"SKU{n:06}": Product(n) for n in range(25000)}
        self.rates = {currency: [1 + day / 9000 for day in range(3650)] for currency in range(30)}
        self.recent_quotes = collections.deque(maxlen=1000)

    def quote(self, request):
        sku = f"SKU{request * 7 % 25000:06}"
        total = self.products[sku].price * self.rates[request % 30][-1]
        self.recent_quotes.append((sku, total))
        self.statsd.increment("quotes", tags=[f"sku:{sku}", f"currency:{request % 30}"])
        self.statsd.histogram("quote.total", total, tags=[f"shop:{request % 400}"])


def anonymous():
    gc.collect()
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


service = PricingService()
before = anonymous()
for number in range(26000):
    service.quote(number)
with open(sys.argv[1], "w") as truth:
    print("cause", CAUSE, anonymous() - before, 30, sep="\t", file=truth)
print("ready", flush=True)
sys.stdin.read()
