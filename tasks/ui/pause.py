"""Keep the flow run paused, with a form, for as long as a trial waits for its score."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from uuid import UUID, uuid4

from prefect import get_client, get_run_logger
from prefect.exceptions import ObjectNotFound, PrefectHTTPStatusError
from prefect.input import create_flow_run_input, keyset_from_paused_state, read_flow_run_input
from prefect.runtime import flow_run
from prefect.states import Crashed, Paused, Running, State

from pairlab.errors import UserError
from pairlab.evaluation.scores import Answer, Question, choices, record_score
from pairlab.store.folder import Study
from pairlab.store.tables.scores import FormRow
from tasks.options import RUN_DELETED
from tasks.ui.progress import terminal
from tasks.ui.score_form import animated_description, first_description, score_form


class Pauses:
    """It sets the state that `pause_flow_run` sets, but never blocks on the server, and has no deadline.

    Each form is in the ledger before it is on the server, so an answer is found after a kill or an outage.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._run = UUID(flow_run.id)
        self._offered: Question | None = None
        self._client = get_client(sync_client=True)
        self._animator = ThreadPoolExecutor(1)
        self._animating: Future[str | None] | None = None

    def follow(self, question: Question | None) -> None:
        """Take an open form's answer, or close it if it is out of date; or else open one for `question`."""
        if not (form := self._study.ledger.forms.open()):
            if question:
                self._pause(question)
            return
        trial, revision, run, key = form
        state = self._state(UUID(run))
        if state and state.is_paused() and state.state_details.pause_key == key:
            if question and question == self._offered:
                self._show_video(question, key)
                return
            ours = UUID(run) == self._run
            closed: State[Any] = Running() if ours else Crashed(message="Its process was killed.")
            self._client.set_flow_run_state(UUID(run), closed, force=not ours)
        if state:
            self._take_answer(trial, revision, UUID(run), key)
            self._drop_description(UUID(run), key)  # or the server would keep every trial's animation
        self._study.ledger.forms.clear()

    def _state(self, run: UUID) -> State[Any] | None:
        """None for a run of some other server."""
        with suppress(ObjectNotFound):
            state = self._client.read_flow_run(run).state
            if run == self._run and state and (state.is_cancelling() or state.is_cancelled()):
                raise UserError("The flow run was cancelled. The same command carries on from here.")
            return state
        if run == self._run:
            raise UserError(RUN_DELETED)
        return None

    def _pause(self, question: Question) -> None:
        self._offered = None
        key = f"trial-{question.trial}-{uuid4().hex[:8]}"  # a key used before would give its old answer
        self._study.ledger.forms.add(FormRow(question.trial, question.revision, str(self._run), key))
        state: State[Any] = Paused(pause_key=key)
        keyset: Any = keyset_from_paused_state(state)
        state.state_details.run_input_keyset = keyset
        self._client.set_flow_run_state(self._run, state)
        form = score_form(self._study, question.trial)
        form._description = first_description(self._study, question)
        form.save(keyset)  # only now: pausing deletes what is under its keys
        self._offered = question
        self._animate(question)
        terminal.print(
            f"Trial {question.trial} waits for your score: in the console, or under Resume in the ⋮ menu at "
            f"{flow_run.ui_url}"
        )

    def _animate(self, question: Question) -> None:
        self._animating = self._animator.submit(animated_description, self._study, question)

    def _show_video(self, question: Question, key: str) -> None:
        """Put the trial's animation in its open form once that is made. The form works without it."""
        if not (self._animating and self._animating.done()):
            return
        if error := self._animating.exception():
            get_run_logger().warning(f"The form cannot show the video of trial {question.trial}: {error!r}")
        elif description := self._animating.result():
            self._drop_description(self._run, key)
            create_flow_run_input(f"paused-{key}-description", description, flow_run_id=self._run)
        else:
            self._animate(question)
            return
        self._animating = None

    def _drop_description(self, run: UUID, key: str) -> None:
        try:
            self._client.delete_flow_run_input(run, f"paused-{key}-description")
        except PrefectHTTPStatusError as error:
            if error.response.status_code != HTTPStatus.NOT_FOUND:
                raise

    def _take_answer(self, trial: int, revision: int, run: UUID, key: str) -> None:
        given: Any = read_flow_run_input(f"paused-{key}-response", flow_run_id=run)
        if not given:
            return
        if given["reached"] not in choices(self._study.settings.plan):
            warning = (
                f"The form's {given['reached']!r} is no longer a stage, so trial {trial} still needs a score."
            )
        elif record_score(self._study, trial, revision, Answer.model_validate(given), "prefect"):
            return
        else:
            warning = (
                f"Trial {trial} had a score already, so the form's {given['reached']!r} was not taken. "
                "Change it under Review in the console."
            )
        get_run_logger().warning(warning)
        terminal.print(warning)
