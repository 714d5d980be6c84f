"""A task that names factors, such as "Put the {object} in the {container}", and each condition's sentence."""

from string import Formatter

from pairlab.design.matrix import Condition, Matrix
from pairlab.errors import UserError, suggest


def named_factors(task: str, matrix: Matrix) -> list[str]:
    """The keys of the factors that it names. It is refused if it has any other field."""
    return [key for _, key in _pieces(task, matrix) if key]


def instruction(task: str, matrix: Matrix, condition: Condition) -> str:
    levels = matrix.levels_of(condition)
    return "".join(text + (levels[key] if key else "") for text, key in _pieces(task, matrix))


def _pieces(task: str, matrix: Matrix) -> list[tuple[str, str | None]]:
    """Each stretch of text, and the key of the factor after it. Never `str.format`, which reaches further."""
    keys = {factor.name: key for key, factor in matrix.factors.items()} | {key: key for key in matrix.factors}
    literal = "For a brace itself, write {{ or }}."
    try:
        parsed = list(Formatter().parse(task))
    except ValueError:
        raise UserError(f"study.toml, task: it has a brace without its partner. {literal}") from None
    pieces = []
    for text, field, form, conversion in parsed:
        if field is not None and (field.strip() not in keys or form or conversion):
            hint = suggest(field, keys) if keys else "The study has none."
            whole = field + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "")
            raise UserError(f"study.toml, task: {{{whole}}} names no factor. {hint} {literal}")
        pieces.append((text, None if field is None else keys[field.strip()]))
    return pieces
