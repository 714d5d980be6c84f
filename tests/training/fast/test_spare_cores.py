import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("jobs", "others_busy", "idle"), [(1, 0, 0), (2, 0, 1), (2, 1, 0), (4, 1, 2), (16, 0, 3)]
)
def test_only_idle_jobs_help_and_the_products_stay_the_same(jobs, others_busy, idle, monkeypatch):
    import time

    import torch

    from pairlab.training.fast import spare_cores

    monkeypatch.setattr(spare_cores, "SECONDS_BETWEEN_LOOKS", 0.05)
    monkeypatch.setattr(
        spare_cores, "_seconds_of_others", lambda: time.monotonic() * others_busy * torch.get_num_threads()
    )
    spare = spare_cores.SpareCores()
    spare.jobs = jobs
    time.sleep(0.2)
    assert spare._idle_jobs() == idle

    torch.manual_seed(0)
    lefts, rights, products = torch.randn(3, 20, 128, 128)
    spare.multiply(zip(lefts, rights.clone().requires_grad_(), products, strict=True))
    assert all(map(torch.equal, products, map(torch.mm, lefts, rights)))
