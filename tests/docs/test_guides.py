"""The README and the guides, followed to the letter on a study small enough for a test."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

from deployments.cli import app
from pairlab.config.parsing import parse_settings
from pairlab.study.presets import preset_text
from tests.support.studies import TINY, pairlab, start, write_study
from tests.training import miniatures

ROOT = Path(__file__).parents[2]
PAGES = {
    path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
NOT_RUN = {
    "an arm": r"lerobot-|pairlab (record|park) my-study",
    "a second machine": r"ssh |mkdir -p ~|export |pairlab (worker|serve-policy)|prefect server",
    "a damaged study": r"pairlab check my-study --",
    "a person's token": r"hf auth login",
    "minutes to hours": r"make |python -m benchmarks|pairlab run examples/",
}


def blocks(page, language):
    found = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", PAGES[page], re.MULTILINE | re.DOTALL)
    return [re.sub(f"(?m)^{indent}", "", code) for indent, named, code in found if named == language]


def commands(page):
    return [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]


def is_run(words):
    return not any(re.match(pattern, " ".join(words)) for pattern in NOT_RUN.values())


@pytest.mark.parametrize("page", PAGES)
def test_each_command_and_link_leads_somewhere(page):
    for program, *arguments in commands(page):
        if program == "pairlab":
            app.parse_args(arguments, exit_on_error=False)
        elif program == "make":
            assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", PAGES[page]):
        path = ROOT / ("" if page == "README" else "docs") / (target or f"{page}.md")
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_each_piece_of_a_study_file_is_accepted(page):
    for block in blocks(page, "toml"):
        assert parse_settings(tomli_w.dumps(tomllib.loads(preset_text("cube-cup")) | tomllib.loads(block)))


class Reader:
    """Types the commands. Where a guide says to edit a file, it does that first."""

    def __init__(self, folder, env):
        self.folder, self.env, self.followed = folder, env, set()

    def follow(self, page, after_init=lambda: None, status=lambda words: 0):
        self.followed.add(page)
        printed = ""
        for words in filter(is_run, commands(page)):
            assert words[0] == "pairlab", words
            arguments = [word.replace("~", str(self.folder)) for word in words[1:]]
            if words[1] == "up":
                self.up(arguments)
            else:
                printed += pairlab(*arguments, cwd=self.folder, env=self.env, status=status(words))
            if words[1] == "init":
                after_init()
        for code in blocks(page, "python"):
            printed += subprocess.check_output([sys.executable, "-c", code], cwd=self.folder, text=True)
        return printed

    def up(self, arguments):
        with start(*arguments, cwd=self.folder, env=self.env) as command:
            assert any("is up at http://127.0.0.1" in line for line in command.stdout)
            command.send_signal(signal.SIGINT)
            assert command.wait(60) == 0


@pytest.mark.slow
def test_the_guides_in_turn(tmp_path, trained_study, prefect, hub):
    reader, mine, adopting = Reader(tmp_path, prefect.env), tmp_path / "my-study", tmp_path / "study"
    (tmp_path / "trials.csv").write_text(blocks("sheets", "csv")[0])
    sheet = pd.read_csv(tmp_path / "trials.csv")
    sheet.to_excel(tmp_path / "trials.xlsx", index=False)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    write_study(tmp_path / "other-study")

    shrink = partial(shutil.copytree, trained_study, mine, dirs_exist_ok=True)
    assert "Finished." in reader.follow("README", after_init=shrink)
    shutil.copytree(mine / "report", tmp_path / "pairlab-demo/report")
    sheet.rename(columns={"policy": "Model"}).assign(Result=["S", "P"]).drop(columns="score").to_excel(
        tmp_path / "trials.xlsx", index=False
    )
    for page in ("designs", "sheets", "notebook", "experiment", "deploy", "simulator", "composition"):
        reader.follow(page)

    def fit_the_dataset():
        backbone = json.dumps(str(miniatures.save_backbone(tmp_path)))
        write_study(
            adopting,
            TINY.replace('"act-positions"\nsteps = 20', f'"act-small"\nsteps = 2\nbackbone = {backbone}'),
        )

    shutil.copytree(mine / "dataset", tmp_path / "recordings/cubes")
    labels = (
        pd.read_parquet(mine / "dataset/data")
        .groupby("episode_index")[["placement.target", "placement.goal"]]
        .first()
    )
    labels.set_axis(["target", "goal"], axis=1).to_csv(tmp_path / "labels.csv", index_label="episode")
    assert "1 of 1 runs" in reader.follow("adopt", after_init=fit_the_dataset)

    write_study(adopting, (adopting / "study.toml").read_text() + blocks("hub", "toml")[0])
    assert "Rebuilt" in reader.follow("hub")

    assert reader.follow("checking")

    shutil.rmtree(mine)
    assert "serial_number" in reader.follow("real-arm", status=lambda words: 2 * (words[1] == "doctor"))
    assert reader.followed >= {
        page for page in PAGES if any(map(is_run, commands(page))) or blocks(page, "python")
    }
