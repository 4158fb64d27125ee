import os

import pytest
from harness import dagr

os.environ.setdefault("POCL_DEVICES", "pthread pthread")
os.environ["LSAN_OPTIONS"] = (
    f"suppressions={os.path.dirname(__file__)}/leaks.txt:print_suppressions=0"
)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "opencl:0", "cuda:0"])
def device(request):
    if request.param == "cuda:0" and "cuda:0" not in dagr("devices").stdout:
        pytest.skip("this machine has no CUDA device")
    return request.param
