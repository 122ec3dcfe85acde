"""Headers that cudagen has no profile for: what is bound, what is left out, and real libraries."""

import bz2
import ctypes
import re
import select
import sqlite3
import zlib
from ctypes import byref
from pathlib import Path

import pytest

from helpers import CC, bind, cudagen, import_from, needs_clang, pinned_toolkit, run, write

# A type of each C and POSIX header that has one.
STANDARD = dict(
    entry.strip().partition(" ")[::2]
    for entry in """aio struct aiocb, arpa/inet struct in_addr, assert, complex, cpio, ctype, dirent struct dirent,
    dlfcn, errno, fcntl struct flock, fenv fenv_t, float, fmtmsg, fnmatch, ftw, glob glob_t, grp struct group,
    iconv iconv_t, inttypes imaxdiv_t, iso646, langinfo nl_item, libgen, limits, locale struct lconv, math double_t,
    monetary, mqueue struct mq_attr, net/if struct if_nameindex, netdb struct addrinfo, netinet/in struct sockaddr_in6,
    netinet/tcp, nl_types nl_catd, poll struct pollfd, pthread pthread_mutex_t, pwd struct passwd, regex regex_t,
    sched struct sched_param, search ENTRY, semaphore sem_t, setjmp jmp_buf, signal sigset_t, spawn posix_spawnattr_t,
    stdalign, stdarg, stdatomic memory_order, stdbool bool, stddef max_align_t, stdint int_fast16_t, stdio fpos_t,
    stdlib lldiv_t, stdnoreturn, string locale_t, strings, sys/ipc struct ipc_perm, sys/mman off_t,
    sys/msg struct msqid_ds, sys/resource struct rusage, sys/select fd_set, sys/sem struct sembuf,
    sys/shm struct shmid_ds, sys/socket struct msghdr, sys/stat struct stat, sys/statvfs struct statvfs,
    sys/time struct timeval, sys/times struct tms, sys/types register_t, sys/uio struct iovec,
    sys/un struct sockaddr_un, sys/utsname struct utsname, sys/wait id_t, syslog, tar, termios struct termios, tgmath,
    threads mtx_t, time struct tm, uchar char32_t, ulimit, unistd useconds_t, utime struct utimbuf,
    utmpx struct utmpx, wchar mbstate_t, wctype wctype_t, wordexp wordexp_t""".split(",")  # noqa: SIM905
)


def installed(folder, header, soname, debian):
    try:
        ctypes.CDLL(soname)
    except OSError:
        pytest.skip(f"{soname} is not installed (Debian: {debian})")
    if not Path("/usr/include", header).exists():
        pytest.skip(f"{header} is not installed (Debian: {debian})")
    stem = Path(header).stem
    cudagen("--header", header, "--library", soname, "-o", folder, "--package", f"{stem}_sys", "--emit", "python")
    assert "No difference" in cudagen("verify", folder / f"{stem}_sys").stdout
    return import_from(folder, f"{stem}_sys.{stem}")


def test_sqlite_writes_a_database_that_python_reads(tmp_path):
    sql = installed(tmp_path, "sqlite3.h", "libsqlite3.so.0", "libsqlite3-dev")
    database, statement = sql.sqlite3_ptr(), sql.sqlite3_stmt_ptr()
    assert sql.sqlite3_open(bytes(tmp_path / "data.db"), byref(database)) == sql.SQLITE_OK
    assert sql.sqlite3_exec(database, b"create table t (n, s)", None, None, None) == sql.SQLITE_OK
    assert sql.sqlite3_prepare_v2(database, b"insert into t values (?, ?)", -1, byref(statement), None) == 0
    sql.sqlite3_bind_int64(statement, 1, 2**40 + 7)
    sql.sqlite3_bind_text(statement, 2, b"words", -1, sql.SQLITE_TRANSIENT)
    assert sql.sqlite3_step(statement) == sql.SQLITE_DONE
    sql.sqlite3_finalize(statement)
    assert sql.sqlite3_exec(database, b"nonsense", None, None, None) == sql.SQLITE_ERROR
    assert b"syntax error" in sql.sqlite3_errmsg(database)
    assert sql.sqlite3_close(database) == sql.SQLITE_OK
    connection = sqlite3.connect(tmp_path / "data.db")
    assert connection.execute("select * from t").fetchall() == [(2**40 + 7, "words")]
    connection.close()


def test_zlib_deflates_through_its_stream_record(tmp_path):
    z, data, packed = installed(tmp_path, "zlib.h", "libz.so.1", "zlib1g-dev"), bytearray(b"ab" * 999), bytearray(99)
    stream = z.z_stream(next_in=data, avail_in=len(data), next_out=packed, avail_out=len(packed))
    # The library refuses a record of the wrong size.
    assert z.deflateInit_(byref(stream), z.Z_BEST_COMPRESSION, z.ZLIB_VERSION, ctypes.sizeof(stream)) == z.Z_OK
    assert z.deflate(byref(stream), z.Z_FINISH) == z.Z_STREAM_END
    assert zlib.decompress(packed[: stream.total_out]) == data
    assert z.deflateEnd(byref(stream)) == z.Z_OK


def test_bzip2_unpacks_what_python_packed(tmp_path):
    bz, packed = installed(tmp_path, "bzlib.h", "libbz2.so.1.0", "libbz2-dev"), bz2.compress(b"abc" * 50)
    data, size = ctypes.create_string_buffer(500), ctypes.c_uint(500)
    assert bz.BZ2_bzBuffToBuffDecompress(data, byref(size), packed, len(packed), 0, 0) == bz.BZ_OK
    assert data[: size.value] == b"abc" * 50


@pytest.mark.parametrize("compiler", [CC[0], pytest.param("clang", marks=needs_clang)])
def test_every_standard_header_can_be_included_and_its_types_used(compiler, tmp_path):
    text = "".join(f"#include <{name}.h>\n" for name in STANDARD)
    text += "".join(
        f"struct use{at} {{ char c; {type_} v; }};\n" for at, type_ in enumerate(STANDARD.values()) if type_
    )
    header = write(tmp_path / "user.h", f"{text}int report(FILE *to, const char *format, va_list values);\n")
    if run(compiler, "-w", "-fsyntax-only", header, status=None).returncode:
        pytest.skip("this C library lacks some POSIX headers")
    said = cudagen("--header", header, "-o", tmp_path, "--emit", "python,stubs", env={"CC": compiler}).stdout
    assert "user (user.h): 1 function, " in said and " constant" not in said
    assert "No difference" in cudagen("verify", tmp_path / "cuda_sys", "--header", header, env={"CC": compiler}).stdout


def test_records_whose_fields_the_c_library_hides_behind_macros(tmp_path):
    header = "#include <signal.h>\nstruct both { struct sigaction action; siginfo_t info; };\nsize_t size(void);"
    module = bind(tmp_path, header, source="size_t size(void) { return sizeof(struct both); }")
    assert ctypes.sizeof(module.both) == module.size()


def test_a_standard_header_itself_has_what_it_keeps_in_other_files(tmp_path):
    cudagen("--header", "poll.h", "-o", tmp_path, "--package", "poll_sys", "--emit", "python")
    assert import_from(tmp_path, "poll_sys.poll").POLLOUT == select.POLLOUT


def test_only_what_is_needed_comes_from_cuda(tmp_path):
    header = write(tmp_path / "mine.h", "#include <cuda.h>\nCUresult fill(CUstream stream, CUDA_MEMCPY2D *copy);\n")
    source = "CUresult fill(CUstream stream, CUDA_MEMCPY2D *copy) { copy->Height = 7; return CUDA_ERROR_NOT_READY; }"
    flags = ("-shared", "-fPIC", "-I", pinned_toolkit() / "cu13/include", "-include", header)
    run(*CC, *flags, "-o", tmp_path / "libmine.so", "-x", "c", "-", input=source)
    module = bind(tmp_path, header, "--library", tmp_path / "libmine.so")
    copy = module.CUDA_MEMCPY2D()
    assert (module.fill(None, byref(copy)), copy.Height) == (module.CUDA_ERROR_NOT_READY, 7)
    assert not {"cuInit", "CUDA_MEMCPY3D", "CUDA_VERSION"} & set(dir(module))


def test_a_file_that_is_named_like_one_of_cudas_is_still_the_users(tmp_path):
    write(tmp_path / "device_types.h", "int count_devices(void);\n")
    assert "count_devices" in dir(bind(tmp_path, '#include "device_types.h"\nint other(void);\n'))


LEFT_OUT = """\
int seen(int);
static inline int twice(int x) { return 2 * x; }
#define SQUARE(x) ((x) * (x))
#define CALL seen(1)
static int counter;
#define OLD(why)
#define renamed seen
#ifdef __cplusplus
extern "C" {
int renamed(int);
/* int commented(void); */
OLD("no(") int hidden(const half *values, int (*each)(int), int count = size(1)) noexcept(true);
#if 1
inline int hidden_inline() { return seen(call(2)); }
#endif
}
struct Wrapper { int method(); };
typedef int (*pointer)(int);
namespace api { template <class T> T hidden_template(T value); }
#endif
"""


def test_what_has_no_binding_is_counted_and_listed(tmp_path):
    options = ("--header", write(tmp_path / "api.h", LEFT_OUT), "-o", tmp_path / "out", "--emit", "stubs")
    said = cudagen(*options).stdout
    assert "1 inline function, 1 static variable, 3 macros, 3 C++-only functions" in said and "twice" not in said
    assert set(re.findall(r"api.h:(\d+): (.*?):", cudagen(*options, "--list-left-out").stdout)) == {
        ("2", "inline function twice"),
        ("3", "macro SQUARE"),
        ("4", "macro CALL"),
        ("5", "static variable counter"),
        ("6", "macro OLD"),
        ("12", "C++-only function hidden"),
        ("14", "C++-only function hidden_inline"),
        ("19", "C++-only function hidden_template"),
    }


def test_tags_that_only_macros_mention(tmp_path):
    module = bind(tmp_path, "#define NONE ((struct node *)0)\n#define WIDTH sizeof(enum absent)\n")
    assert not module.NONE and not {"WIDTH", "absent"} & set(dir(module))


def test_a_macro_that_c_would_reject_has_no_value(tmp_path):
    module = bind(tmp_path, "#define GOOD sizeof(char[1])\n#define ASSERT sizeof(char[-1])\n#define MOST LONG_MAX\n")
    assert module.GOOD == 1 and not {"ASSERT", "MOST"} & set(dir(module))


def test_recurring_parameters_beside_a_typedef_of_their_name(tmp_path):
    header = """
    int before(unsigned wide, short other);
    typedef long long wide;
    int after(unsigned wide, short other);
    int again(const wide, wide *other, wide);
    """
    bound = bind(tmp_path, header)
    assert bound.before.argtypes == (ctypes.c_uint, ctypes.c_short)
    assert bound.after.argtypes == (ctypes.c_uint, ctypes.c_short)
    assert bound.again.argtypes == (ctypes.c_longlong, ctypes.POINTER(ctypes.c_longlong), ctypes.c_longlong)
