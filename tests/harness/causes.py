"""The programs in testdata/causes, each of which holds too much memory for a known reason."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from .programs import TESTDATA, read_recipe
from .targets import Target, start

CAUSES = TESTDATA / "causes"
EXAM = CAUSES / "exam"


class Cause(NamedTuple):
    source: Path
    variant: str  # the value of $CAUSE, for a program that has several; else ""

    def __str__(self) -> str:
        return self.variant or self.source.stem

    def missing_packages(self) -> list[str]:
        def is_installed(package: str) -> bool:
            status = subprocess.run(["dpkg-query", "-Wf", "${Status}", package], capture_output=True, text=True)
            return "ok installed" in status.stdout

        return [package for package in read_recipe(self.source).get("needs", "").split() if not is_installed(package)]

    def start(self, **variables: str) -> Target:
        return start(self.source, {"CAUSE": self.variant}, None, **variables)


def causes_in(folder: Path) -> list[Cause]:
    """A program with several causes lists them as {"name", name}."""
    return [Cause(source, variant) for source in sorted(folder.glob("*.*")) if not source.name.startswith("cause.")
            for variant in re.findall(r'\{"(\w+)",\s+\1\}', source.read_text()) or [""]]
