"""A shell in a private tmux server, to press keys in and read screens from."""

import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Union

from .programs import session_folder
from .tool import BINARY, environment

WAIT_SECONDS = 120
POLL_SECONDS = 0.02


class Terminal:
    """Use it in a `with` statement, which ends the server and all that runs in it."""

    def __init__(self, width: int = 80, height: int = 24) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="tmux-", dir=session_folder()))
        (self.folder / "conf").write_text("set -g status off\nset -s escape-time 0\nset -g default-terminal screen\n")
        self.tmux("-f", "conf", "new-session", "-d", "-x", str(width), "-y", str(height),
                  "env", "PS1=$ ", "HISTFILE=", "bash", "--norc", "--noprofile", "--noediting")

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exception: object) -> None:
        subprocess.run(["tmux", "-S", "socket", "kill-server"], cwd=self.folder, capture_output=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def tmux(self, *words: str) -> str:
        return subprocess.run(["tmux", "-u", "-S", "socket", *words], cwd=self.folder, check=True, encoding="utf-8",
                              stdout=subprocess.PIPE, env=environment(LC_ALL="C.UTF-8", NO_COLOR="")).stdout

    def run(self, *words: object, **variables: str) -> None:
        """Start the binary, by default in the C locale. Its end prints `status N, modes kept` (or `changed`)."""
        settings = [f"{name}={value}" for name, value in {"LC_ALL": "C", **variables}.items()]
        command = shlex.join(["env", *settings, str(BINARY), *map(str, words)])
        (self.folder / "run").write_text(
            "ulimit -c 0; modes=$(stty -g); printf '\\033[H\\033[2J'\n"
            f"sh -c 'echo $$ > pid; exec \"$@\"' - {command}; status=$?\n"
            '[ "$(stty -g)" = "$modes" ] && modes=kept || modes=changed\n'
            'echo "status $status, modes $modes"\n')
        self.type("sh run\r")

    @property
    def pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def press(self, *keys: str) -> None:
        """Keys by tmux's names: Enter, Escape, C-u, F3, q."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def ask(self, variable: str) -> str:
        """One of tmux's formats, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def screen(self, with_colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if with_colours else []))

    def wait(self, *conditions: Union[str, Callable[[str], object]]) -> str:
        """The first screen on which each pattern is found, and of which each function is true."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            screen = self.screen()
            if all(re.search(one, screen, re.M) if isinstance(one, str) else one(screen) for one in conditions):
                return screen
            has_ended = re.search(r"^status (?!0,)", screen, re.M) and self.screen() == screen
            assert time.monotonic() < deadline and not has_ended, f"waited for {conditions} on\n{screen}"
            time.sleep(POLL_SECONDS)
