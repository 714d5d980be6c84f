"""What each stage that works does about an edit of study.toml."""

from collections.abc import Callable

from prefect import get_run_logger

from hardware.operator.client import RigEditedError
from pairlab.store.folder import Study, working_on
from pairlab.study.hand_edits import refuse_unexplained_corrections


def heed_edits(study: Study) -> None:
    """For a run that no command has started: stop at what may be a correction, and log any other cost."""
    if notice := refuse_unexplained_corrections(study):
        get_run_logger().warning("%s", notice)


def following_edits(study: Study, stage: Callable[[Study], None]) -> None:
    """Run the stage, and run it anew when the table finds that [rig] has been corrected."""
    heed_edits(study)
    try:
        stage(study)
    except RigEditedError:
        with working_on(study.folder) as edited:
            following_edits(edited, stage)
