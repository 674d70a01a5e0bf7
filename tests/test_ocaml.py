"""OCaml heaps. Each test runs on the system's compiler, and as a matrix test on the other versions."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import check_truth, heapinspect, start, view

GAVE_UP = "so its values are not listed"


def conda_toolchain(conda, version):
    """What start() needs. conda's compiler finds its library and linker through variables that activation sets."""
    prefix = conda(f"ocaml={version}")
    lines = subprocess.run(["micromamba", "run", "-p", prefix, "env", "-0"], capture_output=True, text=True,
                           check=True).stdout.split("\0")
    return {"prefix": prefix, **dict(line.split("=", 1) for line in lines if re.match(r"(CONDA_)?OCAML", line))}


@pytest.fixture(scope="module", params=["system", *(pytest.param(version, marks=pytest.mark.matrix)
                                                    for version in ("4.14.2", "5.3.0"))])
def toolchain(request, conda):
    return {} if request.param == "system" else conda_toolchain(conda, request.param)


@pytest.fixture(scope="module")
def shop(toolchain):
    with start("ocaml/shop.ml", **toolchain) as target:
        yield target


def report(name, *words):
    return json.loads(heapinspect("--json", "--view", name, *words).stdout)


def ocaml_warnings(answer):
    return [warning for warning in answer["warnings"] if re.search(r"OCaml|\.cm[it]", warning)]


def by(column, rows):
    return {row[column]: row for row in rows}


def fields_of(target, address):
    return {row["field"]: row["value"] for row in target.view("fields", "--address", address)}


@pytest.mark.parametrize("program, via, after", [
    ("cache", "core", "strip"), ("foreign", "live", "strip"),
    pytest.param("cache", "live", "true", marks=pytest.mark.matrix),
    pytest.param("foreign", "gcore", "true", marks=pytest.mark.matrix)])
def test_roots_types_and_sizes(launch, toolchain, program, via, after):
    check_truth(launch(f"ocaml/{program}.ml", AFTER=after, **toolchain), via=via)


def test_types_behind_interfaces_and_functors(shop):
    check_truth(shop, recall=100, precision=100)
    assert ocaml_warnings(report("types", *shop.words())) == []


def test_dune_build(launch):
    rows = by("type", launch("ocaml/shop.ml", TOOL="dune").view("types"))
    for name in ("Shop.shape", "Store.Ledger.memo", "Shop.badge Store.Ledger.Index.t", "Shop.Customers.t"):
        assert rows[name]["count"] == 1000


def test_evidence(shop):
    rows = by("type", shop.view("types"))
    assert rows["Shop.shape"]["evidence"] == "declared"
    assert rows["int64"]["evidence"] == "exact"


@pytest.mark.parametrize("flags, after", [("-ccopt -Wl,--no-export-dynamic", "strip"), ("", "true")],
                         ids=["no-symbols", "symbols"])
def test_what_frames_closures_and_the_collector_hold(launch, toolchain, flags, after):
    target = launch("ocaml/hidden.ml", FLAGS=flags, AFTER=after, **toolchain)
    check_truth(target, via="save")
    rows = by("type", target.view("types", via="save"))
    assert (rows["Hidden.request"]["evidence"], rows["Hidden.tree"]["evidence"]) == ("inferred", "declared")

    def path(name):
        [row] = target.view("objects", "--type", f"^{name}$", "--top", 1, via="save")
        return "".join(step["via"] or "" for step in target.view("path", "--address", row["address"], via="save"))

    assert path("Hidden.request").startswith("Hidden.serve().state.pending.data[]")
    assert path("Hidden.answer").startswith("Hidden.resolve.seen.data[]")
    assert path("Hidden.Inner.note").startswith("Hidden.printer.notes")
    assert path("Hidden.draft").startswith("Hidden.editor.history.c")
    forks = by("function", target.view("sites", "--type", "^Hidden.tree$", via="save"))
    assert forks["Hidden.grow"]["count"] >= 1023


def test_the_minor_collectors_tables_are_no_objects(shop):
    assert all(row["retained_bytes"] < 100_000 for row in shop.view("roots") if row["root"] == "Caml_state")


@pytest.mark.parametrize("rounds", [2, pytest.param(40, marks=pytest.mark.matrix)])
def test_garbage_has_its_true_types_and_owns_nothing_alive(launch, toolchain, rounds):
    target = launch("ocaml/garbage.ml", **toolchain)
    question = """select o.type, count(*) as count, sum(case o.type
            when 'Garbage.bid' then field(o.address, 'bid_side') != 1
            when 'Garbage.ask' then field(o.address, 'ask_side') != 2
            when 'Garbage.trade' then field(o.address, 'volume') != 3 else 0 end) as wrong,
            sum(exists(select 1 from pointers p join objects t on t.address = p.target
                       where p.holder = o.address and t.state = 'reachable' and p.link != 'borrowed')) as owning
        from objects o where o.state = 'garbage' and o.heap = 'ocaml' group by 1"""
    found = Counter()
    for _ in range(rounds):
        rows = json.loads(heapinspect("--json", "--sql", question, *target.words()).stdout)["rows"]
        assert [row for row in rows if row["wrong"] or row["owning"]] == []
        found.update({row["type"]: row["count"] for row in rows})
        target.tell("more")
    assert not [name for name in found if name.endswith("list") and found[name] > 100 * rounds]  # nested pairs
    assert found["Garbage.bid"] and found["Garbage.ask"] and found["Garbage.trade"]
    assert found["Garbage.bid Garbage.Numbers.t"] + found["Garbage.ask Garbage.Numbers.t"] > found.total() / 2


def test_fields_are_values(shop):
    order = shop.truth.read_text().split("object\t")[1].split("\t")[0]
    expected = {"id": "-7", "item": '"tea\\n"', "price": "2.", "paid": "true", "note": "None", "grade": "'A'"}
    assert expected.items() <= fields_of(shop, order).items()
    shapes = [fields_of(shop, row["address"]) for row in shop.view("objects", "--type", "Shop.shape", "--top", 2)]
    for shape in shapes:
        assert {"Circle": "1", "Polygon": "corners"}[shape["constructor"]] in shape
    [point] = shop.view("objects", "--type", "Shop.point", "--top", 1)
    assert fields_of(shop, point["address"])["y"] == "0.5"


def test_modules_and_sites(shop):
    roots = shop.view("roots")
    modules = by("module", shop.view("modules"))
    for name in ("Shop", "Store.Ledger"):
        assert modules[name]["retained_bytes"] == sum(row["retained_bytes"] for row in roots if row["module"] == name)
    assert modules["Store.Ledger"]["retained_count"] >= 6000  # three blocks for each memo, and for each line
    sites = by("function", shop.view("sites"))
    assert sites["Shop.scale"]["count"] == 1000 and sites["Shop.scale"]["source"].startswith("shop.ml:")
    assert sites["values of Store.Ledger"]["count"] >= 4000  # pages, orders, memos and lines
    done = heapinspect("--view", "sites", *shop.words())
    assert "approximation" in done.stdout + done.stderr


def test_memory_adds_up(shop):
    summary = {row["key"]: row["value"] for row in shop.view("summary", via="save")}
    assert sum(row["resident_bytes"] for row in shop.view("memory", via="save")) == summary["resident_bytes"]
    objects = [(int(row["address"], 16) - 8 * (row["heap"] == "ocaml"), row["size"])
               for row in shop.view("objects", via="save")]
    assert all(start + size <= following for (start, size), (following, _) in zip(objects, objects[1:]))


def test_one_graph_with_malloc(launch, toolchain):
    target = launch("ocaml/mixed.ml", **toolchain)
    check_truth(target)
    objects = target.view("objects")
    assert [row["state"] for row in objects if 70_000 <= row["size"] < 70_100] == ["garbage"] * 30
    image = next(row for row in objects if 40_000 <= row["size"] < 40_100)
    steps = target.view("path", "--address", image["address"])
    assert steps[0]["via"] == "listener" and steps[-2]["type"] == "custom example.image"
    assert by("root", target.view("roots"))["Mixed.mapped"]["retained_bytes"] // 4096 == 256


def test_dynlink(launch, toolchain):
    check_truth(launch("ocaml/plugin.ml", **toolchain))


@pytest.mark.parametrize("flags", ["", pytest.param("-custom", marks=pytest.mark.matrix)])
def test_bytecode(launch, toolchain, flags):
    check_truth(launch("ocaml/bytecode.ml", FLAGS=flags, **toolchain))


@pytest.mark.matrix
@pytest.mark.parametrize("via, after", [("live", "true"), ("core", "strip")])
def test_domains_and_fibers(launch, conda, via, after):
    target = launch("ocaml/domains.ml", AFTER=after, **conda_toolchain(conda, "5.3.0"))
    check_truth(target, via=via)
    assert target.view("problems", via=via) == []
    assert sum(row["arena"].startswith("minor") for row in target.view("heaps", via=via)) == 3


def test_running_program(launch, toolchain):
    target = launch("ocaml/busy.ml", **toolchain)
    answered = 0
    for _ in range(40):
        answer = report("roots", *target.words())
        if any("collection" in warning and GAVE_UP in warning for warning in answer["warnings"]):
            continue
        roots = by("root", answer["rows"])
        assert ocaml_warnings(answer) == []
        # The ring, its records and a string for every fourth; one of each may be in a register too.
        assert 1249 <= roots["Busy.ring"]["retained_count"] <= 1252
        assert sum(row["retained_bytes"] for row in answer["rows"] if row["root"] == "Busy.spin()") >= 500_000
        answered += 1
        if answered == 3:
            return
    pytest.fail("nearly every snapshot was taken for a collection")


@pytest.mark.parametrize("functions, name, env", [("oldify_mopup", "minor collection", {}),
                                                  ("^caml_compact_heap$", "compaction", {"COMPACT": "1"})])
def test_mid_collection(launch, toolchain, functions, name, env):
    target = launch("ocaml/busy.ml", env=env, **toolchain)
    core = target.folder / "stopped"
    subprocess.run(["gdb", "-batch", "-p", str(target.pid), "-ex", f"rbreak {functions}", "-ex", "continue",
                    "-ex", f"gcore {core}", "-ex", "kill"], capture_output=True, timeout=120)
    assert_malloc_level(report("heaps", core, target.executable), f"middle of a {name}")


def test_no_report_stops_a_resting_program_once(launch, toolchain, tmp_path):
    words = launch("ocaml/cache.ml", **toolchain).words()
    done = heapinspect("--timings", "--no-report", "--save", tmp_path / "core", *words)
    assert done.stderr.count("the target's pause") == 1


def assert_malloc_level(answer, cause):
    [warning] = ocaml_warnings(answer)
    assert cause in warning and GAVE_UP in warning
    assert {row["heap"] for row in answer["rows"]} == {"glibc"}


def test_unknown_version(launch, toolchain):
    target = launch("ocaml/odd.ml", env={"ODD": "version"}, **toolchain)
    assert_malloc_level(report("heaps", *target.words()), "is not a version that heapinspect knows")


@pytest.mark.matrix
def test_older_version(launch, conda):
    target = launch("ocaml/plain.ml", **conda_toolchain(conda, "4.11.2"))
    assert_malloc_level(report("heaps", *target.words()), "OCaml 4.11.2 is not a version")


def test_damaged_heap(launch, toolchain):
    target = launch("ocaml/odd.ml", env={"ODD": "header"}, **toolchain)
    answer = report("problems", *target.words())
    assert [row["address"] for row in answer["rows"] if row["kind"] == "damaged-header"] == [target.truth.read_text()]
    assert "cannot be read" in ocaml_warnings(answer)[0]


class Moved:
    """A saved core of shop.ml, whose build can be changed: the core's copy of it is under a sysroot."""

    def __init__(self, shop, folder):
        self.build = folder / shop.executable.parent.relative_to("/")
        shutil.copytree(shop.executable.parent, self.build)
        for library in set(re.findall(r"/\S+\.so\S*", Path(f"/proc/{shop.pid}/maps").read_text())):
            (folder / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, folder / library[1:])
        self.words = ["--sysroot", folder, shop.core()]

    def roots(self, *options):
        answer = report("roots", *options, *self.words)
        return by("root", answer["rows"]), ocaml_warnings(answer)

    def recompile(self, shop, source, change):
        path = self.build / source
        path.write_text(change(path.read_text()))
        subprocess.run(["ocamlopt", "-g", "-bin-annot", "-I", "store", "-c", source], cwd=self.build,
                       env=shop.program.env, check=True, capture_output=True)


@pytest.fixture
def moved(shop, tmp_path):
    return Moved(shop, tmp_path)


def test_without_files(shop, moved):
    named, _ = moved.roots()
    for path in list(moved.build.rglob("*.cm?")):
        path.unlink()
    nameless, [warning] = moved.roots()
    assert ".cmi file of Store.Ledger, Shop" in warning and "--debug-dir" in warning
    sizes = {row["retained_bytes"] for name, row in nameless.items() if re.fullmatch(r"Shop\.<field .*>", name)}
    assert {named["Shop.shapes"]["retained_bytes"], named["Shop.Inner.notes"]["retained_bytes"]} <= sizes
    assert any(re.fullmatch(r"\? via Shop\.<field .*> \(tag 1, 2 fields\)", row["type"]) and row["count"] == 500
               for row in view("types", *moved.words))
    assert moved.roots("--debug-dir", shop.executable.parent) == (named, [])


@pytest.mark.parametrize("flags", ["", pytest.param("-g -nodynlink -fno-PIC -ccopt -no-pie", marks=pytest.mark.matrix)])
def test_without_files_the_code_names_a_pile(launch, toolchain, flags):
    check_truth(launch("ocaml/nameless.ml", FLAGS=flags, **toolchain))


def test_without_cmt_files(moved):
    for path in list(moved.build.rglob("*.cmt")):
        path.unlink()
    roots, [warning] = moved.roots()
    assert "Shop.shapes" in roots and "Store.Ledger.memos" not in roots and "-bin-annot" in warning
    counts = {row["type"]: row["count"] for row in view("types", *moved.words)}
    assert counts["Shop.Numbers.t"] == counts["(string, int * int64) Hashtbl.bucketlist"] == 1000


def test_stale_files(shop, moved):
    moved.recompile(shop, "store/store__Ledger.ml", lambda text: text.replace("memos", "drafts"))
    moved.recompile(shop, "shop.ml", lambda text: text.replace("shapes", "figures"))
    roots, warnings = moved.roots()
    assert not [name for name in roots if "drafts" in name or "figures" in name]
    for name in ("shop.cmi", "store__Ledger.cmt"):
        assert any(f"{name} is not from the build" in warning for warning in warnings)


def test_damaged_cmi(moved):
    path = moved.build / "shop.cmi"
    whole = path.read_bytes()
    for damaged in (b"", whole[:len(whole) // 2], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
        path.write_bytes(damaged)
        roots, warnings = moved.roots()
        assert "Shop.shapes" not in roots and any("shop.cmi is damaged" in warning for warning in warnings)


def test_damaged_cmt_changes_no_size(moved):
    path = moved.build / "store" / "store__Ledger.cmt"
    whole = path.read_bytes()
    total = sum(row["retained_bytes"] for row in moved.roots()[0].values())
    chance = random.Random(1)
    for _ in range(4):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(3)
        path.write_bytes(damaged)
        assert sum(row["retained_bytes"] for row in moved.roots()[0].values()) == total


def test_findings_name_the_programs_own(launch, toolchain):
    check_truth(launch("ocaml/piles", **toolchain), via="save")
