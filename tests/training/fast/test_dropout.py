import pytest

pytestmark = pytest.mark.slow


def test_dropout_drops_its_share_keeps_the_mean_and_follows_torch_s_seed():
    import torch

    from pairlab.training.fast.dropout import dropout

    ones = torch.ones(1001, 999)
    torch.manual_seed(0)
    first, second = dropout(ones, 0.1), dropout(ones, 0.1)
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert first.mean() == pytest.approx(1, abs=0.002)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.001)
    torch.manual_seed(0)
    assert dropout(ones, 0.1).equal(first)


def test_attention_with_vanishing_dropout_is_torch_s():
    import torch

    from pairlab.training.fast.dropout import attention

    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 4, 5, 8)
    mask = torch.tensor([True, True, False, True, False]).expand(2, 1, 1, 5)
    torch.testing.assert_close(
        attention(query, key, value, mask, 1e-9), attention(query, key, value, mask, 0)
    )
