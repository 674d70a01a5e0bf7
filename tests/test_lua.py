"""The Lua walker, on Debian's stripped interpreters, on a host in C and, in the matrix, on the newest versions."""

import json
import struct

import pytest
from harness import check_truth, heapinspect, start, view
from harness.scramble import check_scrambled, stored_segments

DEBIAN = ["lua5.1", "lua5.2", "lua5.3", "lua5.4", "luajit"]
CONDA = {"lua=5.5": "lua", "luajit": "luajit", "luajit-openresty": "luajit"}


@pytest.fixture(scope="module",
                params=[*DEBIAN, *(pytest.param(f"conda {p}", marks=pytest.mark.matrix) for p in CONDA)])
def holders(request, conda):
    package = request.param.removeprefix("conda ")
    lua = package if package == request.param else conda(package) / "bin" / CONDA[package]
    with start("lua/holders", {"LUA": str(lua)}) as target:
        yield target


def test_every_kind_of_holder_retains_its_contents(holders):
    check_truth(holders, via="save")


def test_the_total_is_the_collectors_own(holders):
    counted = int(holders.tell("total"))
    [row] = [row for row in holders.view("heaps", via="save") if row["heap"] == "lua"]
    # Lua counts what it asked for, and an allocator adds less than 16 bytes to that.
    count = sum(row["count"] for row in holders.view("types", via="save") if row["heap"] == "lua")
    assert 0.99 * counted <= row["used_bytes"] <= counted + 16 * count


def test_garbage_and_weak_tables(holders):
    states = {}
    for row in holders.view("objects", "--type", "^(Weakly|Ring|Attached)$", via="save"):
        states.setdefault(row["type"], set()).add(row["state"])
    assert states == {"Weakly": {"garbage"}, "Ring": {"garbage"}, "Attached": {"reachable"}}


def test_a_sound_program_has_no_problem_and_no_leak(holders):
    done = heapinspect("--view", "problems", "--json", *holders.words("save"))
    assert (json.loads(done.stdout)["rows"], done.stderr) == ([], "")
    assert holders.view("leaks", via="save") == []


def test_a_path_reads_as_lua(holders):
    words, key = ("path", "--address", holders.tell("needle")), holders.tell("key")
    assert "".join(step["via"] or "" for step in holders.view(*words, via="save")) == f'_G.record.first["{key}"][2]'
    assert key not in heapinspect("--no-values", "--view", *words, *holders.words("save")).stdout


def test_fields_show_keys_and_locals(holders):
    def fields(name):
        rows = holders.view("fields", "--address", holders.tell(name), via="save")
        return {row["field"]: (row["type"], row["value"]) for row in rows}

    expected = {"name": ("string", '"Zoë"'), "ratio": ("number", "0.25"), "count": ("number", "-7"),
                "flag": ("boolean", "true")}
    assert expected.items() <= fields("record").items()
    assert fields("parked")["request"][0] == "string"


@pytest.mark.parametrize("env, flags",
                         [({}, "-s"), ({"STATES": "3"}, "-s"), ({"STATES": "20"}, ""), ({"POOL": "1"}, "")])
def test_a_host_in_c(launch, env, flags):
    target = launch("lua/host", env, FLAGS=flags)
    check_truth(target)
    assert "cannot read" not in heapinspect("--view", "heaps", *target.words()).stderr


@pytest.mark.parametrize("lua", ["lua5.1", "lua5.4", "luajit"])
def test_scrambled_objects_crash_nothing(launch, tmp_path, lua):
    check_scrambled(launch("lua/holders", {"LUA": lua}), "lua", tmp_path)


@pytest.mark.parametrize("head, kinds", [(8 | 1, []), (4 | 1, ["damaged-header"])])
def test_the_top_of_luajits_heap_may_be_one_word(launch, tmp_path, head, kinds):
    image = bytearray(launch("lua/holders", {"LUA": "luajit"}).core().read_bytes())
    segments = stored_segments(image)
    pages = [offset + at for offset, _, size in segments for at in range(0, size, 4096)]
    [arena] = [page for page in pages if struct.unpack_from("<Q", image, page + 8)[0] in (872 | 3, 880 | 3)]
    [top] = struct.unpack_from("<Q", image, arena + 48)
    [place] = [offset + top - first for offset, first, size in segments if first <= top < first + size]
    struct.pack_into("<Q", image, place + 8, head)
    (tmp_path / "core").write_bytes(image)
    assert [row["kind"] for row in view("problems", tmp_path / "core")] == kinds


def test_the_walker_can_be_turned_off(launch):
    words = "--view", "heaps", *launch("lua/host").words()
    assert "Lua 5.4" in heapinspect(*words).stdout
    assert "Lua 5.4" not in heapinspect(*words, env={"HEAPINSPECT_WITHOUT": "go,lua"}).stdout
    assert "'perl'" in heapinspect(*words, env={"HEAPINSPECT_WITHOUT": "perl"}, status=1).stderr
