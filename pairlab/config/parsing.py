"""From the text of `study.toml` to its settings, or to a sentence about what is wrong with it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from pairlab.config.study import StudySettings
from pairlab.errors import UserError
from pairlab.settings import Settings

STUDY_FILE = "study.toml"
MAX_BYTES = 2_000_000


def read_settings(folder: Path) -> StudySettings:
    path = folder / STUDY_FILE
    if not path.is_file():
        raise UserError(f"There is no {STUDY_FILE} in {folder}. Make a study with `pairlab init DIR`.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Shorten its lists.")
    try:
        return parse_settings(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def parse_settings(text: str) -> StudySettings:
    try:
        return validated(StudySettings, tomllib.loads(text), source=STUDY_FILE)
    except RecursionError:
        raise UserError(f"{STUDY_FILE} nests its lists or tables too deeply. Flatten them.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{STUDY_FILE} is not valid TOML: {error}. Text needs straight "quotes", and decimals a point.'
        ) from None


def validated[T: Settings](kind: type[T], table: Mapping[str, object], *, source: str) -> T:
    """`source` says where the table came from, for the message about its first mistake."""
    try:
        return kind.model_validate(table)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    keys = ".".join(key for key in error["loc"] if isinstance(key, str) and key != "[key]")
    place = f"{source}, {keys}" if keys else source
    if error["type"] == "value_error":
        raise UserError(f"{place}: {error['ctx']['error']}")
    if error["type"].startswith("missing"):
        raise UserError(f"{place}: a value is missing. Add it.")
    raise UserError(f"{place}: {error['msg']}, but it is {error['input']!r:.80}.")
