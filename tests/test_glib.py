"""GObjects by their GType, and GSlice's blocks, without debug information."""

import os
import subprocess

import pytest
from harness import check_truth, heapinspect


def small_heap():
    """Where the system's GLib keeps small blocks."""
    return "glibc" if subprocess.run(["pkg-config", "--atleast-version=2.76", "glib-2.0"]).returncode == 0 else "gslice"


@pytest.mark.parametrize("via", ["live", "core"])
def test_instances_and_slices(launch, via):
    target = launch("glib/objects", env={"HEAP": small_heap()})
    check_truth(target, via=via, recall=100, precision=100)
    assert target.view("problems", via=via) == []
    assert "GSlice" not in heapinspect(*target.words(via)).stderr


def test_instances_on_malloc(launch):
    target = launch("glib/objects", env={"HEAP": "glibc", "G_SLICE": "always-malloc"})
    check_truth(target, recall=100, precision=100)
    assert {row["heap"] for row in target.view("heaps")} <= {"glibc", "mmap"}


def test_dwarf_types_what_an_instance_points_at(launch):
    target = launch("glib/described")
    check_truth(target, recall=100, precision=100)
    for name, field in [("struct page", ".first_page"), ("struct loan", ".loan")]:
        assert target.view("path", "--type", name)[-1]["via"] == field


def test_an_instance_owns_its_signal_handlers(launch):
    target = launch("glib/handlers")
    [row] = target.view("types", "--root", "model", "--type", "^handler of GObject::notify$")
    assert row["count"] == 500 and row["retained_bytes"] >= 500 * 4000
    block = next(row for row in target.view("objects") if 4000 <= row["size"] < 4020)
    steps = target.view("path", "--address", block["address"])
    assert [step["via"] for step in steps][-3:-1] == [".<handlers>", ".<notify>"]


def test_lost_slices_are_counted_though_not_placed(launch):
    target = launch("glib/objects", env={"HEAP": small_heap(), "LOSE": "1"})
    lost = [row for row in target.view("objects") if row["state"] == "leaked" and 400 <= row["size"] <= 408]
    assert 4990 <= len(lost) <= 5000  # stale words may hide a few
    assert ("GSlice slabs start" in heapinspect(*target.words()).stderr) == (small_heap() == "gslice")


def test_a_slice_that_is_freed_twice_is_a_problem(launch):
    if small_heap() != "gslice":
        pytest.skip("this GLib has no slice allocator")
    target = launch("glib/objects", env={"HEAP": "gslice", "FREE_TWICE": "1"})
    assert [row["kind"] for row in target.view("problems")] == ["double-free"]
    assert target.view("types", "--type", "ZooOtter")[0]["count"] == 2500


@pytest.mark.matrix
@pytest.mark.parametrize("version, heap", [("2.58", "gslice"), ("2.86", "glibc")])
def test_other_versions(launch, conda, version, heap):
    libraries = conda(f"glib={version}") / "lib"
    target = launch("glib/objects", env={"HEAP": heap, "LD_LIBRARY_PATH": str(libraries)})
    assert any(str(libraries) in line for line in open(f"/proc/{target.pid}/maps") if "libgobject" in line)
    check_truth(target, recall=100, precision=100)


@pytest.fixture(scope="module")
def display():
    """The environment for a program on an X server of our own."""
    reading, writing = os.pipe()
    with subprocess.Popen(["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp"], pass_fds=[writing]) as server:
        os.close(writing)
        with open(reading) as answer:
            yield {"DISPLAY": f":{int(answer.readline())}", "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1",
                   "GSETTINGS_BACKEND": "memory", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        server.terminate()


@pytest.mark.matrix
def test_gtk_widgets(launch, display):
    target = launch("glib/labels", env=display)
    check_truth(target, recall=100, precision=100)
    assert target.view("problems") == []


@pytest.mark.matrix
def test_an_ocaml_variable_retains_its_widgets(launch, display):
    target = launch("glib/widgets", env=display)
    [row] = target.view("types", "--root", "Widgets.labels", "--type", "GtkLabel")
    assert row["count"] == 5000
