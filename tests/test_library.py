"""Only ui/ exits, prints, or changes the process's signals and environment."""
import re

from harness import ROOT

FORBIDDEN = re.compile(r"(?<![\w.>])(_?exit|_Exit|errx?|printf|puts|perror|signal|sigaction|(set|unset|put)env)\(|"
                       r"\bstd(out|err)\b|\bSTD(OUT|ERR)_FILENO\b")
NO_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)


def test_the_library_leaves_the_process_alone():
    sources = [path for folder in ("inspector", "heapwalkers") for path in (ROOT / folder).rglob("*.[ch]")]
    assert sources
    assert [(str(path), found[0]) for path in sources
            for found in FORBIDDEN.finditer(NO_CODE.sub("", path.read_text()))] == []
