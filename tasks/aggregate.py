"""Write the report, and show its table and figures in the Prefect UI."""

from prefect import task
from prefect.artifacts import create_image_artifact, create_markdown_artifact

from pairlab.damage import DamageError
from pairlab.evaluation.best import best_checkpoints
from pairlab.evaluation.reporting import report_is_current, write_study_report
from pairlab.report.opening import opening_markdown
from pairlab.report.tables import markdown_text
from pairlab.store.folder import Study
from tasks.options import UNCACHED
from tasks.ui.images import data_url
from tasks.ui.progress import terminal


@task(name="judge candidates", **UNCACHED)
def choose_best(study: Study) -> None:
    from pairlab.evaluation.promotion import judge_candidates  # loads pandas

    judge_candidates(study)
    if lines := [f"- {markdown_text(f'{best.policy}: {why}')}" for best, why in best_checkpoints(study)]:
        create_markdown_artifact("\n".join(lines), key="best", description="Each policy's best checkpoint")


@task(name="write report", **UNCACHED)
def write_report(study: Study) -> None:
    if report_is_current(study):
        return
    report = write_study_report(study)
    try:
        study.rollout_dataset.check()
    except DamageError as damage:
        terminal.print(f"The report may lack videos of trials. {damage}")
    create_markdown_artifact(opening_markdown(report.summary), key="results", description="Scores and gaps")
    for figure in report.figures:
        title = markdown_text(figure.title)
        create_image_artifact(data_url(figure.png.read_bytes(), "png"), key=figure.name, description=title)
