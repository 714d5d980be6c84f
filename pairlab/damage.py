"""Errors about stored files that are not as they were written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pairlab.errors import UserError

COPY_AGAIN = "If it is still being written, wait for the end; otherwise copy or download it again."


class DamageError(UserError):
    """Raised with the problem and its fix, apart, since the fix depends on whose file it is."""

    def __init__(self, problem: str, fix: str = COPY_AGAIN, file: Path | None = None) -> None:
        super().__init__(problem, fix)
        self.problem, self.fix, self.file = problem, fix, file

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}"


def raise_first(found: Iterable[DamageError]) -> None:
    for damage in found:
        raise damage


@contextmanager
def reading(source: object, file: str) -> Iterator[None]:
    """Turn any failure to parse `file` into a DamageError."""
    path = Path(str(source), file) if Path(str(source)).is_absolute() else None
    try:
        yield
    except UserError:
        raise
    except FileNotFoundError:
        raise DamageError(f"{source} has no {file}.", file=path) from None
    except Exception as error:  # each parser has classes of its own, and any content can reach them
        cause = " ".join(str(error).split())
        raise DamageError(
            f"{source} has a damaged {file} ({type(error).__name__}: {cause:.120}).", file=path
        ) from None


@contextmanager
def with_fix(fix: str) -> Iterator[None]:
    """Give this fix for any damage that is found in the block."""
    try:
        yield
    except DamageError as damage:
        raise DamageError(damage.problem, fix, damage.file) from None
