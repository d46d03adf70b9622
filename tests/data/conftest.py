import pytest

from tests.data.forms import load, write


@pytest.fixture
def study(tmp_path):
    """Load files given as text, with " / " between their lines."""

    def load_text(data, labels=None, metadata=None, **settings):
        files = {"path": data, "labels": labels, "metadata": metadata}
        for key, text in files.items():
            if text is not None:
                settings[key] = write(tmp_path / f"{key}.csv", text.replace(" / ", "\n") + "\n")
        return load(**settings)

    return load_text
