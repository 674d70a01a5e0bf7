"""Other versions of compilers and runtimes, from conda-forge."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from .programs import locked

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "heapinspect-tests"


def conda_prefix(*packages: str) -> Path:
    """The folder of an environment that holds the packages. It is kept between runs."""
    prefix = CACHE / re.sub(r"[^\w.]+", "-", "_".join(packages))
    with locked(prefix):
        if not (prefix / ".complete").exists():
            if not shutil.which("micromamba"):
                pytest.skip("micromamba is not installed")
            shutil.rmtree(prefix, ignore_errors=True)
            done = subprocess.run(["micromamba", "create", "-qy", "-p", str(prefix), "--override-channels",
                                   "-c", "conda-forge", *packages], capture_output=True, text=True)
            assert done.returncode == 0, f"cannot install {' '.join(packages)}:\n{done.stdout}{done.stderr}"
            (prefix / ".complete").touch()
    return prefix
