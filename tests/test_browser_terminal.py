"""When the browser opens, on which terminals, and that it always gives the terminal back."""

import os
import random
import re
import signal

import pytest

from harness import start
from harness.terminal import Terminal

COLOUR = re.compile(r"\x1b\[[\d;]*3[1-7]m")


@pytest.fixture(scope="module")
def core():
    with start("awkward", env={"LINKS": "500"}) as target:
        yield target.core()


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal


@pytest.mark.parametrize("words, text", [(["--view", "roots"], "ROOT"), (["--format", "text"], "Resident"),
                                         (["--type", "Link"], "EVIDENCE"), (["-o", "file"], "status"),
                                         (["--fail-on", "problems"], "Resident")])
def test_an_option_that_asks_for_a_report_gets_one(terminal, core, words, text):
    terminal.resize(200, 60)
    terminal.run(core, *words)
    terminal.wait("status 0, modes kept", text)


def test_a_dumb_terminal_gets_the_summary(terminal, core):
    terminal.resize(200, 60)
    terminal.run(core, TERM="dumb")
    terminal.wait("status 0, modes kept", "^Resident")


@pytest.mark.parametrize("variables, has_colour", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "vt100"}, False),
                                                   ({"TERM": "no-such-terminal"}, True)])
def test_terminals_and_colour(terminal, core, variables, has_colour):
    terminal.run(core, **variables)
    terminal.wait(r"\[1 Summary\]", "^> ", "q quit")
    assert bool(COLOUR.search(terminal.screen(with_colours=True))) == has_colour
    terminal.press("C-c")
    terminal.wait("status 0, modes kept")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGABRT])
def test_a_signal_leaves_the_terminal_as_it_was(terminal, core, number):
    terminal.run(core)
    terminal.wait("q quit")
    assert terminal.ask("alternate_on") == "1"
    os.kill(terminal.pid, number)
    terminal.wait(f"status {128 + number}, modes kept")
    assert [terminal.ask(name) for name in ("alternate_on", "cursor_flag", "keypad_cursor_flag")] == ["0", "1", "0"]


def test_suspending_and_resuming(terminal, core):
    terminal.run(core)
    terminal.wait("q quit")
    terminal.press("3", "C-z")
    terminal.wait("Stopped", lambda _: terminal.ask("alternate_on") == "0")
    terminal.type("fg\r")
    terminal.wait(r"\[3 Roots\]", "q quit")
    terminal.press("Down", "q")
    terminal.wait("status 0, modes kept")


def test_a_hang_up_ends_it_even_if_the_signal_is_ignored(terminal, core):
    terminal.tmux("new-window", "-d")  # so that the server stays
    terminal.type("trap '' HUP\r")
    terminal.run(core)
    terminal.wait("q quit")
    pid = terminal.pid
    terminal.tmux("kill-pane")
    terminal.wait(lambda _: not os.path.exists(f"/proc/{pid}/exe"))


@pytest.mark.parametrize("seed, width, height", [(1, 80, 24), (2, 40, 8), (3, 160, 30)])
def test_random_keys_do_no_harm(terminal, core, launch, seed, width, height):
    keys = [*"jjjjkkllllhh*zoptr[]nNsIv2345678gGb?i1", "Enter", "Space", "C-u", "C-d", "Tab"]
    phrases = [[key] for key in keys] + [[opener, letter, "Enter"] for opener in "/\\" for letter in "e0<"]
    phrases += [["\\", "C-u", "Enter"]] * 4
    terminal.resize(width, height)
    terminal.run(core, *(["--baseline", launch("demo").core()] if seed == 3 else []), LC_ALL="C.UTF-8")
    terminal.wait("q quit")
    terminal.press(*(key for phrase in random.Random(seed).choices(phrases, k=600) for key in phrase), "F10")
    terminal.wait("status 0, modes kept")
