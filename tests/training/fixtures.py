import pytest

from tests.training import miniatures, samples


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return samples.record(tmp_path_factory.mktemp("étude: #1") / "dataset")


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    return miniatures.build_miniatures(tmp_path_factory.mktemp("modèles réduits"))


@pytest.fixture(scope="session")
def trained(tables, dataset, tmp_path_factory):
    """Gives the folder and manifest of a miniature, trained when it is first asked for."""
    from functools import cache

    from pairlab.policies.manifest import saved_manifests

    @cache
    def train(name):
        spec = samples.run_spec(tables[name], dataset, tmp_path_factory.mktemp(name))
        samples.train_here(spec)
        manifest = saved_manifests(spec.output)[-1]
        return spec.output / manifest.checkpoint, manifest

    return train


@pytest.fixture(scope="module", autouse=True)
def own_digest_memos(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path_factory.mktemp("assets")
        )
        yield
