"""The dataset to adopt from, in a folder or on the Hub."""

from pathlib import Path

from pairlab.errors import UserError
from pairlab.sources import HUB_REFERENCE, located
from pairlab.store.datasets.layout import INFO
from pairlab.store.datasets.metadata import Source, read_source


def open_source(reference: str, relative_to: Path) -> Source:
    """Reads only `meta/`, and refuses a dataset that lacks a file which that names."""
    place = located(reference, relative_to)
    if not (hub := HUB_REFERENCE.fullmatch(place)):
        root = Path(place).resolve()
        if not (root / INFO).is_file():
            raise UserError(
                f"{root} is no LeRobot dataset: it has no {INFO.as_posix()}. Name the folder that holds "
                "meta/, data/ and videos/, or a Hub repo as owner/name."
            )
        return read_source(
            root.name, root, holds=lambda name: (root / name).is_file(), fetch=lambda names: None
        )
    from pairlab.config.hub import Repo
    from pairlab.hub_client.pulling import cached, dataset_files, pin

    try:
        pinned = pin(Repo(id=hub["repo"], kind="dataset"), hub["revision"])
    except UserError as refusal:
        raise UserError(f"There is no folder {reference}. {refusal}") from None
    names = dataset_files(pinned)
    root = cached(pinned, [name for name in names if name.startswith("meta/")])
    return read_source(
        str(pinned), root, holds=set(names).__contains__, fetch=lambda names: cached(pinned, names)
    )
