"""Libraries of other Debian releases and machines, unpacked in a folder and never installed."""

import shutil
import subprocess
from pathlib import Path

from .conda import CACHE
from .programs import locked


def debian_root(suite: str, architecture: str = "amd64", packages: tuple[str, ...] = ()) -> Path:
    """A folder with the release's C library, and with the packages and the libraries that they need. It is kept."""
    root = CACHE / f"debian-{suite}-{architecture}"
    stamp, listed = root / ".complete", " ".join(packages)
    with locked(root):
        if not stamp.exists() or stamp.read_text() != listed:
            shutil.rmtree(root, ignore_errors=True)
            included = [f"--include={','.join(packages)}"] if packages else []
            done = subprocess.run(["/usr/sbin/debootstrap", "--download-only", "--variant=minbase",
                                   f"--arch={architecture}", *included, suite, root / "download"],
                                  capture_output=True, text=True)
            assert done.returncode == 0, f"cannot download {suite}:\n{done.stdout[-2000:]}{done.stderr}"
            archives = root / "download/var/cache/apt/archives"
            for archive in archives.glob("*lib*.deb" if packages else "libc6_*.deb"):
                subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
            shutil.rmtree(root / "download")
            keep_links_inside(root)
            stamp.write_text(listed)
    return root


def keep_links_inside(root: Path) -> None:
    for link in [path for path in root.rglob("*") if path.is_symlink() and path.readlink().is_absolute()]:
        target = root / link.readlink().relative_to("/")
        link.unlink()
        link.symlink_to(target)
