"""Options, fixtures and rules for all end-to-end tests."""

import contextlib
import os
import shutil
import tempfile

import pytest

import harness
from harness.conda import conda_prefix
from harness.programs import SESSION_VARIABLE


def pytest_addoption(parser):
    parser.addoption("--matrix", action="store_true", help="also run the tests on other runtimes and machines")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # parallel workers inherit the folder
        folder = os.environ[SESSION_VARIABLE] = os.path.realpath(tempfile.mkdtemp(prefix="heapinspect-tests-"))
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--matrix"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("matrix")])
        items[:] = [item for item in items if not item.get_closest_marker("matrix")]


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    forbid_skip((yield).get_result())


def forbid_skip(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip. {report.longrepr[2]}"


@pytest.fixture
def launch():
    """harness.start, for targets that end with the test."""
    with contextlib.ExitStack() as targets:
        yield lambda *arguments, **options: targets.enter_context(harness.start(*arguments, **options))


@pytest.fixture(scope="session")
def conda():
    """conda("python=3.13") gives the folder of a conda-forge environment."""
    return conda_prefix


@pytest.fixture(scope="session")
def books():
    """testdata/c_books.c, running. Tests share it, so none may end it."""
    with harness.start("c_books") as target:
        yield target
