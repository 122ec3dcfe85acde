"""Bad input ends with exit 1 and a message that helps, and the last output stays whole."""

import os
import shutil

import pytest

from helpers import bind, cudagen, files_in, import_from, needs_clang, write

COMPILERS = [pytest.param({}, id="cc"), pytest.param({"CC": "clang"}, id="clang", marks=needs_clang)]
GOOD = "int good(void);\n"


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    cudagen("--header", write(folder / "api.h", GOOD), "-o", folder / "out", "--emit", "python,stubs")
    return folder / "out"


@pytest.fixture
def refuse(earlier, tmp_path):
    """Runs cudagen on api.h over an earlier output, and returns its message."""

    def refuse(content, *options, header="api.h", env=None):
        if content is not None:
            (tmp_path / header).write_bytes(content if isinstance(content, bytes) else content.encode())
        output = shutil.copytree(earlier, tmp_path / "out")
        arguments = ("--header", header, "-o", output, "--emit", "python,stubs", *options)
        message = cudagen(*arguments, status=1, cwd=tmp_path, env=env).stderr
        assert files_in(output) == files_in(earlier)
        return message

    return refuse


def assert_points_at(message, text, line, remedy):
    first, source, *rest = message.splitlines()
    assert f"api.h:{line}: " in first, message
    assert source.strip() == text.splitlines()[line - 1].strip()[:160], message
    assert remedy in "\n".join(rest), message


@pytest.mark.parametrize("env", COMPILERS)
@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ('#include "absent.h"', "-I DIR"),
        ("#include <crt/absent.h>", "nvidia-cuda-crt"),
        ("int broken(int a,, int b);", "Mend the header"),
        ("handle_t open_it(void);", "Include the header that declares this type"),
        ("#error choose a platform", "-D option"),
        ("namespace api { int f(); }", "C++"),
        ("class Widget { public: int size(); };", "C++"),
        ("#include <vector>", "C++"),
        ("int scale(int &value, int by = 2);", "C++"),
        ("#if 1\nint unclosed(void);", "Mend the header"),
        ("/* unclosed", "Mend the header"),
    ],
)
def test_what_the_compiler_rejects(text, remedy, env, refuse):
    text = f"{GOOD}\n{text}\n"
    assert_points_at(refuse(text, env=env), text, 3, remedy)


@pytest.mark.parametrize("env", COMPILERS)
def test_a_header_that_is_cut_off(env, refuse):
    text = f"{GOOD}struct cut {{ int a;\n"
    assert_points_at(refuse(text, env=env), text, 2, "Mend the header")


def test_a_fault_in_an_included_file_is_shown_there(refuse, tmp_path):
    write(tmp_path / "inner.h", "\nint broken(;\n")
    assert "inner.h:2: " in refuse('#include "inner.h"\n')


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        ("struct __attribute__((shuffled)) odd { int a; };", "odd", "'shuffled' could change its layout"),
        ("struct odd { int a __attribute__((shuffled)); };", "odd", "'shuffled' could change its layout"),
        ("typedef float four __attribute__((vector_size(16)));", "four", "'vector_size'"),
        ("__int128 wide(void);", "wide", "__int128"),
        ("_Complex double root(void);", "root", "_Complex"),
        ("struct shared { _Atomic int count; };", "shared", "atomic"),
        ("extern __thread int each;", "each", "thread-local"),
        ("int __attribute__((regparm(2))) odd(int);", "odd", "changes how it is called"),
        ("extern __typeof__(1) guessed;", "guessed", "syntax is not supported"),
    ],
)
def test_an_inexact_declaration_stops_the_run_until_it_is_skipped(text, name, reason, refuse, tmp_path):
    text = f"{GOOD}{text}\n"
    message = refuse(text)
    assert_points_at(message, text, 2, f"--skip {name}")
    assert reason in message.splitlines()[0]
    module = bind(tmp_path, tmp_path / "api.h", "--skip", name)
    assert "good" in dir(module) and name not in dir(module)


@pytest.mark.parametrize("pragma", ["scalar_storage_order big-endian", "pack(3)"])
def test_a_pragma_that_changes_the_abi(pragma, refuse):
    text = f"{GOOD}#pragma {pragma}\n"
    assert_points_at(refuse(text), text, 2, "#if")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "nothing to bind"),
        ("/* words */\n#include <stdio.h>\n", "nothing to bind"),
        ("static inline int one(void) { return 1; }\n", "only 1 inline function"),
        ("#ifdef __cplusplus\nint hidden();\n#endif\n", "C++"),
        (GOOD.encode("utf-16"), "Save it as UTF-8"),
        (GOOD.encode("utf-16-le"), "UTF-16"),
        (b"\x7fELF" + bytes(range(256)) + bytes(100), "binary file"),
    ],
    ids=["empty", "comments", "inline", "hidden", "utf-16", "utf-16-bare", "binary"],
)
def test_a_file_that_is_no_use(content, expected, refuse):
    message = refuse(content)
    assert "api.h:1: " in message and expected in message and len(message.splitlines()) > 1


def test_a_missing_header(refuse):
    message = refuse(None, header="absent.h")
    assert "absent.h was not found" in message and "Sought in" in message and "-I" in message


def test_a_folder(refuse, tmp_path):
    (tmp_path / "api.h").mkdir()
    assert "api.h is a folder" in refuse(None)


@pytest.mark.parametrize(
    ("env", "expected"),
    [({"CC": "no-such-cc"}, "'no-such-cc', named by CC"), ({"CC": None, "PATH": ""}, "no C compiler")],
)
def test_a_missing_compiler(env, expected, refuse):
    message = refuse(GOOD, env=env)
    assert expected in message and "Install gcc or clang" in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--package", "my-api"), "'my-api' is not a Python name"),
        (("--package", "../up"), "'../up' is not a Python name"),
        (("--package", "class"), "'class' is not a Python name"),
        (("--allow", "cu("), "'cu(' is not a regular expression"),
        (("-D", "1X"), "'1X' is not NAME"),
        (("-I", "absent"), "absent is not a folder"),
        (("--profile", "absent.toml"), "absent.toml: No such file"),
    ],
)
def test_a_bad_option(options, expected, refuse):
    assert expected in refuse(GOOD, *options)


@pytest.mark.parametrize("text", ["{ not json", "[]", '{"format": 999}'])
def test_a_bad_api_json(text, earlier, tmp_path):
    package = shutil.copytree(earlier / "cuda_sys", tmp_path / "cuda_sys")
    write(package / "api.json", text)
    assert "api.json" in cudagen("verify", package, status=1).stderr


def test_an_output_that_is_a_file(refuse, tmp_path):
    write(tmp_path / "taken", "mine")
    assert "taken" in refuse(GOOD, "-o", "taken/below")
    assert (tmp_path / "taken").read_text() == "mine"


@pytest.mark.skipif(not hasattr(os, "geteuid") or not os.geteuid(), reason="root may write anywhere")
def test_an_output_that_is_read_only(refuse, tmp_path):
    (tmp_path / "locked").mkdir(mode=0o555)
    assert "Permission denied" in refuse(GOOD, "-o", "locked")


def doubling(count, last=GOOD):
    return "#define A0 1\n" + "".join(f"#define A{at + 1} A{at}+A{at}\n" for at in range(count)) + last


def repeated(first, pattern, count):
    return first + "".join(pattern.format(at + 1, at) for at in range(count))


@pytest.mark.parametrize(
    ("text", "line", "limit"),
    [
        (repeated("", "struct s{} {{\n", 3000) + "int x;" + "} m;\n" * 3000, 65, "brackets nest more than 64"),
        (repeated("typedef int t0;\n", "typedef t{1} t{0};\n", 99), 65, "types nest"),
        (repeated("union u0 { char c; };\n", "union u{} {{ union u{} a, b; }};\n", 40), 19, "250,000 members"),
        ('#include "api.h"\n', 1, "files include each other"),
        (doubling(40), 21, "1,500,000 tokens"),
        (doubling(19), 20, "1,500,000 tokens"),
        (doubling(16, "int big[] = {" + "A16," * 12 + "};\n"), 18, "1,500,000 tokens"),
    ],
    ids=["structs", "typedefs", "members", "include-loop", "doubling", "long-macros", "long-declarations"],
)
def test_input_past_a_limit(text, line, limit, refuse):
    message = refuse(text)
    assert_points_at(message, text, line, "")
    assert limit in message and "past the limit" in message.lower() and len(message.splitlines()) == 3


def test_a_file_past_the_limit(refuse, tmp_path):
    with (tmp_path / "api.h").open("wb") as file:
        file.truncate(65 << 20)
    assert "more than 64 MB" in refuse(None)


def test_preprocessed_text_past_the_limit(refuse):
    assert "more than 16 MB" in refuse(f'#define LONG "{"x" * 100_000}"\n' + "LONG\n" * 200)


def test_a_compiler_that_does_not_end(monkeypatch, tmp_path):
    from cudagen.toolchain import limits
    from cudagen.toolchain.compiler import Compiler, PastLimit

    monkeypatch.setattr(limits, "COMPILER_SECONDS", 0)
    with pytest.raises(PastLimit, match="takes more than 0 seconds"):
        Compiler(("sh", "-c", "sleep 600"), tmp_path / "api.h").run()


def test_nesting_just_below_the_limit_is_bound(tmp_path):
    text = repeated("", "struct s{} {{\n", 60) + "int x;" + "} m;\n" * 59 + "};\n"
    assert bytes(bind(tmp_path, text).s1()) == bytes(4)


@pytest.mark.parametrize("env", COMPILERS)
def test_crlf_a_bom_latin_1_and_odd_paths_just_work(env, tmp_path):
    folder = tmp_path / "my h\u00e9aders (new)"
    write(folder / "inner part" / "size.h", "#define SIZE 3\n")
    text = '#include "size.h"\n/** caf\xe9 */\n#define TOTAL (SIZE + \\\n 4)\nstruct cup { char c[TOTAL]; };\n'
    (folder / "my api.h").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("latin-1"))
    package = f"odd_{len(env)}"
    options = ("-I", folder / "inner part", "-o", folder / "out put", "--package", package, "--docstrings")
    cudagen("--header", folder / "my api.h", *options, "--emit", "python,stubs", env=env)
    module = import_from(folder / "out put", f"{package}.my_api")
    assert (module.TOTAL, len(bytes(module.cup()))) == (7, 7)


def test_a_line_directive_that_names_no_possible_file(refuse):
    assert ":7: " in refuse(f'#line 7 "{"x" * 300}"\n__int128 wide(void);\n').splitlines()[0].rpartition("xxx")[2]
