import importlib.util
import sys

import pytest
from on_gpu import OUTPUT

from helpers import ROOT, run

pytestmark = pytest.mark.gpu
ENDINGS = {
    "raw_ptx": "63 squared is 3969",
    "nvrtc_saxpy": "is 2997.0",
    "graph_replay": "3 nodes gave [42, 42, 42]",
    "torch_tensor": "half of 999 is 499.5",
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_example(path):
    if "import torch" in path.read_text() and not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    assert run(sys.executable, path, env={"PYTHONPATH": OUTPUT}).stdout.endswith(f"{ENDINGS[path.stem]}\n")
