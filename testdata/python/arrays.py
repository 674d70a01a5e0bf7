# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""NumPy arrays, whose data lies in malloc's heap."""
import ctypes

import numpy

from measure import claim, serve

matrix = numpy.ones((1000, 1000))
borrowed = ctypes.c_void_p(matrix.ctypes.data + 800)
window = numpy.ones(500_000)[1000:1010]
boxes = numpy.array([{"load": bytes(10_000)} for _ in range(200)]).reshape(20, 10)
records = numpy.array([(n, bytes(10_000)) for n in range(300)], dtype=[("id", "i8"), ("load", "O")])

claim("retained", r"__main__\.matrix", matrix.nbytes, 1)
claim("retained", r"__main__\.window", window.base.nbytes, 1)
claim("retained", r"__main__\.boxes", 200 * 10_000, 4)
claim("retained", r"__main__\.records", 300 * 10_000, 2)
claim("object", hex(matrix.ctypes.data), matrix.nbytes, r"numpy\.ndarray data")
claim("object", hex(id(matrix)), 64, r"numpy\.ndarray")
serve(data=hex(matrix.ctypes.data))
