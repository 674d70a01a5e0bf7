"""The containers of each library, and descriptions of a program's own."""
import re
import subprocess

import pytest
from harness import check_truth, heapinspect, start
from harness.programs import ROOT, TESTDATA

OWN_HINTS = """version 2
# In two parts, which add up.
shelf_t: items holds count of capacity
struct cache: last borrows

owner:
    item owns
cell: as.item is used if kind == ITEM
cell: as.number is used if kind == NUMBER
"""


def documented_example():
    page = (ROOT / "docs/architecture.md").read_text()
    return re.search(r"^    (container app::Array<T>:\n(?:        .*\n)+)", page, re.M).group(1)


@pytest.fixture(scope="module")
def standard():
    with start("containers/standard") as target:
        yield target


@pytest.fixture(scope="module")
def own():
    with start("containers/own") as target:
        yield target


def check(target, *options):
    check_truth(target, *options, via="save", recall=98, precision=99.5)


def rows_of(target, address, *options):
    rows = target.view("fields", "--address", address, *options, via="save")
    return {row["field"].strip(): row["value"] for row in rows}


def first_address(target, name, *options):
    return target.view("objects", "--type", name, *options, via="save")[0]["address"]


def test_libstdcxx(standard):
    check(standard)


def test_libcxx(launch):
    target = launch("containers/standard", CXX=str(TESTDATA / "corpus/oracle/clang-libcxx"))
    check(target)
    [row] = target.view("types", "--type", "std::__shared_ptr_emplace<Holder>", via="save")  # the compiler's name
    assert row["type"] == "std::shared_ptr<Holder> block"


def test_glib_and_macro_lists(launch):
    check(launch("containers/glib"))


@pytest.mark.matrix
@pytest.mark.parametrize("variables", [
    {"FLAGS": "-O0 -D_GLIBCXX_DEBUG"}, {"FLAGS": "-O1 -D_GLIBCXX_USE_CXX11_ABI=0"}, {"CXX": "clang++", "FLAGS": "-O0"},
])
def test_libstdcxx_built_otherwise(launch, variables):
    check(launch("containers/standard", **variables))


@pytest.mark.matrix
def test_newest_libcxx(launch, conda):
    prefix = conda("clangxx", "libcxx-devel")
    check(launch("containers/standard", CXX=f"{prefix}/bin/clang++",
                 FLAGS=f"-O1 -stdlib=libc++ -Wl,-rpath,{prefix}/lib"))


@pytest.mark.matrix
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("name, variables", [
    ("abseil", {}), ("boost", {}), ("qt", {"QT": "5"}), ("qt", {"QT": "6"}), ("llvm", {}), ("protobuf", {}),
])
def test_library(launch, name, variables, compiler):
    check(launch(f"containers/{name}", CXX=compiler, **variables))


@pytest.mark.matrix
@pytest.mark.parametrize("name, package", [
    ("abseil", "libabseil"), ("boost", "libboost-headers"),
    ("protobuf", "libprotobuf=5.29"), ("protobuf", "libprotobuf"),
])
def test_newer_library(launch, conda, name, package):
    prefix = conda(package, "zlib")
    check(launch(f"containers/{name}", prefix=prefix, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig",
                 FLAGS=f"-DNDEBUG -I{prefix}/include -Wl,--disable-new-dtags,-rpath,{prefix}/lib"))


@pytest.mark.matrix
def test_rust(launch, conda):
    target = launch("containers/rust", prefix=conda("rust"))
    check(target)
    [names] = target.view("roots", "--root", "app::NAMES", via="save")
    assert names["root"] == "app::NAMES"
    assert target.view("roots", "--root", "NAMES::.*VAL", via="save") == [names]


def test_a_frame_goes_by_the_compilers_name_too(standard):
    [row] = standard.view("types", "--type", "wait_with_item()::_Z14wait_with_itemv.Frame", via="save")
    assert (row["type"], row["count"]) == ("wait_with_item() frame", 200)


@pytest.mark.parametrize("root, type_name, field", [
    ("by_name", "Item", ".item"), ("by_name", "char[]", ".key"), ("by_number", "Item", ".value"),
])
def test_fields_of_entries_have_plain_names(standard, root, type_name, field):
    rows = standard.view("referrers", "--address", first_address(standard, type_name, "--root", root), via="save")
    assert [row["via"] for row in rows] == [field]


def test_a_plugins_block_shows_the_fields_of_its_struct(launch, tmp_path):
    walker = tmp_path / "walker.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "client", "-o", walker, ROOT / "client/example_walker.c"],
                   check=True)
    target = launch("plugin/pool")
    tickets = target.view("objects", "--type", "struct ticket", "--walker", walker, via="save")
    fullest = max(tickets, key=lambda row: row["retained_bytes"])
    rows = rows_of(target, fullest["address"], "--walker", walker)
    assert rows["stub"].endswith("-> struct stub")
    assert rows["[4]"] == "0"


def test_fields_of_a_control_block(standard):
    rows = rows_of(standard, first_address(standard, "std::shared_ptr<Holder> block"))
    assert (rows["(owners)"], rows["(weak)"], rows["name"], rows["kind"]) == ("1", "2", '""', '"a holder"')
    assert rows["item"].endswith("-> Item")


@pytest.mark.parametrize("save", [
    lambda text: text.encode(),
    lambda text: b"\xef\xbb\xbf" + text.replace("\n", " \r\n").replace("    ", "\t").encode().rstrip(),
], ids=["clean", "as an editor saves it"])
def test_described_containers(own, tmp_path, save):
    path = tmp_path / "hints"
    path.write_bytes(save(OWN_HINTS + documented_example()))
    check_truth(own, "--hints", path, via="save", recall=100, precision=100)
    wasted = [row for row in own.view("waste", "--hints", path, via="save") if row["kind"] == "capacity"]
    assert sum(row["wasted_bytes"] for row in wasted) == pytest.approx(400 * 8, abs=32)
    assert "hint" not in heapinspect("--hints", path, *own.words("save")).stderr


def test_they_need_their_descriptions(own):
    with pytest.raises(AssertionError, match="retained keepers"):
        check(own)


@pytest.mark.parametrize("hint, warning", [
    ("shelf_t: rows holds count", "shelf_t has no member rows"),
    ("struct nothing: next owns", "there is no type struct nothing"),
    ("container app::Array<T>: items holds count", "name one after 'as'"),
    ("container app::List<T>: head owns", "no value of such a type"),
])
def test_description_that_does_not_fit_gets_a_warning(own, hint, warning):
    assert warning in heapinspect("--hint", hint, *own.words("save")).stderr


@pytest.mark.parametrize("hint, cause", [
    ("shelf_t: items keeps count", "expected a verb"),
    ("shelf_t: items holds (count", "expected ')'"),
    ("shelf_t:", "a type, a colon and a statement"),
    ("shelf_t: items holds " + "(" * 500 + "count", "less nesting"),
])
def test_malformed_description_is_refused(own, hint, cause):
    assert cause in heapinspect("--hint", hint, *own.words("save"), status=2).stderr


def test_file_without_a_hint(own, tmp_path):
    path = tmp_path / "hints"
    path.write_text("version 1\n# struct cell.as = Item *\n")
    assert "there is no hint in" in heapinspect("--hints", path, *own.words("save")).stderr
    path.write_text("owner: item owns\n", encoding="utf-16")
    assert "save the hints as UTF-8" in heapinspect("--hints", path, *own.words("save"), status=1).stderr
