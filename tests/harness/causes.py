"""The programs in testdata/causes, each of which holds too much memory for a known reason."""

import re
from pathlib import Path
from typing import NamedTuple

from .programs import TESTDATA
from .targets import Target, start

SOURCES = (".c", ".cpp", ".rs", ".py")


class Cause(NamedTuple):
    source: Path
    variant: str  # the value of $CAUSE, for a program that has several; else ""

    def __str__(self) -> str:
        return self.variant or self.source.stem

    def start(self, **variables: str) -> Target:
        return start(self.source, {"CAUSE": self.variant}, None, **variables)


def all_causes() -> list[Cause]:
    """A program with several causes lists them as {"name", name}."""
    return [Cause(source, variant) for source in sorted((TESTDATA / "causes").iterdir()) if source.suffix in SOURCES
            for variant in re.findall(r'\{"(\w+)",\s+\1\}', source.read_text()) or [""]]
