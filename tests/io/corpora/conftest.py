import pytest

import probkern as pk


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "corpus"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pk.read_corpus(path, **options)

    return read
