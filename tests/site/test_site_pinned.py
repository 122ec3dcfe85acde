"""The site for NVIDIA's headers. Their prose may not be quoted here, so text is checked against the headers."""

import ctypes
import os
import pickle
import re
import shutil

import pytest
from site_reading import broken_links, facts, links, page, read, section, text_of

import cuda_sys
from cuda_sys import driver, runtime
from cudagen.emit.site import notes
from helpers import CUDAGEN, GENERATED, PINNED_HEADERS, ROOT, files_in, pinned_include, pinned_toolkit, run

NESTED = "CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3"


def test_no_link_or_anchor_is_dead(pinned):
    assert broken_links(pinned) == []


def test_no_doxygen_command_or_tag_shows(pinned):
    command = r"[\\@](?:[a-z]{2,}|[pcbae]\s|[{}])|___[A-Z_]+___|standard note"
    command += r"|&lt;/?(?:b|i|a|br|tt|li|ul|t[dhr]|table|small)(?:&gt;| )"
    leaks = set()
    for path in pinned.glob("*/*.html"):
        if path.parent.name != "header-files":
            prose = re.sub(r"<pre.*?</pre>", "", read(path), flags=re.S)
            leaks.update((path.name, leak) for leak in re.findall(rf"{command}| ::\w+", prose))
    assert not leaks


def test_files_are_distinct_without_case_and_hold_no_local_path(pinned):
    files = [path for path in pinned.rglob("*") if path.is_file()]
    assert len({str(path).lower() for path in files}) == len(files) > 2000
    assert not [path for path in files if re.search(f"{re.escape(str(ROOT))}|site-packages", read(path))]
    assert read(pinned / ".gitignore") == "*\n"


@pytest.mark.parametrize("module", [driver, runtime], ids=["driver", "runtime"])
def test_every_name_of_the_module_has_a_page_or_an_anchor(pinned, module):
    listed = set(links(read(pinned / "all.html")))
    for path in pinned.glob("*/enum.*.html"):
        listed.update(re.findall(r'id="variant\.(\w+)"', read(path)))
    assert {name for name in module.__all__ if not name.endswith("_ptr")} <= listed


@pytest.mark.parametrize(
    ("module", "name", "members"),
    [
        ("driver", "CUmemAllocationType_enum", ["variant.CU_MEM_ALLOCATION_TYPE_PINNED"]),
        ("driver", "CUpointer_attribute_enum", ["variant.CU_POINTER_ATTRIBUTE_IS_MANAGED"]),
        ("driver", NESTED, ["field.key", "field.timeoutMs"]),
        ("driver", "CUmemcpyAttributes_v1", ["field.srcAccessOrder", "field.dstLocHint", "constructors"]),
        ("runtime", "cudaMemAllocNodeParamsV2", ["field.poolProps", "field.dptr", "field-summary"]),
    ],
)
def test_reference_types(pinned, module, name, members):
    ids = re.findall(r'id="([^"]+)"', page(pinned, module, name))
    assert {*members, "declaration", "operations", "inherited-members", "used-by"} <= set(ids)


def test_nested_type_and_parent_lead_to_each_other(pinned):
    parent = NESTED.removesuffix("__bindgen_ty_3")
    assert facts(page(pinned, "driver", NESTED))["Nested in"] == parent
    assert facts(page(pinned, "driver", NESTED))["Member"] == "CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS.params.keyedMutex"
    assert NESTED in links(section(page(pinned, "driver", parent), "nested-types"))


def test_both_comments_of_pool_props_show_in_the_headers_order(pinned):
    header = read(pinned_include() / "driver_types.h").partition("cudaMemAllocNodeParamsV2 {")[2]
    leading, trailing = re.search(r"\* (\w+:[\w ]+).*?poolProps;\s*/\*\*< ([\w: ]+)", header, re.S).groups()
    html = page(pinned, "runtime", "cudaMemAllocNodeParamsV2")
    details, summary = text_of(section(html, "field-details")), text_of(section(html, "field-summary"))
    assert details.index(leading.strip()) < details.index(trailing)
    assert leading.strip() in summary and trailing not in summary


def test_renamed_function(pinned):
    html = page(pinned, "driver", "cuMemAlloc")
    assert facts(html) == {
        "Symbol": "cuMemAlloc_v2",
        "Since": "CUDA 3.2",
        "Other names": "cuMemAlloc_v2",
        "Twin in runtime": "cudaMalloc",
    }
    assert "cuMemAlloc(bytesize: int) → int" in text_of(html)
    assert links(section(html, "raises"))["CUDA_ERROR_OUT_OF_MEMORY"].endswith("#variant.CUDA_ERROR_OUT_OF_MEMORY")
    assert links(section(html, "see-also"))["cudaMalloc"] == "../runtime/function.cudaMalloc.html"
    line = int(re.search(r'class="source" href="[^"]*#L(\d+)"', html)[1])
    assert " cuMemAlloc(" in read(pinned_include() / "cuda.h").split("\n")[line - 1]


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("cuLaunchKernel", "cudaLaunchKernel"),
        ("CUlaunchAttributeValue", "cudaLaunchAttributeValue"),
        ("cuMemAllocAsync", "cudaMallocAsync"),
        ("cuDriverGetVersion", "cudaDriverGetVersion"),
        ("cuMemsetD8", "cudaMemset"),
    ],
)
def test_twins(pinned, name, twin):
    assert facts(page(pinned, "driver", name))["Twin in runtime"] == twin
    assert facts(page(pinned, "runtime", twin))["Twin in driver"] == name


@pytest.mark.parametrize(
    ("module", "name"), [("runtime", "cudaRuntimeGetVersion"), ("driver", "cuMemsetD32"), ("driver", "cuuint64_t")]
)
def test_no_twin_is_made_up(pinned, module, name):
    assert "Twin in" not in page(pinned, module, name)


def test_each_listed_twin_exists(pinned):
    for name, twin in notes.table("twins")["driver"]["runtime"].items():
        assert facts(page(pinned, "driver", name))["Twin in runtime"] == twin


def test_typedefs_of_one_integer_share_neither_text_nor_users(pinned):
    plain, handle = (page(pinned, "driver", name) for name in ("cuuint64_t", "CUgraphConditionalHandle"))
    assert "conditional handle" in handle and "conditional handle" not in plain
    plain_users, handle_users = (links(section(html, "used-by")) for html in (plain, handle))
    assert "cuStreamWaitValue64" in plain_users and "cuStreamWaitValue64" not in handle_users
    assert "cuGraphConditionalHandleCreate" in handle_users and "cuGraphConditionalHandleCreate" not in plain_users


def test_a_parameter_that_the_comment_calls_by_an_old_name_has_its_text(pinned):
    html = page(pinned, "runtime", "cudaFreeAsync")
    assert re.search(r'id="param.devPtr".*?dptr in the comment.*?<dd.*?<p>\w', html, re.S)
    assert not [path.name for path in pinned.glob("*/function.*") if "only in the comment" in read(path)]


def test_topics_without_content_have_no_page(pinned):
    assert not list(pinned.glob("runtime/topic.CUDART_D3D*")) and "Direct3D" not in read(pinned / "index.html")
    assert (pinned / "nvrtc/topic.options.html").exists()


def test_the_packages_own_names_and_those_in_annotations_have_pages(pinned):
    listed = links(read(pinned / "all.html"))
    own = {name for name in dir(cuda_sys) if name[0] != "_"} - {*cuda_sys.MODULES, "checked", "annotations"}
    assert len(own) > 8 and own <= listed.keys()
    assert "prepare_kernel" in links(read(pinned / "driver/index.html"))
    hints = {name for path in GENERATED.rglob("*.pyi") for name in re.findall(r"\b_h\.([A-Z]\w+)", read(path))}
    assert "KernelArguments" in hints and hints - {"PrepareKernel"} <= listed.keys()
    assert links(page(pinned, "driver", "cuLaunchKernel"))["KernelArguments"] == f"../{listed['KernelArguments']}"


def test_each_of_those_pages_says_what_its_name_is(pinned):
    leads = {path.name: read(path).partition('class="prose lead">')[2] for path in pinned.glob("package-names/*")}
    assert [name for name, lead in leads.items() if not text_of(lead.partition("</div>")[0])] == []
    assert "pointer(n)" in text_of(leads["annotation.KernelArguments.html"])
    assert "float16(value: SupportsFloat = 0.0)" in text_of(leads["class.float16.html"])


def test_a_name_that_is_left_out_has_a_page_with_the_reason(pinned):
    assert facts(page(pinned, "runtime", "__global__")) == {"Kind": "macro", "Reason": "it is empty"}


@pytest.mark.libraries
def test_cublas_is_grouped_by_family_and_lists_each_function_once(libraries):
    html = read(libraries / "cublas/index.html")
    rows = {family: list(links(row)) for family, row in re.findall(r'<dt class="name">(\w+)<dd>(.*)', html)}
    assert set(rows["nrm2"]) >= {"cublasDznrm2", "cublasNrm2Ex", "cublasSnrm2_64"}
    assert "cublasSgemm" in rows["gemm"] and "cublasCsyr2k" in rows["syr2k"] and "cublasSetStream" in rows["Stream"]
    names = [name for row in rows.values() for name in row]
    assert len(names) == len(list(libraries.glob("cublas/function.*"))) - len(list(libraries.glob("cublas/f*_v2*")))
    assert "cusolverDnZpotrf" in re.search(r">potrf<dd>.*", read(libraries / "cusolver/index.html"))[0]
    assert broken_links(libraries) == []


def test_a_shared_handle_leads_to_its_users_in_both_modules(pinned):
    assert {"cuLaunchKernel", "cudaStreamSynchronize"} <= set(
        links(section(page(pinned, "driver", "CUstream"), "used-by"))
    )


def test_the_notice_goes_with_the_text(pinned):
    copyright_line = re.search(r"Copyright.*", read(pinned_include() / "cuda.h"))[0]
    assert " ".join(copyright_line.split()) in text_of(page(pinned, "driver", "cuInit"))
    assert copyright_line in section(read(pinned / "driver" / "index.html"), "notice")


def _works(operation, value):
    try:
        operation(value)
    except TypeError:
        return False
    return True


def test_pages_say_of_each_record_what_the_package_does(pinned):
    paths = [path for kind in ("struct", "union") for path in pinned.glob(f"driver/{kind}.*.html")]
    sized = [(path.name.split(".")[1].partition("-")[0], html) for path in paths if "<dt>Size" in (html := read(path))]
    assert len(sized) > 200
    for name, html in sized:
        record, operations = getattr(driver, name), text_of(section(html, "operations"))
        assert int(facts(html)["Size"].split()[0]) == ctypes.sizeof(record), name
        assert ("a < b Not supported" not in operations) == _works(lambda value: value < value, record()), name
        assert ("dumps(a) Not supported" not in operations) == _works(pickle.dumps, record()), name


@pytest.mark.skipif(not shutil.which("taskset"), reason="taskset is not installed")
def test_one_core_writes_the_same_site_as_two(pinned, tmp_path):
    options = [*PINNED_HEADERS, "--toolkit", pinned_toolkit(), "--emit=html", "-o", tmp_path]
    run("taskset", "--cpu-list", min(os.sched_getaffinity(0)), CUDAGEN, *options)
    assert files_in(tmp_path / "html") == files_in(pinned)
