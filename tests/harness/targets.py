"""Starts a program, hands it to heapinspect alive or as a core, and ends it."""

import contextlib
import ctypes
import os
import resource
import select
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Mapping, Optional, Union

import pytest

from .programs import Program, build, session_folder
from .tool import Row, heapinspect, view

START_SECONDS = 300
PR_SET_PTRACER = 0x59616D61
PR_SET_PTRACER_ANY = ctypes.c_ulong(-1)
LIBC = ctypes.CDLL(None)


def allow_inspection() -> None:
    """Runs in the child. Both settings outlive exec; without Yama the prctl fails and is not needed."""
    LIBC.prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0)
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))


def require_kernel_cores() -> None:
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if not pattern or pattern[0] in "|@" or "/" in pattern:
        pytest.skip(f"the kernel does not write cores to the working directory (core_pattern is {pattern})")
    if resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
        pytest.skip("the hard limit on the size of cores is 0")


class Target:
    """A running program that has said `ready`. Use it in a `with` statement, or call close()."""

    def __init__(self, program: Program, env: Mapping[str, str]) -> None:
        self.program = program
        self.folder = Path(tempfile.mkdtemp(prefix="target-", dir=session_folder()))
        self.truth = self.folder / "truth"
        self._cores: dict[str, Path] = {}
        self.process = subprocess.Popen(["bash", "-c", program.command], cwd=self.folder,
                                        env={**program.env, "TRUTH": str(self.truth), **env},
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        start_new_session=True, preexec_fn=allow_inspection)
        try:
            words = self.read_line().split()
            assert words[:1] == ["ready"], f"{program.path.name} said {words}, not ready"
            self.pid = int(words[1]) if words[1:] else self.process.pid
            with contextlib.suppress(PermissionError):  # a process may forbid it
                self.executable = Path(os.readlink(f"/proc/{self.pid}/exe"))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Target":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        with self.process:
            shutil.rmtree(self.folder, ignore_errors=True)

    def read_line(self) -> str:
        assert self.process.stdout
        descriptor, line = self.process.stdout.fileno(), b""
        while select.select([descriptor], [], [], START_SECONDS)[0]:
            byte = os.read(descriptor, 1)
            if byte in (b"", b"\n"):
                break
            line += byte
        return line.decode(errors="replace")

    def tell(self, line: str) -> str:
        """Send a line to the program's stdin, and wait for a line in answer."""
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), f"{line}\n".encode())
        return self.read_line()

    def core(self, via: str = "save") -> Path:
        """A core made by `save`, `gcore` or the kernel (`core`, which ends the program); made once."""
        if via not in self._cores:
            self._cores[via] = {"save": self._save, "gcore": self._gcore, "core": self._abort}[via]()
        return self._cores[via]

    def words(self, via: str = "live") -> list[str]:
        """The arguments that name this target to heapinspect."""
        return ["-p", str(self.pid)] if via == "live" else [str(self.core(via)), str(self.executable)]

    def view(self, name: str, *words: object, via: str = "live", **options: Any) -> list[Row]:
        return view(name, *words, *self.words(via), **options)

    def _save(self) -> Path:
        path = self.folder / "saved.core"
        heapinspect("-p", self.pid, "--save", path, "--view", "heaps")
        return path

    def _gcore(self) -> Path:
        done = subprocess.run(["gcore", "-o", self.folder / "gcore", str(self.pid)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return self.folder / f"gcore.{self.pid}"

    def _abort(self) -> Path:
        require_kernel_cores()
        before = set(self.folder.iterdir())
        os.kill(self.pid, signal.SIGABRT)
        self.process.communicate(timeout=START_SECONDS)
        written = set(self.folder.glob("qemu_*.core")) or set(self.folder.iterdir()) - before  # not qemu's own
        assert len(written) == 1, f"the kernel should have written one core, not {written}"
        return written.pop()


def start(name: Union[str, Path, Program], env: Optional[Mapping[str, str]] = None, prefix: Optional[Path] = None,
          **variables: str) -> Target:
    """Build a program of testdata/ with the variables, and run it with env added to its environment."""
    return Target(name if isinstance(name, Program) else build(name, prefix, **variables), env or {})
