"""Put a report's files in a folder that may hold other people's, and touch none of those."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pairlab.errors import UserError
from pairlab.files import write_whole

OWN_FILES = ".pairlab-report"
SUBFOLDERS = ("figures", "tables")


def replace_report(folder: Path, files: Mapping[str, bytes], *, keep: Path | None = None) -> None:
    """Write `files`, by their paths within `folder` and in order, in place of the last report."""
    try:
        earlier = own_files(folder)
        _refuse_to_harm(folder, files, earlier, keep)
        folder.mkdir(parents=True, exist_ok=True)
        # Claimed before they are written, so that whatever a kill leaves is still known as ours.
        _claim(folder, earlier | set(files))
        for name in sorted(earlier, key=lambda name: "/" in name):  # the page and summary go first
            (folder / name).unlink(missing_ok=True)
        for name, content in files.items():
            write_whole(folder / name, content)
        _claim(folder, files)
    except OSError as error:
        raise UserError(
            f"Cannot write the report to {folder}: {error.strerror}. Choose another folder."
        ) from error


def own_files(folder: Path) -> set[str]:
    """Only files that are in the report's own places count, whatever the list says."""
    listing = folder / OWN_FILES
    claimed = set(listing.read_text("utf-8", "replace").splitlines()) if listing.exists() else set()
    present = (path for place in (".", *SUBFOLDERS) for path in (folder / place).glob("*"))
    return claimed & {path.relative_to(folder).as_posix() for path in present}


def _refuse_to_harm(folder: Path, names: Iterable[str], earlier: set[str], keep: Path | None) -> None:
    for name in sorted(earlier | set(names)):
        path = folder / name
        if keep is not None and path.exists() and keep.exists() and path.samefile(keep):
            raise UserError(
                f"The report would overwrite {keep}, the sheet that it is made from. Choose another folder."
            )
        if name not in earlier and path.exists(follow_symlinks=False):
            raise UserError(
                f"The report would overwrite {path}, which pairlab did not write. "
                "Move it, or choose another folder."
            )


def _claim(folder: Path, names: Iterable[str]) -> None:
    write_whole(folder / OWN_FILES, "".join(f"{name}\n" for name in sorted(names)))
