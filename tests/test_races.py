"""The parallel stages under ThreadSanitizer, which needs clang's OpenMP and so a build of its own."""
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.mark.matrix
def test_no_races_and_one_answer(launch, tmp_path):
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, "-DCMAKE_C_COMPILER=clang", "-DHEAPINSPECT_SANITIZE=thread"],
                   check=True, capture_output=True)
    subprocess.run(["cmake", "--build", tmp_path, "--parallel", "2", "--target", "heapinspect"], check=True,
                   capture_output=True)
    for target, row in [(launch("big_heap", env={"OBJECTS": "300000"}), "struct session,glibc,50000,"),
                        (launch("c_broad"), "struct item,glibc,40000,")]:
        assert row in only_answer(tmp_path / "heapinspect", target)


def only_answer(binary, target):
    environment = {**os.environ, "TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}
    answers = set()
    for jobs, via in [(1, "save"), (2, "save"), (7, "save"), (4, "live")]:
        # Without address randomisation, because newer kernels use more of it than the sanitizer allows for.
        result = subprocess.run(["setarch", "-R", binary, "--csv", f"-j{jobs}", *target.words(via)],
                                env=environment, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        answers.add(result.stdout)
    [answer] = answers
    return answer
