"""study.toml with one correction, and every comment and line break as it was."""

from collections.abc import Iterator

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AbstractTable, Array, Key, SingleKey

from pairlab.store.tables.edits import Edit, Move, Rename, Reword

_ROLES = {"target": ("targets",), "goal": ("goals",)}
_HOLD_CONDITIONS = {
    "pairs": ("forbidden", "reserved"),
    "designs": ("pairs", "base", "diagonal", "counts"),
    "plan": ("pairs",),
    "policies": ("trained_on",),
}


def corrected(text: str, edit: Edit, factors: list[str]) -> str:
    """`factors` are their keys, in a condition's order. What has the correction already stays as it is."""
    document = tomlkit.parse(text)
    for path, container, index in list(_entries(document, ())):
        key, item = container.body[index]
        assert key is not None
        match edit:
            case Reword() if path == ("task",) and item.unwrap() != edit.new:
                document["task"] = edit.new
            case Move() if path == (*_table(edit.factor), "positions", edit.level):
                assert isinstance(item, Array)
                for axis, metres in enumerate(edit.new):
                    if item[axis] != metres:
                        item[axis] = metres
            case Rename() if path == (*_table(edit.factor), "positions", edit.old):
                container.body[index] = _renamed_key(key, edit.new), item
            case Rename() if isinstance(item, Array):
                if path[:-1] == _table(edit.factor):
                    for place in range(len(item)):
                        _rename(item, place, edit)
                elif path[-1] in _HOLD_CONDITIONS.get(path[0], ()) and len(path) <= 3:
                    for condition in [one for one in item if isinstance(one, Array)] or [item]:
                        _rename(condition, factors.index(edit.factor), edit)
    return document.as_string()


def _table(factor: str) -> tuple[str, ...]:
    return _ROLES.get(factor, ("factors", factor))


def _entries(container: Container, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Container, int]]:
    """Each value's keys and its place, however its tables are spelt: with headers, inline or with dots."""
    for index, (key, item) in enumerate(container.body):
        if key is not None and isinstance(item, AbstractTable):
            yield from _entries(item.value, (*path, key.key))
        elif key is not None:
            yield (*path, key.key), container, index


def _renamed_key(old: Key, name: str) -> Key:
    """With the spaces around the old one."""
    spelt = old.as_string()
    before, after = spelt[: len(spelt) - len(spelt.lstrip())], spelt[len(spelt.rstrip()) :]
    return SingleKey(name, sep=old.sep, original=before + SingleKey(name).as_string() + after)


def _rename(levels: Array, place: int, edit: Rename) -> None:
    if place < len(levels) and isinstance(levels[place], str) and levels[place].strip() == edit.old:
        levels[place] = edit.new
