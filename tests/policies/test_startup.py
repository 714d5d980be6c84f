import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
SCRIPT = """
import os, sys, torch
from pairlab.policies.startup import load_lerobot
stock = torch.compile
load_lerobot(for_act_alone=True)
import lerobot.scripts.lerobot_train, pairlab.training.session
print(torch.compile is stock, "torch._inductor.compile_fx" in sys.modules, "transformers" in sys.modules)
sys.stdout.flush()
os._exit(0)
"""


def test_act_loads_without_the_compiler_s_backend_or_transformers(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")  # with which the suite hides transformers itself
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == [
        "True",
        "False",
        "False",
    ]
