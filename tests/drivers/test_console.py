"""`yanus console` on a terminal, on a directory and through a server."""

import os
import re
import subprocess

import pexpect
import pytest

from conftest import PATIENCE

PROMPT = "gremlin> "


class Console:
    def __init__(self, command, home):
        environment = {**os.environ, "HOME": str(home), "TERM": "xterm"}
        program, *arguments = map(str, command)
        self.terminal = pexpect.spawn(program, arguments, env=environment, timeout=PATIENCE, encoding="utf-8")
        self.terminal.expect_exact(PROMPT)

    def answer(self, keys):
        """What is printed up to the timing or the error."""
        self.terminal.send(keys)
        self.terminal.expect(r"\d+ results? in [\d.]+.?s\r|error: [^\r]*\r")
        printed = self.terminal.before + self.terminal.after
        self.terminal.expect_exact(PROMPT)
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", printed)

    def leave(self):
        self.terminal.sendeof()
        self.terminal.expect(pexpect.EOF)
        assert self.terminal.wait() == 0


@pytest.fixture(params=["local", "remote"])
def start(request, yanus, people):
    yanus.load(*people)
    command = yanus.command("console")
    if request.param == "remote":
        command[2:] = ["--remote", yanus.serve().url]
    consoles = []

    def start():
        consoles.append(Console(command, yanus.folder))
        return consoles[-1]

    yield start
    for each in consoles:
        each.terminal.close(force=True)


def test_tables_lines_variables_and_completion(start):
    console = start()
    assert re.search(r"id +label +name +born\n[- ]+\n *1 +person +Ada +1815\n1 result in", console.answer("g.V(1)\r"))
    assert "\nCharles\n" in console.answer("g.V(1). // it's Ada\rout(\r).values('name')\r")
    assert "oops" in console.answer("g.V().oops()\r")
    console.answer("ada = g.V(1).next()\r")
    assert "\n1791\n" in console.answer("g.V(ada).hasLab\t'per\t).out('kn\t).values('bo\t)\r")


def test_writes_and_history_outlast_the_console(start):
    console = start()
    console.answer("g.addV()\r")
    console.answer("g.V().count()\r")
    console.leave()
    arrow_up = "\x1b[A"
    assert "\n5\n" in start().answer(arrow_up + "\r")


def test_ctrl_c_cancels_a_query_and_its_writes(start):
    console = start()
    console.terminal.send("g.addV().repeat(identity()).until(has('never'))\r")
    # The editor gives the terminal back before the query starts.
    console.terminal.expect_exact("\x1b[?2004l")
    assert "error: cancelled" in console.answer("\x03")
    assert "\n4\n" in console.answer("g.V().count()\r")


@pytest.mark.parametrize("mistake", ["g.oops()", "g.inject("])
def test_piped_input_stops_at_the_first_error(yanus, mistake):
    script = f":format json\ng.inject('a',\n'b')\n{mistake}\ng.inject('c')\n"
    done = subprocess.run(yanus.command("console"), input=script, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (1, '"a"\n"b"\n')
