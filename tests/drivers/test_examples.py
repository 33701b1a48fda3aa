"""The Python examples run as their readers would run them, and pass the linter and the type checker."""

import subprocess
import sys
from pathlib import Path

import pytest

from conftest import PATIENCE

EXAMPLES = Path(__file__).parents[2] / "examples"


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=EXAMPLES, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_agent_memory_recalls_only_one_users_valid_facts(yanus):
    url = yanus.serve().url
    for _ in range(2):
        assert python("agent_memory.py", url).splitlines() == [
            "0.50 Ada likes to drink green tea; related: The kettle is in the study",
            "0.00 The kettle is in the study; related: Ada likes to drink green tea",
            "0 facts are left",
        ]


@pytest.mark.parametrize("check", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]])
def test_examples_are_clean(check):
    python("-m", *check, ".")


# The benchmark's own libraries are large, and are installed only when it runs.
@pytest.mark.parametrize(
    "check",
    [["ruff", "check"], ["ruff", "format", "--check"], ["mypy", "--ignore-missing-imports", "--no-warn-return-any"]],
)
def test_benchmark_scripts_are_clean(check):
    python("-m", *check, str(EXAMPLES.with_name("xtask") / "peers" / "vectors"))
