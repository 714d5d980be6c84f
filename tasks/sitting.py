"""What a task does around a sitting at the table: it says where the console is."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.artifacts import create_markdown_artifact

from hardware.table.address import console_links, invitation
from hardware.table.client import Table, at_the_table
from pairlab.study.folder import Study
from tasks.progress import terminal


@contextmanager
def sitting(study: Study, job: str, inputs: object = None) -> Iterator[Table]:
    with at_the_table(study, job, inputs) as table:
        terminal.print(invitation(study))
        links = " or ".join(f"<{link}>" for link in console_links(study))
        text = f"On the robot's computer, open {links}. Its secret is in `.table/secret` in the study folder."
        create_markdown_artifact(text, key="console", description="The operator's console")
        yield table
