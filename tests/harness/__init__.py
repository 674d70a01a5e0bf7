"""Helpers for the end-to-end tests; tests/README.md shows how they fit together."""

from .programs import ROOT, TESTDATA, build
from .targets import Target, start
from .tool import BINARY, environment, heapinspect, view
from .truth import check_truth

__all__ = ["BINARY", "ROOT", "TESTDATA", "Target",
           "build", "check_truth", "environment", "heapinspect", "start", "view"]
