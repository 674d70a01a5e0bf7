"""Holds heapinspect's answers against what a program says of its own heap (the claims are in tests/README.md)."""

import collections
import functools
import re
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from .targets import Target
from .tool import Row

HIDDEN_LEAKS = 0.02  # a stale word can keep a leaked object looking reachable
ABOUT_ONE_OBJECT = ("object", "leaked", "freed")

Claim = list[str]
Viewer = Callable[[str], list[Row]]


def total_for(claim: Claim, view: Viewer) -> int:
    kind, key = claim[:2]
    if kind == "count":
        return sum(r["count"] for r in view("types") if r["heap"] == key and re.fullmatch(claim[2], r["type"]))
    if kind == "retained":
        return sum(r["retained_bytes"] for r in view("roots") if re.fullmatch(key, r["root"]))
    if kind == "live":
        return sum(r["size"] for r in view("objects") if r["heap"] == key and r["state"] == "reachable")
    if kind == "heap":
        return sum(r[claim[2]] or 0 for r in view("heaps") if r["heap"] == key)
    assert kind == "memory", f"unknown claim {kind}"
    return sum(r["resident_bytes"] for r in view("memory") if r["category"] == key)


def total_faults(claims: list[Claim], view: Viewer) -> Iterator[str]:
    for claim in claims:
        got, want, percent = total_for(claim, view), int(claim[-2]), float(claim[-1])
        if abs(got - want) > want * percent / 100:
            yield f"{' '.join(claim[:-2])}: {got}, expected {want} within {percent:g}%"


def cause_faults(claims: list[Claim], findings: list[Row]) -> Iterator[str]:
    """A cause is named if one of the first findings, as many as there are causes, has its words and its size."""
    first = findings[:len(claims)]
    for _, pattern, size, percent in claims:
        if not any(abs((row["bytes"] or 0) - int(size)) <= int(size) * float(percent) / 100
                   and re.search(pattern, row["explanation"]) for row in first):
            said = "; ".join(f"{row['bytes']} bytes, {row['explanation']}" for row in first) or "no finding"
            yield f"the cause /{pattern}/ of {size} bytes is not named; got {said}"


def census_faults(claims: list[Claim], objects: dict[int, Row]) -> list[str]:
    wrong = collections.defaultdict(list)
    for kind, address, *rest in claims:
        row = objects.get(int(address, 16))
        if kind == "freed":
            if row:
                wrong["freed but listed"].append(address)
        elif not row or row["size"] < int(rest[0]):
            wrong["missing or too small"].append(address)
        elif (kind == "leaked") != (row["state"] == "leaked"):
            wrong["leaks not found" if kind == "leaked" else "falsely called leaked"].append(address)
    if len(wrong["leaks not found"]) <= HIDDEN_LEAKS * sum(claim[0] == "leaked" for claim in claims):
        del wrong["leaks not found"]
    return [f"{len(found)} {what}, first {found[0]}" for what, found in wrong.items()]


class Grade(NamedTuple):
    """Recall and precision are percentages, each the lower of by count and by bytes."""

    blocks: int
    recall: float
    precision: float
    misses: list[str]  # those that cost most come first


def grade_types(claims: list[Claim], objects: dict[int, Row]) -> Grade:
    count: collections.Counter[str] = collections.Counter()
    size: collections.Counter[str] = collections.Counter()
    misses: dict[tuple[str, str], list[tuple[str, int]]] = collections.defaultdict(list)
    for _, address, claimed_bytes, pattern in (c for c in claims if c[0] in ("object", "leaked") and c[3] != "*"):
        name = objects.get(int(address, 16), {}).get("type", "?")
        verdict = "untyped" if name.startswith("?") else "right" if re.fullmatch(pattern, name) else "wrong"
        count[verdict] += 1
        size[verdict] += int(claimed_bytes)
        if verdict != "right":
            misses[pattern, name].append((address, int(claimed_bytes)))
    weighed = sorted(((len(blocks), sum(n for _, n in blocks), blocks[len(blocks) // 2][0], *names)
                      for names, blocks in misses.items()),
                     key=lambda miss: -max(miss[0] / count.total(), miss[1] / max(size.total(), 1)))
    return Grade(count.total(), min(100 * t["right"] / max(t.total(), 1) for t in (count, size)),
                 min(100 * t["right"] / max(t["right"] + t["wrong"], 1) for t in (count, size)),
                 [f"{n} blocks, {total} bytes, as at {address}: expected /{want}/, got {got}"
                  for n, total, address, want, got in weighed])


def type_faults(claims: list[Claim], objects: dict[int, Row], recall: float, precision: float) -> Iterator[str]:
    got = grade_types(claims, objects)
    if got.recall < recall or got.precision < precision:
        yield f"recall {got.recall:.1f}% (needs {recall:g}%), precision {got.precision:.1f}% (needs {precision:g}%)"
        yield from (f"  {miss}" for miss in got.misses[:10])


def read_claims(truth: Path) -> list[Claim]:
    return [line.split("\t") for line in truth.read_text().splitlines() if line]


def check_truth(target: Target, *words: object, via: str = "live", recall: float = 98, precision: float = 99) -> None:
    """Fail unless every claim of the target's truth file holds. The words are further options for heapinspect."""
    view = functools.cache(lambda name: target.view(name, *words, via=via))
    claims = read_claims(target.truth)
    assert claims, "the truth file is empty"
    single = [claim for claim in claims if claim[0] in ABOUT_ONE_OBJECT]
    typed = [claim for claim in single if claim[0] != "freed" and claim[3] != "*"]
    objects = {int(row["address"], 16): row for row in view("objects")} if single else {}

    faults = census_faults(single, objects)
    faults += total_faults([claim for claim in claims if claim[0] not in (*ABOUT_ONE_OBJECT, "cause")], view)
    if causes := [claim for claim in claims if claim[0] == "cause"]:
        faults += cause_faults(causes, view("findings"))
    if typed:
        faults += type_faults(typed, objects, recall, precision)
    assert not faults, "\n".join(faults)
