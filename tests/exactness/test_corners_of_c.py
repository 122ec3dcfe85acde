import pytest

from helpers import cudagen, write


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("struct __attribute__((aligned(32))) s { int a; } __attribute__((aligned(8)));", "two alignments"),
        ("struct __attribute__((packed)) p { char a; int b; }; int s(struct p);", "libffi"),
        ("struct p { float a; int : 8; }; int s(struct p);", "unnamed bit-fields"),
        ("struct p; int s(struct p);", "size is unknown"),
    ],
)
def test_what_compilers_or_libffi_disagree_on_is_refused(tmp_path, text, reason):
    message = cudagen("--header", write(tmp_path / "lib.h", text), "-o", tmp_path, status=1).stderr
    assert "lib.h:1: cannot bind s exactly" in message and reason in message


@pytest.mark.parametrize(
    "text",
    [
        "typedef int A; typedef A B; typedef B A; struct s { A a; B b; };",
        "typedef struct A { int a; } A; typedef A B; typedef B A; struct s { A a; B b; };",
        "typedef struct { int a; } A; typedef A B; typedef B A; struct s { A a; B b; };",
        "struct X { int a; }; int X(void); typedef struct X *struct_X; struct s { struct X a; struct_X b; };",
    ],
)
def test_names_that_lead_back_to_themselves_bind_exactly(tmp_path, text):
    header = write(tmp_path / "lib.h", text)
    cudagen("--header", header, "-o", tmp_path, timeout=60)
    assert "compared" in cudagen("verify", tmp_path / "cuda_sys", "--header", header).stdout
