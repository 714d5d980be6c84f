"""`python -m pairlab.study.manual > docs/study-file.md` writes that page from the settings' docstrings."""

import json
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic.fields import FieldInfo

from pairlab.config.study import StudySettings
from pairlab.settings import Settings

INTRODUCTION = """\
# The study file

`study.toml` is the only file that you edit. `pairlab init` writes one from a preset. It is UTF-8 text of at
most 2 MB, and a key that is not listed here is refused with the nearest one that is. This page is written by
`python -m pairlab.study.manual`.
"""


def manual() -> str:
    return "\n".join([INTRODUCTION, *_sections(StudySettings, "", None)])


def _sections(settings: type[Settings], path: str, description: str | None) -> Iterator[str]:
    tables = {key: table for key, field in settings.model_fields.items() if (table := _table_of(field))}
    yield f"## `[{path}]`\n" if path else "## At the top\n"
    if description:
        yield f"{description}\n"
    yield "| key | default | meaning |\n| --- | --- | --- |"
    for key, field in settings.model_fields.items():
        if key not in tables:
            yield f"| `{key}` | {_default(field)} | {' '.join((field.description or '').split())} |"
    yield ""
    for key, table in tables.items():
        field = settings.model_fields[key]
        name = f"{key}.NAME" if get_origin(field.annotation) is dict else key
        inner = f"{path}.{name}".lstrip(".")
        is_a_list = get_origin(field.annotation) is tuple
        yield from _sections(table, f"[{inner}]" if is_a_list else inner, field.description)


def _table_of(field: FieldInfo) -> type[Settings] | None:
    kinds = (field.annotation, *get_args(field.annotation))
    return next((kind for kind in kinds if type(kind) is type(Settings) and issubclass(kind, Settings)), None)  # type: ignore[arg-type]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, (), {}, "") else f"`{json.dumps(value)}`"


if __name__ == "__main__":
    print(manual(), end="")
