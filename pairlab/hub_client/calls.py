"""One policy for every call to the Hub: wait out what passes, and stop at once on what will not."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from json import JSONDecodeError

from huggingface_hub import errors
from huggingface_hub.utils import disable_progress_bars, httpx, parse_ratelimit_headers

from pairlab.config.hub import Repo
from pairlab.errors import UserError

SECONDS_BETWEEN_TRIES = (1, 2, 4, 8, 16)
LONGEST_WAIT = 600
PASSING = (408, 409, 412, 429, 500, 502, 503, 504)
"""409 and 412 say that another commit came first."""
LOG_IN = "Run `hf auth login` with a token that may write, or set HF_TOKEN, which takes precedence."
_log = logging.getLogger(__name__)

if not sys.stderr.isatty():  # or a log gets a page of bars for each commit
    disable_progress_bars()


def patiently[T](repo: Repo, call: Callable[[], T]) -> T:
    """`call` must be safe to repeat: its work may have been done although its answer was lost."""
    waits = iter(SECONDS_BETWEEN_TRIES)
    while True:
        try:
            return call()
        except Exception as error:
            if (failure := next(_failures(error), None)) is None:
                raise
            cause, asked_to_wait = _passing(repo, failure)
        if (wait := next(waits, None)) is None or asked_to_wait > LONGEST_WAIT:
            raise UserError(
                f"Gave up on {repo}: {cause}. Run the command again later; what was transferred is kept."
            )
        _log.warning("%s: %s. Trying again in %s s.", repo, cause, max(wait, asked_to_wait))
        time.sleep(max(wait, asked_to_wait))


def _failures(error: BaseException | None) -> Iterator[BaseException]:
    """The client wraps some failures in errors of other kinds. It reads some error pages as JSON."""
    while error:
        if isinstance(
            error, errors.HfHubHTTPError | httpx.TransportError | ConnectionError | JSONDecodeError
        ):
            yield error
        error = error.__cause__


def _passing(repo: Repo, failure: BaseException) -> tuple[str, int]:
    """The cause, and the seconds for which the Hub asks to be left alone."""
    if isinstance(failure, errors.OfflineModeIsEnabled):
        raise UserError(f"{repo} is on the Hub, and HF_HUB_OFFLINE is set. Unset it.")
    if not isinstance(failure, errors.HfHubHTTPError):
        return f"the connection to the Hub failed ({type(failure).__name__})", 0
    status, headers = failure.response.status_code, failure.response.headers
    if status not in PASSING:
        raise UserError(_refusal(repo, failure))
    limit, retry_after = parse_ratelimit_headers(headers), headers.get("Retry-After", "")
    wait = int(retry_after) if retry_after.isdigit() else 0
    cause = f"the Hub answered {status}{_said(failure)}"
    return cause, limit.reset_in_seconds if limit and not limit.remaining else wait


def _said(failure: errors.HfHubHTTPError) -> str:
    message = " ".join((failure.server_message or "").split()).rstrip(".")
    return f": {message:.300}" if message else ""


def _refusal(repo: Repo, failure: errors.HfHubHTTPError) -> str:
    status, said = failure.response.status_code, _said(failure)
    if isinstance(failure, errors.GatedRepoError):
        return f"{repo} is gated. Accept its terms on its page, then run `hf auth login`."
    if isinstance(failure, errors.RevisionNotFoundError):
        return f"{repo} has no such revision ({status}{said}). Name one of its branches, tags or commits."
    if status == 401:
        return f"The Hub did not accept the token for {repo}, or there is no such repo (401). {LOG_IN}"
    if isinstance(failure, errors.RepositoryNotFoundError):
        return (
            f"The Hub has no {repo.kind} {repo} that this login may see. Check the name and `hf auth whoami`."
        )
    if status == 403:
        return f"The Hub forbids this for {repo} (403{said}). Check the repo's owner. {LOG_IN}"
    return f"The Hub refused a request for {repo} ({status}{said}). Fix that, and run the command again."
