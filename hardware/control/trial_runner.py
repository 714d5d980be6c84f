"""The one way in which a trial is run and kept, on the real arm and the simulated one, attended or not."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from hardware.control.rollout import Rollout
from hardware.robots.rig import Observation, Rig
from pairlab.dataset.episode import TIMING
from pairlab.dataset.episode_recorder import EpisodeRecorder
from pairlab.dataset.writer import label_features
from pairlab.errors import UserError
from pairlab.evaluation.rollouts import commit_rollouts
from pairlab.evaluation.scores import Answer, Source
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import Study
from pairlab.store.stored_files import ROLLOUTS

TRIAL = {"trial": {"dtype": "int64", "shape": (1,), "names": None}}
Verdict = tuple[Answer, Source] | None
"""None leaves the trial waiting for its score."""


class TrialRunner:
    """A trial is in the ledger as soon as it has run. Its video is kept by the next `save`."""

    def __init__(self, study: Study, rig: Rig) -> None:
        study.rollout_dataset.recover()
        check_rollouts_fit(study, rig)
        self._study, self._rig = study, rig
        self._sitting = Sitting(study, lambda: rig.taught.model_dump() if rig.taught else {})
        self._recorder: EpisodeRecorder | None = None
        self._filmed: list[int] = []
        self._saver = ThreadPoolExecutor(1)
        self.saved: Future[None] = self._saver.submit(lambda: None)

    @property
    def unsaved(self) -> int:
        return len(self._filmed)

    def prepare(self) -> EpisodeRecorder:
        """Wait for the last save. Call it ahead of `run`, for a trial that must start at once."""
        self.saved.result()
        study, rig = self._study, self._rig
        self._recorder = self._recorder or EpisodeRecorder(
            study.rollout_dataset,
            study.settings,
            features=rig.features | TIMING | TRIAL,
            robot_type=rig.robot_type,
        )
        return self._recorder

    def run(self, rollout: Rollout, frames: Iterable[Observation], judge: Callable[[], Verdict]) -> None:
        """`frames` are the rollout's, and `judge` is asked once they have ended."""
        recorder, number = self.prepare(), self._study.ledger.trials.next_number()
        recorder.begin(rollout.planned.placement)
        self._filmed.append(number)
        for frame in frames:
            recorder.add(frame | dict.fromkeys(TRIAL, np.array([number])))
        recorder.end()
        verdict, measured = judge(), rollout.measured()
        if verdict and verdict[1] == "rig":  # its note says it
            measured["remark"] = None
        self._sitting.record_trial(rollout.planned, verdict, **measured)

    def save(self) -> None:
        """In the background, until `saved` is done."""
        if self._recorder:
            self.saved = self._saver.submit(self._save, self._recorder, self._filmed)
        self._recorder, self._filmed = None, []

    def close(self) -> None:
        self._saver.shutdown()
        if self._recorder:
            self._recorder.close()

    def _save(self, recorder: EpisodeRecorder, trials: list[int]) -> None:
        with recorder:
            episodes = zip(recorder.finish(), trials, strict=True)
            commit_rollouts(self._study, {episode.index: trial for episode, trial in episodes if episode})


def check_rollouts_fit(study: Study, rig: Rig) -> None:
    if info := study.rollout_dataset.info():
        kept = {key: one["shape"] for key, one in info["features"].items() if key.startswith("observation.")}
        given = {key: list(one["shape"]) for key, one in rig.features.items() if key != "action"}
        labels = {key for key in info["features"] if key.startswith("placement.")}
        if (kept, info["fps"], labels) != (given, rig.fps, set(label_features(study.settings.matrix))):
            raise UserError(
                "The rollouts so far have other cameras, factors or frame rate than study.toml now gives. "
                f"Change it back, or start afresh: {study.files.afresh(ROLLOUTS)}."
            )
