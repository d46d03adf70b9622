"""input/: the user's files, as given."""

import logging
import posixpath

from palladio_ray.config import Settings
from palladio_ray.config.data import FILE_KEYS
from palladio_ray.data import load_dataset
from palladio_ray.data.formats import files_of
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.automatic import decide
from palladio_ray.experiments.sentence import design_sentence
from palladio_ray.filesystem import Folder, file_name, is_local, open_file, public, resolve, without_secrets
from palladio_ray.models import CustomCode
from palladio_ray.session.released import as_first_read

logger = logging.getLogger(__name__)
INPUT = "input"


def default_out(settings: Settings, config: str | None) -> str:
    """Beside the config file and named after it; without one, here, named after the data."""
    source = public(config or next(iter(settings.data.paths.values()), ""))
    folder, name = posixpath.split(resolve(source)[1] if is_local(source) else source.rstrip("/"))
    return posixpath.join(folder if config else "", f"{name.partition('.')[0]}-session")


def load_announced(folder: Folder, settings: Settings) -> tuple[Dataset, Settings]:
    dataset, settings = decide(as_first_read(folder, settings, load_dataset), settings)
    for text in (
        dataset.headline,
        f"Design: {design_sentence(dataset, settings)}.",
        *(f"Note: {note}" for note in dataset.notes),
    ):
        logger.info(text)
    return dataset, settings


def copy_inputs(folder: Folder, settings: Settings, config: str | None, *, pooled: bool = False) -> None:
    """Each file is kept under its own name, behind its role or block if that name is taken.

    Cells that are `pooled` are left where they are: an atlas is gigabytes, and dataset/ has the sums.
    """
    beside = ((key, getattr(settings.data, key)) for key in FILE_KEYS if key != "path")
    paths = {} if pooled or settings.data.pool_columns else settings.data.paths
    files = ((name, own) for name, url in paths.items() for own in files_of(url))
    urls = [*files, *beside, ("config", config)]
    names: dict[str, str] = {}
    for role, url in urls:
        if url and url not in names:
            names[url] = f"{role}-{own}" if (own := file_name(url)) in names.values() else own
            if url == config:
                folder.write(f"{INPUT}/{names[url]}", config_text(url).encode())
            else:
                folder.copy_in(url, f"{INPUT}/{names[url]}")


def config_text(url: str) -> str:
    with open_file(url) as file:
        return without_secrets(file.read().decode())


def model_source(settings: Settings, custom: CustomCode) -> str:
    """Code that imports what the model needs. An estimator given as an object carries its own."""
    estimator = settings.model.estimator
    return custom.source or (f"import {estimator.replace(':', '.')}" if estimator else "")
