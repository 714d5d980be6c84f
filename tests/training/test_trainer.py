from pathlib import Path

import pytest

from pairlab.training.trainer import explain


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_explained():
    with pytest.raises(OSError) as raised:
        Path("/dev/full").write_bytes(b"weights")
    assert explain(raised.value).startswith("The disk is full")


@pytest.mark.slow
def test_running_out_of_memory_is_explained():
    import torch

    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**60, dtype=torch.uint8)
    assert "Lower `batch_size`" in explain(raised.value)
