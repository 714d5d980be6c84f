import pytest

from pairlab.config.hub import Repo
from pairlab.evaluation.reporting import write_study_report
from pairlab.hub.cards import checkpoint_card, dataset_card, study_card
from pairlab.store.folder import working_on
from pairlab.training.runs import current_checkpoints
from tests.hub.studies import on_hub
from tests.support.paper import carry_out
from tests.support.studies import with_factors, write_study


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "question"),
    [
        (0, 'do the task "Put the cube in the cup"?'),
        (1, "whatever the cube?"),
        (4, "combinations of cube, cup, light and object that"),
    ],
)
def test_cards_speak_of_the_factors_that_the_study_has(tmp_path, count, question):
    carry_out(on_hub(write_study(tmp_path, with_factors(count))))
    with working_on(tmp_path) as study:
        summary, [checkpoint] = write_study_report(study).summary, current_checkpoints(study)
        cards = [
            study_card(study, summary=summary, figures=[], parts={}).decode(),
            dataset_card(study).decode(),
            checkpoint_card(
                study, checkpoint, repo=Repo(id="lab/a", kind="model"), tag="t", dataset=None
            ).decode(),
        ]
        keys = study.draws.matrix.factors
    assert question in cards[0]
    assert [key for key in keys if f"`placement.{key}`" in cards[1]] == list(keys)
    for card in cards:
        assert ("## Demonstrated conditions" in card) == bool(count)
        assert "pair" not in card.replace("pairlab", "")
