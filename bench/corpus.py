#!/usr/bin/python3
"""Print the recall, the precision and the commonest misses of type inference on the programs in testdata/corpus.

Each program is built and run once. Its core and its truth are kept, so a later score costs only heapinspect's time.
$HEAPINSPECT names the binary. testdata/corpus/README.md has the method and the results.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import TESTDATA, start, view  # noqa: E402
from harness.conda import CACHE  # noqa: E402
from harness.programs import SESSION_VARIABLE, find_source  # noqa: E402
from harness.truth import Grade, grade_types, read_claims  # noqa: E402

KEPT = CACHE / "corpus"


def require_packages(source: Path) -> None:
    needs = re.search(r"^# needs: (.*)", source.read_text(), re.M)
    packages = needs[1].split() if needs else []
    if packages and subprocess.run(["dpkg", "--status", *packages], capture_output=True).returncode:
        sys.exit(f"{source.stem} needs Debian packages: apt-get install {' '.join(packages)}")


def record(source: Path, folder: Path) -> None:
    require_packages(source)
    folder.mkdir(parents=True, exist_ok=True)
    with start(source) as target:
        shutil.move(target.core("save"), folder / "core")
        shutil.move(target.truth, folder / "truth")


def grade(name: str) -> Grade:
    source = find_source(name if "/" in name else f"corpus/{name}")
    folder = KEPT / source.stem
    if not (folder / "truth").exists() or (folder / "truth").stat().st_mtime < source.stat().st_mtime:
        record(source, folder)
    objects = {int(row["address"], 16): row for row in view("objects", folder / "core")}
    return grade_types(read_claims(folder / "truth"), objects)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="names in testdata/corpus, or ./NAME in testdata; default: all")
    parser.add_argument("--misses", type=int, default=5, help="how many to list (default %(default)s)")
    options = parser.parse_args()
    os.environ[SESSION_VARIABLE] = str(KEPT / "builds")
    os.environ["HEAPINSPECT_WITHOUT"] = "lua,obstack"  # their walkers would leave nothing to infer

    grades = []
    for name in options.programs or sorted(path.stem for path in (TESTDATA / "corpus").glob("*.py")):
        result = grade(name)
        grades.append(result)
        print(f"{name:<14}{result.blocks:>8,} blocks  recall {result.recall:5.1f}%  precision {result.precision:5.1f}%")
        for miss in result.misses[:options.misses]:
            print(f"    {miss}")
        sys.stdout.flush()
    print(f"{'median':<29}  recall {statistics.median(g.recall for g in grades):5.1f}%"
          f"  precision {statistics.median(g.precision for g in grades):5.1f}%")


if __name__ == "__main__":
    main()
