"""Runtimes that have no walker are named as such, and their C variables are not passed off as owners."""

import subprocess

import pytest
from harness import heapinspect, view
from harness.targets import allow_inspection

JAVA = """class Big { public static void main(String[] words) throws Exception {
    byte[] kept = new byte[40_000_000]; java.util.Arrays.fill(kept, (byte) 1);
    System.out.println("ready"); System.in.read(); System.out.println(kept.length); } }"""

# Each keeps 40 MB, prints a line and waits.
PROGRAMS = {
    "Perl": ["perl", "-e", 'my @kept = map { "x" x 1000 } 1 .. 40000; $| = 1; print "ready\\n"; <STDIN>'],
    "Ruby": ["ruby", "-e", '$kept = Array.new(40000) { "x" * 1000 }; puts "ready"; STDOUT.flush; STDIN.read'],
    "PHP": ["php", "-r", '$kept = str_repeat("x", 40000000); echo "ready\\n"; fgets(STDIN);'],
    "Erlang": ["erl", "-noshell", "-eval",
               'B = binary:copy(<<1>>, 40000000), io:format("ready~n"), io:get_line(""), halt(binary:last(B)).'],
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
    assert not [row for row in others if row["kind"] in ("mapping", "debug-info")]
    assert view("roots", core)[0]["root"] == first["subject"]
    types = view("types", core)
    assert {row["type"] for row in types if row["heap"] == "mmap"} <= {f"memory of {first['subject']}"}
    assert any(row["heap"] == "glibc" for row in types)
