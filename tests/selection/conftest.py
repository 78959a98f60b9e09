import pytest
from sklearn.datasets import make_blobs

from tests.explain.conftest import drawn_texts  # noqa: F401


@pytest.fixture
def blobs():
    return make_blobs(120, centers=[(0, 0), (6, 0), (0, 9)], cluster_std=0.7, random_state=0)
