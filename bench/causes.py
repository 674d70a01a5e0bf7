#!/usr/bin/python3
"""Print the first finding for each program in testdata/causes, and the share of them in which it names the cause.

$HEAPINSPECT names the binary. A program is left out, with a word, if a Debian package that it needs is missing.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness.causes import CAUSES, EXAM, Cause, causes_in  # noqa: E402
from harness.programs import SESSION_VARIABLE  # noqa: E402
from harness.truth import cause_faults, read_claims  # noqa: E402


def is_named(cause: Cause, flags: str) -> bool:
    with cause.start(FLAGS=flags) as target:
        findings = target.view("findings")
        claims = [claim for claim in read_claims(target.truth) if claim[0] == "cause"]
    named = not list(cause_faults(claims, findings))
    said = f"{(findings[0]['bytes'] or 0) / 2**20:.1f} MiB {findings[0]['explanation']}" if findings else "no finding"
    print(f"{'named ' if named else 'MISSED'} {cause}\n       {said}", flush=True)
    return named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of causes or programs, or exam; default: all")
    parser.add_argument("--flags", default="", help="for the C and C++ compilers, such as -s")
    options = parser.parse_args()
    names = set(options.names)
    causes = []
    for cause in causes_in(CAUSES) + causes_in(EXAM):
        if names and not {str(cause), cause.source.stem, cause.source.parent.name} & names:
            continue
        missing = cause.missing_packages()
        if missing:
            print(f"left out: {cause} needs {' '.join(missing)}")
        else:
            causes.append(cause)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)  # a server that root starts runs as another user
        os.environ[SESSION_VARIABLE] = folder
        named = sum(is_named(cause, options.flags) for cause in causes)
    print(f"{named} of {len(causes)} named")


if __name__ == "__main__":
    main()
