import errno
import io
import os
import sys
from contextlib import contextmanager

import pytest

import probkern as pk
from probkern.io.output import replacing

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and a limit on file sizes")


@contextmanager
def disk_of(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@linux
@pytest.mark.parametrize("size", [0, 100])
def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path, size):
    path, kernel, save = tmp_path / "model.zip", pk.DeepKernel(), pk.save
    save(kernel, path)
    old = path.read_bytes()
    with pytest.raises(OSError, match=r"model\.zip'") as caught, disk_of(size):
        save(kernel, path)
    assert caught.value.errno == errno.EFBIG
    assert (os.listdir(tmp_path), path.read_bytes()) == (["model.zip"], old)


@linux
def test_nothing_is_open_when_a_model_is_replaced(tmp_path, monkeypatch):
    def replace(source, target, replace=os.replace):
        descriptors = (f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd"))
        held.append({str(source), str(target)} & set(map(os.path.realpath, descriptors)))
        replace(source, target)

    held, path = [], tmp_path / "model.zip"
    pk.save(pk.DeepKernel(), path)
    monkeypatch.setattr(os, "replace", replace)
    pk.save(pk.load(path), path)
    assert held == [set()]


@linux
def test_a_file_that_is_named_by_its_descriptor_is_added_to(tmp_path):
    with open(tmp_path / "log", "ab", buffering=0) as log:
        log.write(b"before ")
        with replacing(f"/dev/fd/{log.fileno()}") as file:
            file.write(b"result")
        log.write(b" after")
    assert (tmp_path / "log").read_bytes() == b"before result after"


def test_ctrl_c_is_not_hidden_by_a_writer_that_fails_to_close(tmp_path):
    def write():
        with replacing(tmp_path / "out") as file:
            try:
                file.write(b"half")
                raise KeyboardInterrupt
            finally:
                raise ValueError("cannot close")

    with pytest.raises(KeyboardInterrupt):
        write()
    try:
        raise KeyboardInterrupt
    except KeyboardInterrupt:  # saving in answer to Ctrl-C has its own errors
        with pytest.raises(TypeError):
            pk.save(print, tmp_path / "out")
    assert not os.listdir(tmp_path)


def test_standard_output_that_takes_a_part_at_a_time_or_no_bytes(monkeypatch):
    class Narrow(io.BytesIO):
        def write(self, data):
            return super().write(data[:7])

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Narrow()))
    print("first")
    with replacing("-") as file:
        file.write(bytes(range(99)))
    assert sys.stdout.buffer.getvalue().endswith(b"\n" + bytes(range(99)))
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    with pytest.raises(ValueError, match="Standard output cannot take a file"):
        pk.save(pk.DeepKernel(), "-")
