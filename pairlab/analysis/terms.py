"""The terms of the method, each with the sentence that explains it where a reader first meets it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pairlab.analysis.words import splits_to_show
from pairlab.wording import Json, level, listed


class Term(NamedTuple):
    name: str
    meaning: str
    pattern: str = ""
    """Where more than its name and plural stands for it."""


class Glossary:
    """Give it a report's text in reading order."""

    def __init__(self, summary: Json) -> None:
        self._unmet = {
            term: re.compile(rf"\b(?:{term.pattern or term.name + 's?'})\b", re.IGNORECASE)
            for term in (*_of_the_study(summary), *_of_the_statistics(summary))
        }

    def explain(self, *texts: str) -> list[str]:
        """A sentence for each term that no earlier text held, and for those that such a sentence needs."""
        text = " ".join(texts)
        places = {term: found.start() for term, each in self._unmet.items() if (found := each.search(text))}
        met = sorted(places, key=places.__getitem__)
        for term in met:
            del self._unmet[term]
        told = [f"{term.name}: {term.meaning}" for term in met]
        return [*told, *self.explain(*told)] if told else []


def _of_the_study(summary: Json) -> Iterator[Term]:
    noun, factors = summary["noun"], list(summary["factors"].values())
    yield Term("Score", "the mean over trials, each of which earns from 0 to 100% by how far it got.")
    if len(factors) > 1:
        yield Term(noun.capitalize(), f"one choice each of {listed(factors, len(factors))}.")
    elif factors:
        yield Term(noun.capitalize(), f"one choice of {factors[0]}.")
    if factors:
        yield Term(
            "Level",
            f"one choice of something that the study varies, such as {factors[0]}.",
            "(?<!are )(?<!significance )levels?",
        )
    if splits_to_show(summary):
        yield Term(
            "Seen",
            f"a {noun} that was among the policy's demonstrations.",
            "(?<!been )(?<!were )(?<!samples )seen",
        )
        yield Term(
            "Novel",
            f"a {noun} that was not demonstrated"
            + (", though each of its parts was." if factors[1:] else "."),
        )
        yield Term("Gap", "the seen score minus the novel score.")
    yield Term("Split", f"which {noun}s a policy was trained on, and which it was not.")
    yield Term("Design", f"the set of {noun}s that was demonstrated for training, and how often each was.")
    yield Term("Placement", "one exact arrangement of the objects at the start of a trial.")
    if summary["retraining"]:
        yield Term("Candidate", "a newly trained checkpoint, which is tested against the best so far.")
    yield Term("Checkpoint", "a policy's weights, as saved at one step of its training.")
    yield Term(
        "Seed", "the random start of a training run. Runs that differ only in it can score differently."
    )
    yield Term("Void", "a trial that says nothing of the policy, such as one in which a cable came loose.")
    yield Term("Round", "a set of trials in which the policies took turns under the same rules.")
    yield Term("Sitting", "one stretch of work at the table.")
    yield Term("Unblinded", "the person who scores could know which policy was running.", "unblind(?:ed|ing)")
    yield Term("Amendment", "a change to the plan after its first trial.")


def _of_the_statistics(summary: Json) -> Iterator[Term]:
    alpha = summary["alpha"]
    yield Term("Points", "percentage points. From 50% to 60% is 10 points.", "points")
    yield Term(
        "Interval",
        f"the range in which the true figure probably lies. About {level(alpha)} of such ranges hold it.",
    )
    yield Term("Margin", f"{100 * summary['margin']:g} points. A smaller difference is taken not to matter.")
    yield Term("Alike", "shown to be close, as the whole interval lies within the margin.", "alike")
    yield Term("Paired", "each trial is set against the other policy's on the same scene.", "paired")
    yield Term(
        "p",
        f"how often luck alone would give a difference this large. A verdict needs {alpha:g} or less.",
        r"(?<![-.\w])p(?![-.\w])",
    )
    yield Term(
        "Holm p",
        "the p of a comparison, raised because several comparisons give luck several chances.",
        "Holm(?: p)?",
    )
    yield Term(
        "Look",
        "a time when results were shown. Adding trials after one gives luck another chance, so the test is "
        "then stricter.",
        r"(?:earlier|later|first|a|\d+) looks?|look number",
    )
    yield Term(
        "Kappa", "how far two raters agree beyond luck. 1 is full agreement, and 0 is what luck gives."
    )
    yield Term("Sequential", "planned to stop as soon as the result is clear.", "sequential")
