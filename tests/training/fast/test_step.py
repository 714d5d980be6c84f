import pytest

from tests.training.samples import changed, prepared, run_spec

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["act", "smolvla", "pi05", "pi05-expert"])
def test_a_replayed_graph_gives_the_gradients_of_a_plain_step(name, tables, dataset, tmp_path):
    import torch

    from pairlab.training.fast.step import Replay

    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    options = {"accelerator.mixed_precision": "no", "tf32": False}
    options |= {"act": {"policy.dropout": 0.0}, "smolvla": {}}.get(name, {"policy.dtype": "float32"})
    session = prepared(run_spec(changed(tables[name], options=options), dataset, tmp_path))
    step, batches = session.step, [[0, 1, 2, 3], [9, 10, 15, 30], [29, 4]]

    def outcomes(gradients):
        torch.manual_seed(0)
        for rows in batches:
            loss_and_norm = gradients(step.fast.inputs(session.loader.gather(rows))).clone()
            yield loss_and_norm, torch.cat([w.grad.flatten() for w in step.trained if w.grad is not None])

    plain = list(outcomes(step.gradients))
    step.fast.compile()
    for ours, expected in zip(outcomes(Replay(step.gradients, 4, step.fast.device)), plain, strict=True):
        torch.testing.assert_close(ours[0], expected[0], rtol=1e-3, atol=0)
        assert (ours[1] - expected[1]).norm() < 1e-3 * expected[1].norm()
