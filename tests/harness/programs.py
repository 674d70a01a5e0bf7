"""Builds the programs in testdata/, each by the recipe in its opening comment."""

import contextlib
import dataclasses
import fcntl
import hashlib
import os
import re
import subprocess
from pathlib import Path
from typing import Iterator, Mapping, Optional, Union

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
SESSION_VARIABLE = "HEAPINSPECT_TEST_SESSION"
HEADER_LINES = 25
I386 = "-m32 -idirafter /usr/include/x86_64-linux-gnu"  # the kernel's headers serve both word sizes


@dataclasses.dataclass(frozen=True)
class Program:
    path: Path  # what the recipe wrote to $OUT
    command: str  # the shell command that runs it
    env: Mapping[str, str]


def session_folder() -> Path:
    """A folder that all workers of this run share, and that goes when the run ends."""
    return Path(os.environ[SESSION_VARIABLE])


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def find_source(name: Union[str, Path]) -> Path:
    exact = TESTDATA / name
    found = [exact] if exact.is_file() else sorted(exact.parent.glob(f"{exact.name}.*"))
    assert len(found) == 1, f"{name} must name one file in {TESTDATA}, but matches {found}"
    return found[0]


def read_recipe(source: Path) -> dict[str, str]:
    head = "\n".join(source.read_text().splitlines()[:HEADER_LINES])
    return dict(reversed(re.findall(r"^\W*(needs|build|run):[ \t]*(.*?)[ \t]*(?:\*/|\*\)|-\})?$", head, re.M)))


def build(name: Union[str, Path], prefix: Optional[Path] = None, **variables: str) -> Program:
    """Build once a run for each set of variables (CC, FLAGS...). prefix/bin goes first in PATH."""
    source = find_source(name)
    recipe = read_recipe(source)
    if prefix:
        variables.update(PATH=f"{prefix}/bin:{os.environ['PATH']}", CONDA_PREFIX=str(prefix))
    key = hashlib.sha256(repr((source, sorted(variables.items()))).encode()).hexdigest()[:12]
    folder = session_folder() / f"{source.stem}-{key}"
    output = folder / source.stem
    env = {**os.environ, **variables,
           "SRC": str(source), "OUT": str(output), "HERE": str(source.parent), "KIT": str(TESTDATA)}
    with locked(folder):
        if not (folder / ".built").exists():
            folder.mkdir(exist_ok=True)
            done = subprocess.run(["bash", "-ec", recipe.get("build", "true")], cwd=folder, env=env,
                                  capture_output=True, text=True, errors="replace")
            assert done.returncode == 0, f"cannot build {source.name}:\n{done.stdout}{done.stderr}"
            (folder / ".built").touch()
    return Program(output, recipe.get("run", '"$OUT" "$TRUTH"'), env)
