"""Runtimes that have no walker are named as such, and their C variables are not passed off as owners."""

import subprocess

import pytest
from harness import heapinspect, view
from harness.targets import allow_inspection

JAVA = """class Big { public static void main(String[] words) throws Exception {
    String[] kept = new String[40_000];
    for (int i = 0; i < kept.length; i++) kept[i] = "unpaid invoice " + i + " ".repeat(1000);
    System.out.println("ready"); System.in.read(); System.out.println(kept.length); } }"""

# Each keeps 40 MB of like texts, prints a line and waits.
PROGRAMS = {
    "Perl": ["perl", "-e",
             'my @kept = map { "unpaid invoice $_" . " " x 1000 } 1 .. 40000; $| = 1; print "ready\\n"; <STDIN>'],
    "Ruby": ["ruby", "-e",
             '$kept = Array.new(40000) { |i| "unpaid invoice #{i}" + " " * 1000 }; puts "ready"; $>.flush; STDIN.read'],
    "PHP": ["php", "-r", '$kept = array_map(fn($i) => "unpaid invoice $i" . str_repeat(" ", 1000), range(1, 40000));'
                         'echo "ready\\n"; fgets(STDIN);'],
    "Erlang": ["erl", "-noshell", "-eval",
               'L = [binary:copy(<<"unpaid invoice 1", 0:8000>>) || _ <- lists:seq(1, 40000)], io:format("ready~n"),'
               'io:get_line(""), halt(byte_size(lists:last(L)) rem 2).'],
    "the JVM": ["java", "Big.java"],
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=[] if name == "Perl" else pytest.mark.matrix)
                                  for name in PROGRAMS])
def test_the_runtime_is_the_first_finding(name, tmp_path):
    (tmp_path / "Big.java").write_text(JAVA)
    core = tmp_path / "core"
    with subprocess.Popen(PROGRAMS[name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=tmp_path,
                          preexec_fn=allow_inspection) as process:
        assert process.stdout.readline() == b"ready\n"
        heapinspect("--no-report", "--save", core, "-p", process.pid)
        process.kill()
    first, *others = view("findings", core)
    assert (first["kind"], first["subject"][:len(name)]) == ("runtime", name)
    assert first["bytes"] >= 40_000_000 and "; use " in first["explanation"]
    assert "unpaid invoice" in first["explanation"]
    assert "unpaid" not in view("findings", "--no-values", core)[0]["explanation"]
    assert not [row for row in others if row["kind"] in ("mapping", "debug-info")]
    assert not [row for row in others if row["subject"] == first["subject"] and row["bytes"] > first["bytes"] * 0.9]
    assert view("roots", core)[0]["root"] == first["subject"]
    types = view("types", core)
    assert {row["type"] for row in types if row["heap"] == "mmap"} <= {f"memory of {first['subject']}"}
    assert any(row["heap"] == "glibc" for row in types)
