"""Signals and failed outputs, in a real process that runs a small command of the test's own."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

PROGRAM = """
import hashlib, os, signal, sys, tempfile, threading, time
import click
from probkern.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
def send():
    os.kill(os.getpid(), getattr(signal, os.environ["SIGNAL"]))
@main.command()
def job():
{}
main({})
"""
WRITING = """
from probkern.io.output import replacing
with replacing("out") as file, tempfile.TemporaryDirectory(dir="."):
    file.write(b"half")
"""
MOMENTS = {
    "in a compiled call that never ends": """
    threading.Timer(0.1, send).start()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
    """,
    "turned into another error": """
    try: send(); time.sleep(600)
    except BaseException: raise ImportError("initialization failed") from None
    """,
    "swallowed by a finaliser": """
    type("Doomed", (), {"__del__": lambda _: (send(), time.sleep(600))})()
    while True: time.sleep(0.01)
    """,
    "twice": """
    try: send(); time.sleep(600)
    finally: send()
    """,
}


def run(body, folder, *, arguments="", signal="", stdout=subprocess.DEVNULL, words=("job",)):
    code = PROGRAM.format(textwrap.indent(body, "    "), arguments)
    environment = os.environ | {"SIGNAL": signal, "PYTHONPATH": os.pathsep.join(sys.path)}
    environment.pop("PYTHONUNBUFFERED", None)
    result = subprocess.run(
        [sys.executable, "-c", code, *words],
        cwd=folder,
        env=environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=120,
    )
    return result.returncode, result.stderr.strip()


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_at_an_awkward_moment(tmp_path, moment):
    assert run(WRITING + MOMENTS[moment], tmp_path, signal="SIGINT") == (1, "Aborted!")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(("signal", "status"), [("SIGTERM", 143), ("SIGHUP", 129)])
def test_other_signals(tmp_path, signal, status):
    body = WRITING + MOMENTS["in a compiled call that never ends"]
    assert run(body, tmp_path, signal=signal) == (status, "")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("moment", ["turned into another error", "swallowed by a finaliser"])
def test_a_program_that_calls_the_command_gets_an_exception(tmp_path, moment):
    body = "if True:" + MOMENTS[moment]
    status, said = run(body, tmp_path, arguments="['job'], standalone_mode=False", signal="SIGINT")
    assert (status, said.splitlines()[-1]) == (1, "click.exceptions.Abort")


PRINTING = {
    "echo": "click.echo('result')",
    "file": "from probkern.io.output import replacing\nwith replacing('-') as f: f.write(b'result')",
}


@pytest.mark.parametrize("words", [["job"], ["--help"], ["label", "--help"]])
def test_a_full_standard_output(tmp_path, words):
    with open("/dev/full", "wb") as full:
        found = run(PRINTING["echo"], tmp_path, stdout=full, words=words)
    assert found == (2, "Error: standard output: No space left on device.")


@pytest.mark.parametrize("way", PRINTING)
def test_a_closed_pipe(tmp_path, way):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        found = run(PRINTING[way], tmp_path, stdout=pipe)
    assert found == (1, "Error: standard output: Broken pipe.")
