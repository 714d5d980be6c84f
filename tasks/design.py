"""Show the study's designs and plan."""

from textwrap import indent

from prefect import task
from prefect.artifacts import create_markdown_artifact

from pairlab.store.folder import Study
from pairlab.study.overview import render_overview
from tasks.options import UNCACHED


@task(name="show designs and plan", **UNCACHED)
def show_designs(study: Study) -> None:
    as_code = indent(render_overview(study.draws), "    ")
    create_markdown_artifact(as_code, key="design", description="The designs and the evaluation plan")
