"""Each command in the docs runs, with a sample program in place of the reader's."""
import re
import shlex
import subprocess

import pytest
from harness import BINARY, ROOT, heapinspect, start
from test_plugin import EXAMPLE, build_plugin

COMMANDS = sorted({command for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] for command in
                   re.findall(r"^(?:    |\$ )(?:build/)?heapinspect (.*?)(?:  .*)?$", page.read_text(), re.M)})


@pytest.fixture(scope="module")
def sample():
    with start("c_books", {"LD_PRELOAD": str(BINARY.parent / "libheapinspect-recorder.so")}) as target:
        yield target


@pytest.mark.parametrize("command", COMMANDS)
def test_command(sample, command, tmp_path):
    words = shlex.split(command.split(" -- ")[0]) + ["--", "bash", "-c", ":"] * (" -- " in command)
    readers = {"-p": sample.pid, "--address": "shelf", "--root": "shelf", "--type": "struct book",
               "--containing": "e", "--interval": "0.1", "--count": 2, "--when-rss": "1K", "--max-pause": 1000,
               "--debug-dir": tmp_path, "--save": tmp_path / "saved.core", "-o": tmp_path / "output"}
    if "--walker" in words:
        readers["--walker"] = build_plugin(tmp_path, EXAMPLE)

    def in_place_of(option, word):
        if option in readers:
            return readers[option]
        if re.fullmatch(r"CORE|core\.\d+|.*\.core", word):
            return sample.core("save")
        return sample.executable if word.startswith("./") else word

    result = heapinspect(*map(in_place_of, ["", *words], words), cwd=tmp_path)
    assert result.stdout or "--no-report" in words or "-o" in words


def test_the_view_in_the_docs_compiles():
    [source] = re.findall(r"```c\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    subprocess.run(["gcc", "-fsyntax-only", "-D_GNU_SOURCE", "-Wall", "-Werror", "-x", "c", "-",
                    f"-I{ROOT / 'inspector'}"], input=source, text=True, check=True)
