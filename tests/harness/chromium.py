"""Opens an HTML report in Chromium, with no network, and has testdata/exports/probe.js use it."""

import json
import os
import re
import subprocess
import urllib.parse
from pathlib import Path
from typing import Any

from .programs import TESTDATA


def use_in_chromium(path: Path) -> Any:
    probed = path.with_name("probed.html")
    probed.write_bytes(path.read_bytes() + b"<script>" + (TESTDATA / "exports/probe.js").read_bytes() + b"</script>")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
               "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr",
               f"--user-data-dir={path.parent}/profile", "--window-size=1280,1000", "--dump-dom", probed.as_uri()]
    env = {**os.environ, "DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"}
    done = subprocess.run(command, env=env, check=True, capture_output=True, encoding="utf-8")
    assert ":CONSOLE" not in done.stderr  # where errors and blocked resources go
    [seen] = re.findall(r"seen:([^:]*):", done.stdout)
    return json.loads(urllib.parse.unquote(seen))
