import io

import pytest

import probkern as pk


@pytest.mark.parametrize(
    ("read", "limit"),
    [(pk.load, "models.files.MAX_BYTES"), (pk.read_table, "tables.reader.MAX_FILE_BYTES")],
)
def test_a_pipe_is_refused_as_soon_as_it_passes_the_limit(read, limit, monkeypatch):
    pipe = io.BytesIO(b"PK\x03\x04" + bytes(2**24))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
    monkeypatch.setattr(f"probkern.io.{limit}", 2**21)
    with pytest.raises(ValueError, match=r"standard input .* limit"):
        read("-")
    assert pipe.tell() <= 2**22
