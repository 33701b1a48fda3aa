"""Runs the suites in `clients`, each with its own tools, against a server that needs a login."""

import os
import pathlib
import shutil
import subprocess
import sys

import pytest

from conftest import PASSWORD, users_file

CLIENTS = pathlib.Path(__file__).parent / "clients"
# Beside the virtual environment of this suite, so that downloads outlast a run.
INSTALLED = pathlib.Path(sys.prefix).parent
DOWNLOAD_PATIENCE = 900


@pytest.fixture
def run(yanus, people):
    yanus.load(*people).serve("--users", users_file(yanus.folder))
    environment = {**os.environ, "YANUS_URL": yanus.url, "YANUS_PASSWORD": PASSWORD}

    def run(*command, folder=CLIENTS):
        subprocess.run(command, cwd=folder, env=environment, timeout=DOWNLOAD_PATIENCE, check=True)

    return run


def test_gremlinpython_3_7_and_janusgraphpython(run):
    python = INSTALLED / "janusgraph/bin/python"
    if not python.exists():
        run(sys.executable, "-m", "venv", python.parents[1])
    run(python, "-m", "pip", "install", "--quiet", "--requirement", "janusgraph/requirements.txt")
    run(python, "-m", "pytest", "--noconftest", "janusgraph/test_janusgraph.py")


def test_javascript(run):
    folder = shutil.copytree(CLIENTS / "node", INSTALLED / "node", dirs_exist_ok=True)
    run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", folder=folder)
    run("npm", "test", folder=folder)


@pytest.mark.parametrize("line", ["3.7", "3.8"])
def test_java(run, line):
    output = f"-Doutput={INSTALLED / f'java-{line}'}"
    run("mvn", "--quiet", "--batch-mode", "--activate-profiles", line, output, "test", folder=CLIENTS / "java")
