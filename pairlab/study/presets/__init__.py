"""Ready-made study files."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from pairlab.config.parsing import STUDY_FILE, parse_settings
from pairlab.config.study import StudySettings
from pairlab.errors import UserError, suggest
from pairlab.files import write_whole
from pairlab.store.folder import Study, working_on

PRESETS = ("sim", "sim-factors", "cube-cup", "follow-up")


def preset_text(name: str, *, operator: bool = False, advice: bool = False) -> str:
    """`operator` swaps the simulated study's plan for a handful of trials that a person scores."""
    if name not in PRESETS:
        raise UserError(f"There is no preset {name!r}. {suggest(name, PRESETS)}")
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template(f"{name}.toml.jinja").render(operator=operator, advice=advice)


def preset_settings(name: str) -> StudySettings:
    return parse_settings(preset_text(name))


def init_study(folder: Path, preset: str, *, advice: bool = True) -> Path:
    path, text = folder / STUDY_FILE, preset_text(preset, advice=advice)
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(path, text)
    return path


def init_demo(folder: Path, *, operator: bool) -> None:
    """The two demos share a folder, and so their trained policies. A file that was edited is kept."""
    path = folder / STUDY_FILE
    if not path.exists():
        init_study(folder, "sim", advice=False)
    settings = Study(folder).settings
    if not settings.rig.simulated:
        raise UserError(f"{folder} holds a study of a real arm. Give the demo another folder.")
    others = [preset_text("sim", operator=not operator, advice=advice).encode() for advice in (False, True)]
    if path.read_bytes() in others:
        with working_on(folder):
            write_whole(path, preset_text("sim", operator=operator))
    elif operator and settings.scorer != "operator":
        raise UserError(f'{path} was edited, so it is kept as it is. Set scorer = "operator" in its [plan].')
