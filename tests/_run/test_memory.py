import pytest

from probkern._run import memory


@pytest.mark.parametrize(
    "usage", ["anon 700\nfile 250\n", "rss 9\ntotal_cache 250\ntotal_rss 700\n"]
)
def test_what_a_container_uses_is_not_available(usage, tmp_path, monkeypatch):
    (tmp_path / "limit").write_text("1000\n")
    (tmp_path / "none").write_text("max\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "none", tmp_path / "limit"])
    assert memory.available_bytes() == 1000
    (tmp_path / "memory.stat").write_text(usage)
    assert memory.available_bytes() == 300
