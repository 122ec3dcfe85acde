"""Making, checking and comparing one package for several CUDA releases."""

import json
import random
import re
import sys
import zipfile

import pytest
from upgrading_helpers import changes_between, named

from cudagen.emit.by_release import interleaved
from cudagen.ir import api_json
from helpers import PINNED_HEADERS, cudagen, files_in, python, run, write
from small_toolkits import NEW, OLD, generate, headers, toolkit_options


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The folders of a package for each release, and for both."""
    folders = {releases: tmp_path_factory.mktemp("made") for releases in ((OLD,), (NEW,), (OLD, NEW))}
    for releases, folder in folders.items():
        generate(folder, releases=releases)
    return [folder / "cuda_sys" for folder in folders.values()]


def test_it_holds_each_release_whole_and_shared_parts_once(made):
    old, new, both = made
    assert api_json.load(both).releases == (api_json.load(old), api_json.load(new))
    text = {name: data.decode() for name, data in files_in(both).items()}
    assert text["api.json"].count('"cudaSetDevice": {"is"') == 1
    assert text["_runtime_by_release.py"].count('"cudaSetDevice":') == 1
    assert text["checked/_runtime_by_release.py"].count("def cudaSetDevice(") == 1
    assert text["checked/_runtime_by_release.py"].count("def cudaTurn(") == 2


@pytest.mark.parametrize("seed", range(20))
def test_interleaved_code_runs_each_releases_statements_in_their_order(seed):
    chance = random.Random(seed)
    steps = {release: chance.choices(range(6), k=chance.randrange(12)) for release in "abc"}
    code = interleaved({release: "\n\n\n".join(f"ran.append({n})" for n in its) for release, its in steps.items()})
    for release, its in steps.items():
        exec(code, namespace := {"__release__": release, "ran": []})
        assert namespace["ran"] == its


def test_the_order_of_options_does_not_matter_and_check_notices_either_release(made, tmp_path):
    generate(tmp_path, releases=(NEW, OLD))
    assert files_in(tmp_path / "cuda_sys") == files_in(made[2])
    options = (*PINNED_HEADERS, *toolkit_options(tmp_path, OLD, NEW), "-o", tmp_path, "--emit=python,stubs")
    cudagen(*options, "--check")
    header = tmp_path / OLD / "include/cuda_runtime_api.h"
    write(header, header.read_text().replace("int clockRate", "long long clockRate"))
    assert "_runtime_by_release.py" in cudagen(*options, "--check", status=1).stderr
    said = cudagen("verify", tmp_path / "cuda_sys", *options[6:8], status=1).stdout
    assert (
        "the package has 8, C has 16" in said.partition("CUDA 98.0:")[0] and "differs" not in said.partition("98.0:")[2]
    )
    assert "\nCUDA 97.1: 1 breaking change" in cudagen(*options).stdout


def test_verify_says_which_release_it_left_out(made, tmp_path):
    said = cudagen("verify", made[2], *toolkit_options(tmp_path, OLD)).stdout
    assert said.startswith("CUDA 97.1:") and said.endswith("Not compared: CUDA 98.0\nNo difference\n")


def test_the_summary_lists_the_names_that_differ(tmp_path):
    said = generate(tmp_path).stdout
    assert "  runtime, in both, but not alike: cudaTurn, cudaDeviceProp\n" in said
    assert "  runtime, only in 97.1: cudaErrorOld, cudaThreadExit\n  runtime, only in 98.0: cudaErrorNew\n" in said
    app = write(tmp_path / "app.py", "runtime.cudaGetDeviceProperties(runtime.cudaSetDevice(0))")
    said = generate(tmp_path, "--used-in", app, "--allow=cudaThreadExit").stdout
    assert "  runtime, in both, but not alike: cudaDeviceProp\n" in said and "warning" not in said


def test_a_subset_may_keep_nothing_of_one_release(tmp_path):
    generate(tmp_path, "--allow=cudaThreadExit")
    code = "from cuda_sys.checked import runtime; print(hasattr(runtime, 'cudaThreadExit'))"
    assert [python(code, path=tmp_path, env={"CUDAGEN_CUDA": cuda}).stdout for cuda in (OLD, NEW)] == [
        "True\n",
        "False\n",
    ]


def test_diff_pairs_the_releases(made):
    old, new, both = made
    expected = changes_between(old, new)
    assert named(expected, "parameters").keys() == {"cudaTurn"}
    assert changes_between(old, both) == changes_between(both, new) == expected
    assert json.loads(cudagen("diff", both, "--format=json").stdout)["changes"] == expected
    assert cudagen("diff", both, both, "--fail-on-breaking").stdout == "CUDA 97.1: no change\n\nCUDA 98.0: no change\n"
    assert "has a single release" in cudagen("diff", old, status=1).stderr


def test_the_stubs_have_real_types_for_both(made, tmp_path):
    code = """
from typing_extensions import assert_type
import cuda_sys
from cuda_sys import runtime as raw
from cuda_sys.checked import runtime
cuda_sys.configure(cuda=97, libraries={"nvrtc": "a"})
properties = runtime.cudaGetDeviceProperties(0)
assert_type((properties.warpSize, properties.clockRate, properties.luid[0]), tuple[int, int, int])
assert_type([raw.cudaTurn(1), raw.cudaTurn(1, 2), raw.cudaErrorOld, raw.cudaErrorNew], list[raw.cudaError])
runtime.cudaTurn(1)
runtime.cudaTurn(1, second=2)
runtime.cudaThreadExit()
runtime.cudaTurn(1, 2, 3)  # wrong
raw.cudaTurn("a")  # wrong
properties.absent  # wrong
"""
    options = ("--strict", "--config-file=", "--cache-dir", tmp_path, write(tmp_path / "app.py", code))
    said = run(sys.executable, "-m", "mypy", *options, cwd=made[2].parent, status=1).stdout
    wrong = [("app.py", str(at)) for at, line in enumerate(code.split("\n"), 1) if line.endswith("# wrong")]
    assert re.findall(r"([\w.]+):(\d+): error", said) == wrong


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cuda=97.0", "--cuda=97.1"], "CUDA 97.0 and 97.1 are of one major version"),
        (["--cuda=twelve"], "is not a release"),
        (["--toolkit=copy"], "CUDA 97.1 and 97.1 are of one major version"),
    ],
)
def test_releases_that_cannot_go_together(tmp_path, options, message):
    for name, text in headers(OLD).items():
        write(tmp_path / "copy/include" / name, text)
    assert message in generate(tmp_path, *options, cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "cuda_sys").exists()


def wheel(index, name, version, files=(), requires=()):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {line}" for line in requires)]
    index.mkdir(exist_ok=True)
    with zipfile.ZipFile(index / f"{stem}-py3-none-manylinux_2_27_x86_64.whl", "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", "\n".join(["Metadata-Version: 2.1", *metadata, ""]))
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for path in files:
            archive.writestr(path, files[path])


def publish(index, release, suffix, compiler):
    """With each part at the release's version, and at a later one that is not to be taken."""
    parts = {"runtime": ("cuda.h", "cuda_runtime_api.h"), "nvrtc": ("nvrtc.h",), "cccl": (), compiler: ()}
    for part, names in parts.items():
        files = {f"nvidia/cuda_{part}/include/{name}": headers(release)[name] for name in names}
        files |= {f"nvidia/cuda_{part}/lib/large.so": "", f"nvidia/cuda_{part}/include/../../../../outside.h": ""}
        wheel(index, f"nvidia-cuda-{part}{suffix}", f"{release}.5", files)
        wheel(index, f"nvidia-cuda-{part}{suffix}", f"{release}.6")
    pins = [f"nvidia-cuda-{part}{suffix}=={release}.5.*; extra == '{part}'" for part in parts]
    wheel(index, "cuda-toolkit", f"{release}.0", requires=pins)


def test_cuda_fetches_the_headers_once(made, tmp_path):
    publish(index := tmp_path / "index", OLD, "-cu97", "nvcc")
    publish(index, NEW, "", "crt")
    settings = f'headers = {list(PINNED_HEADERS[1::2])}\ncuda = ["{OLD}", "{NEW}"]\nemit = ["python", "stubs"]'
    write(tmp_path / "pyproject.toml", f"[tool.cudagen]\n{settings}")
    env = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": index, "PIP_CONFIG_FILE": "/dev/null", "CUDAGEN_CACHE": tmp_path / "c"}
    assert "Fetching nvidia-cuda-nvrtc-cu97==97.1.5.*" in cudagen(cwd=tmp_path, env=env).stdout
    assert files_in(tmp_path / "generated/cuda_sys") == files_in(made[2])
    assert not [*tmp_path.rglob("large.so"), *tmp_path.rglob("outside.h")]
    index.rename(tmp_path / "offline")
    assert "Fetching" not in cudagen("--check", cwd=tmp_path, env=env).stdout
    said = cudagen("verify", made[2], cwd=index.parent.parent, env=env).stdout
    assert said.count(" for linux-") == 6 and "Not compared" not in said
    assert "pip could not fetch cuda-toolkit==96.0.*" in cudagen("--cuda=96.0", cwd=tmp_path, env=env, status=1).stderr
    cudagen(*toolkit_options(tmp_path, OLD), cwd=tmp_path, env=env)
    assert files_in(tmp_path / "generated/cuda_sys") == files_in(made[0])
    assert "# cuda.h" in cudagen("roles", *toolkit_options(tmp_path, OLD), cwd=tmp_path, env=env).stdout


def test_the_pages_show_both_forms(tmp_path):
    generate(tmp_path, "--emit=html")
    site = tmp_path / "html"

    def about(path, release):
        section = re.search(rf'<section id="cuda-{release}">(.*?)</section>', (site / path).read_text(), re.DOTALL)
        return section and re.sub("<[^>]*>", "", section[1])

    assert "cudaError_t cudaTurn(int first);" in about("runtime/function.cudaTurn.html", OLD)
    assert "cudaTurn(first: int, second: int)" in about(f"cuda-{OLD}/runtime/function.cudaTurn.html", NEW)
    assert re.search("8 bytes.*int clockRate;", about("runtime/struct.cudaDeviceProp.html", OLD), re.DOTALL)
    assert "Only therecudaErrorOld = 2" in about("runtime/enum.cudaError_t.html", OLD)
    assert "has no cudaThreadExit" in about(f"cuda-{OLD}/runtime/function.cudaThreadExit.html", NEW)
    assert "cudaThreadExit" in about("index.html", OLD) and not about("runtime/function.cudaSetDevice.html", OLD)
    links = {
        (page.parent, href)
        for page in site.rglob("*.html")
        for href in re.findall('href="([^"#:]+)["#]', page.read_text())
    }
    assert [href for folder, href in links if not (folder / href).is_file()] == []
