import pytest

from benchmarks import identity
from benchmarks.methods import METHODS

PYTHON = 'def f(x):\n    """Doc."""\n    return "#" + x  # why\n'
CYTHON = '# cython: cdivision=True\ncdef extern from *:\n    """\n    #define A 1\n    """\n# why\n'


@pytest.mark.parametrize(
    ("source", "old", "new", "same"),
    [
        (PYTHON, "why", "it's so", True),
        (PYTHON, "Doc.", "Other\n    words.", True),
        (PYTHON, "def", "# A comment.\n\ndef", True),
        (PYTHON, "+ x", "* x", False),
        (PYTHON, '"#"', '"#1"', False),
        (CYTHON, "why", "because", True),
        (CYTHON, "A 1", "A 2", False),
        (CYTHON, "True", "False", False),
    ],
)
def test_only_code_identifies_a_source(source, old, new, same):
    assert (identity.code_only(source) == identity.code_only(source.replace(old, new))) == same


def test_a_digest_does_not_depend_on_the_place_or_the_line_ends(tmp_path):
    for folder, end in [("a", "\n"), ("b", "\r\n")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "m.py").write_text(PYTHON, newline=end)
    assert len({identity.files_digest([file]) for file in tmp_path.glob("*/m.py")}) == 1


def test_an_adapter_is_its_own_source_and_its_helpers_and_no_other():
    source = "".join(identity.sources_behind(METHODS["hdbscan"].prepare, set()))
    assert "def hdbscan(" in source
    assert "def _plain(" in source
    assert "def kdbcv(" not in source
    assert "def dbcvrev(" in "".join(
        identity.sources_behind(METHODS["dbcvrev-tree"].prepare, set())
    )
