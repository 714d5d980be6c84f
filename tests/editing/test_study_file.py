import pytest

from pairlab.editing.study_file import corrected
from pairlab.store.tables.edits import Move, Rename, Reword

SPELLINGS = [
    "[targets.positions]\n  <A>   = [<0.2>, 0.1]  # A, by the lamp\nB = [0.1, 0.1]\n",
    "[targets]\npositions = { <A> = [<0.2>, 0.1], B = [0.1, 0.1] }\n",
    "[targets]\npositions.<A> = [<0.2>, 0.1]\nname = 'A'\npositions.B = [0.1, 0.1]\n",
    "targets.positions.<A> = [\r\n  <0.2>, # x\r\n  0.10,\r\n]\r\n",
    "[targets.positions]\n<A> = [<0.2>, 0.1]\n[goals.positions]\nA = [0, 0]\n[targets]\nlevels = [<'A'>]\n",
]
USES = """
[pairs]
forbidden = [[<'A'>, "A"],  # far
  ["B", "A"]]
[designs.A]
base = [<'A'>, "A"]
counts = [[<'A'>, "G", 6]]
[policies.A]
trained_on = [[<'A'>, "G"]]
[plan]
comparisons = [["A", "B"]]
"""


def filled(text, key="A", string="'A'", metres="0.2"):
    return text.replace("<A>", key).replace("<'A'>", string).replace("<0.2>", metres)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_only_the_level_changes_however_the_file_is_spelt(spelling):
    text, factors = spelling + USES, ["target", "goal"]
    renamed = corrected(filled(text), Rename("target", "A", 'the "far" one'), factors)
    assert renamed == filled(text, *['"the \\"far\\" one"'] * 2)
    moved = corrected(filled(text), Move("target", "A", (0.2, 0.1), (0.201, 0.1)), factors)
    assert moved == filled(text, metres="0.201")


def test_the_task_keeps_its_comment():
    assert (
        corrected("task = 'Go'  # told\n[rig]\n", Reword("Go", "Run"), []) == "task = 'Run'  # told\n[rig]\n"
    )
