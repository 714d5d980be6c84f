import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pairlab.dataset.adoption.import_plan import inspect
from pairlab.errors import UserError

pytestmark = pytest.mark.slow

VIDEO = "videos/observation.images.front/chunk-000/file-000.mp4"
DATA, EPISODES = "data/chunk-000/file-000.parquet", "meta/episodes/chunk-000/file-000.parquet"


def info(change):
    def spoil(root):
        content = json.loads((root / "meta/info.json").read_text())
        change(content)
        (root / "meta/info.json").write_text(json.dumps(content))

    return spoil


def rows(file, change):
    def spoil(root):
        table = pq.read_table(root / file)
        change(listed := table.to_pylist())
        pq.write_table(pa.Table.from_pylist(listed, table.schema), root / file)

    return spoil


def cut(file):
    return lambda root: (root / file).write_bytes((root / file).read_bytes()[:-700])


def past_the_end(episodes):
    for end in ("from", "to"):
        episodes[-1][f"videos/observation.images.front/{end}_timestamp"] += 1


def rename_camera(content):
    content["features"]["observation.images.phone"] = content["features"]["observation.images.front"] | {
        "dtype": "image"
    }
    del content["features"]["observation.images.front"]


FAULTS = {
    rf"7 episodes and 174 frames.*missing: {DATA}, {VIDEO}": lambda root: [
        shutil.rmtree(root / one) for one in ("data", "videos")
    ],
    "no meta/info.json": lambda root: shutil.rmtree(root / "meta"),
    "damaged meta/info.json": info(dict.clear),
    f"damaged {DATA}": cut(DATA),
    "Episode [56].*images|damaged": cut(VIDEO),
    "is damaged": lambda root: (root / VIDEO).write_text("version https://git-lfs.github.com/spec/v1"),
    "Episode 6 .* 24 rows but 14 images": rows(EPISODES, past_the_end),
    "Episode 6 .* 23 rows .* says 24": rows(DATA, list.pop),
    "Episode 0 .* not finite": rows(DATA, lambda frames: frames[3].update(action=[float("nan")] * 6)),
    "Episode 0 .* timestamps": rows(DATA, lambda frames: frames[23].update(timestamp=4.0)),
    "counts 8 episodes.*describes 7": info(lambda content: content.update(total_episodes=8)),
    "fps = 30 .* but the study has fps = 10": info(lambda content: content.update(fps=30)),
    r"cameras phone \(height 32, width 48\), but": info(rename_camera),
    "not the six joints": info(lambda content: content["features"]["action"]["names"].reverse()),
    "v2.1.*convert_dataset_v21_to_v30 --push-to-hub=false": info(
        lambda content: content.update(codebase_version="v2.1")
    ),
    r"\.\./cubes/.* outside": info(lambda content: content.update(data_path=f"../cubes/{DATA}")),
    "no plain path": info(lambda content: content.update(video_path="{chunk_index:9999999999d}")),
    f"{VIDEO} is a link": lambda root: (root / VIDEO).symlink_to(
        (root / VIDEO).rename(root.parent / "mine.mp4")
    ),
}


@pytest.mark.parametrize("cause", FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_named_without_a_call_to_the_hub(hub, study, source, cause):
    FAULTS[cause](source)
    with pytest.raises(UserError, match=cause):
        inspect(study, str(source), relative_to=source.parent)
    assert not hub.requests
    assert not study.dataset.root.exists()
