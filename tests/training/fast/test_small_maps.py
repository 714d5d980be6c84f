from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.slow


@given(
    st.integers(1, 8),
    st.integers(1, 8),
    st.sampled_from([1, 3, 7]),
    st.integers(1, 2),
    st.sampled_from([1, 50]),
)
def test_it_gives_torch_s_convolution_and_gradients(height, width, size, stride, batch):
    import torch

    from pairlab.training.fast.small_maps import convolve

    torch.manual_seed(0)
    conv = torch.nn.Conv2d(3, 5, size, stride, size // 2, bias=False)
    x = torch.randn(batch, 3, height, width, requires_grad=True)
    results = [
        (y, *torch.autograd.grad(y.sin().mean(), (x, conv.weight))) for y in (conv(x), convolve(conv, x))
    ]
    torch.testing.assert_close(*results, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("fused", [True, False])
def test_reordered_weights_learn_the_same_across_a_save(fused):
    import torch

    from pairlab.training.fast.layouts import make_contiguous, step_in_memory_order
    from pairlab.training.fast.small_maps import convolve

    torch.manual_seed(0)
    stock = torch.nn.Conv2d(3, 5, 3, padding=1, bias=False)
    ours = deepcopy(stock)
    theirs, mine = (torch.optim.AdamW(conv.parameters(), lr=0.01, fused=fused) for conv in (stock, ours))
    for step, x in enumerate(torch.randn(6, 4, 3, 2, 3)):
        stock.weight.grad = ours.weight.grad = None
        stock(x).sin().sum().backward()
        theirs.step()
        convolve(ours, x).sin().sum().backward()
        step_in_memory_order(mine)
        assert not ours.weight.is_contiguous()
        if step == 2:
            make_contiguous(ours, mine)
            assert all(tensor.is_contiguous() for tensor in (ours.weight, *mine.state[ours.weight].values()))
    torch.testing.assert_close(
        (ours.weight, mine.state[ours.weight]), (stock.weight, theirs.state[stock.weight])
    )
