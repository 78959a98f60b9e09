import hashlib

import pytest

from benchmarks import download, public

CONTENT = b"0 0 1\n1 1 -1\n"
SOURCE = download.Source("a", "table", "a b/c.txt", hashlib.sha256(CONTENT).hexdigest(), "")


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror" / "a b").mkdir(parents=True)
    (tmp_path / "mirror" / SOURCE.path).write_bytes(CONTENT)
    return tmp_path / "mirror"


def test_only_missing_and_damaged_files_are_fetched(mirror, tmp_path):
    def fetch():
        return download.download(mirror.as_uri(), tmp_path / "data", [SOURCE])

    assert [fetch(), fetch()] == [1, 0]
    (copy := tmp_path / "data" / SOURCE.path).write_bytes(CONTENT[:3])
    assert fetch() == 1
    assert copy.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("change", "cause"), [({"sha256": "0"}, "SHA-256"), ({"path": "gone"}, "cannot download")]
)
def test_a_wrong_or_absent_file_is_named_and_not_kept(mirror, tmp_path, change, cause):
    with pytest.raises(OSError, match=cause):
        download.download(mirror.as_uri(), tmp_path / "data", [SOURCE._replace(**change)])
    assert not (tmp_path / "data").exists()


def test_loading_says_to_run_make_data(monkeypatch, tmp_path):
    monkeypatch.setattr(download, "FOLDER", tmp_path)
    assert not public.available()
    with pytest.raises(OSError, match="make data"):
        public.load("paper_2")


def test_a_microscopy_table_has_its_noise(load_public):
    X, labels = load_public("microscopy_S01")
    assert X.shape == (5500, 3)
    assert labels.min() == -1
