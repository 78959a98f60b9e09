import matplotlib
import pytest
from sklearn.datasets import make_blobs

matplotlib.use("Agg")


@pytest.fixture
def blobs():
    return make_blobs(120, centers=[(0, 0), (6, 0), (0, 9)], cluster_std=0.7, random_state=0)


@pytest.fixture
def drawn_texts():
    """Render an axes and give its visible texts; afterwards close the figures."""
    from matplotlib import pyplot
    from matplotlib.text import Text

    def draw(ax):
        ax.figure.canvas.draw()
        return [text.get_text() for text in ax.findobj(Text) if text.get_visible()]

    yield draw
    pyplot.close("all")
