"""Raw calls keep C's rules, but not ctypes' accidents. Compiled C says what arrives."""

import copy
import ctypes
import inspect
import sys
from ctypes import ArgumentError, byref

import pytest

from helpers import bind, python, write

WIDTHS = {"signed char": 8, "unsigned short": 16, "int": 32, "unsigned": 32, "long long": 64, "size_t": 64, "mode": 32}
ECHOES = {type_: f"echo_{type_.replace(' ', '_')}" for type_ in WIDTHS}
HEADER = """
#include <stddef.h>
typedef enum { OK, BAD, WORST = 99 } mode;
typedef struct lane_st *lane;
#define LANE_MAIN ((lane)1)
#define NO_NUMBER ((int *)8)
typedef const char *(*namer)(int);
typedef double (*measurer)(void);
typedef mode (*judge)(void);
size_t address_of(const void *p);
mode fill(void *to, char *text, const void *from);
mode open_lane(lane *made); mode open_any(void *made); mode open_number(int **made); size_t peek(const lane *one);
long long ninth(int a, int b, int c, int d, int e, int f, int g, int h, long long i);
long long last(int count, ...); double real(int count, ...);
const char *first_name(namer n, int more); double measure(measurer m); mode ask(judge j);
""" + "".join(f"unsigned long long {name}({type_} value);\n" for type_, name in ECHOES.items())
SOURCE = """
#include <stdarg.h>
size_t address_of(const void *p) { return (size_t)p; }
mode fill(void *to, char *text, const void *from) { *(char *)to = *text = *(char *)from; return OK; }
mode open_lane(lane *made) { *made = (lane)77; return OK; }
mode open_any(void *made) { return open_lane(made); }
mode open_number(int **made) { *made = 0; return OK; }
size_t peek(const lane *one) { return (size_t)*one; }
long long ninth(int a, int b, int c, int d, int e, int f, int g, int h, long long i) { return h + i; }
long long last(int count, ...) {
    va_list v; va_start(v, count); long long n = 0; while (count--) n = va_arg(v, long long); return n; }
double real(int count, ...) { va_list v; va_start(v, count); return va_arg(v, double) + va_arg(v, int); }
const char *first_name(namer n, int more) { const char *a = n(0); while (more) n(more--); return a; }
double measure(measurer m) { return m(); }
mode ask(judge j) { return j(); }
""" + "".join(f"unsigned long long {name}({type_} value) {{ return value; }}\n" for type_, name in ECHOES.items())
PROFILE = """
header = "sample.h"
status.type = "mode"
roles.fill = "void* to = write(1); char* text = text(1); const void* from = read(1)"
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw")
    return bind(folder, HEADER, "--profile", str(write(folder / "sample.toml", PROFILE)), source=SOURCE)


class Index:
    def __init__(self, number):
        self.number = number

    def __index__(self):
        return self.number


@pytest.mark.parametrize("type_", WIDTHS)
def test_an_integer_must_fit_the_signed_or_the_unsigned_range(m, type_):
    echo, bits = getattr(m, ECHOES[type_]), WIDTHS[type_]
    for number in (0, 5, -1, -(2 ** (bits - 1)), 2 ** (bits - 1), 2**bits - 1):
        for given in (number, Index(number), echo.argtypes[0](number)):
            assert echo(given) % 2**bits == number % 2**bits
    for wrong in (2**bits, -(2 ** (bits - 1)) - 1, 2**64 + 16, Index(2**bits), 1.0, None, "1"):
        with pytest.raises(ArgumentError):
            echo(wrong)


def test_arguments_on_the_stack_keep_their_width(m):
    assert m.ninth(*[-1] * 7, h=2**32 - 2, i=2**40) == 2**40 - 2


def test_a_void_pointer_takes_no_text_and_no_number_that_is_too_large(m):
    class Wrapper:
        _as_parameter_ = "text"

    buffer = ctypes.create_string_buffer(4)
    assert m.address_of(buffer) == m.address_of(byref(buffer)) == ctypes.addressof(buffer)
    assert [m.address_of(given) for given in (None, 2**63, -1, m.lane(9))] == [0, 2**63, 2**64 - 1, 9]
    for wrong in ("text", Wrapper(), 2**64, 1.5):
        with pytest.raises(ArgumentError):
            m.address_of(wrong)


def test_c_does_not_write_into_bytes(m):
    to, text, fixed = ctypes.create_string_buffer(1), ctypes.create_string_buffer(1), bytes(bytearray(2))
    assert m.fill(to, text=text, from_=b"A") is m.OK and to.raw == text.raw == b"A"
    for arguments in ((fixed, text), (to, fixed), (ctypes.c_char_p(fixed), text), (to, ctypes.c_char_p(fixed))):
        with pytest.raises(ArgumentError, match="immutable"):
            m.fill(*arguments, b"A")
    assert fixed == bytes(2) and list(inspect.signature(m.fill).parameters) == ["to", "text", "from_"]


@pytest.mark.parametrize("refer", [byref, ctypes.pointer])
def test_c_does_not_write_into_a_constant(m, refer):
    for function, constant in ((m.open_lane, m.LANE_MAIN), (m.open_any, m.LANE_MAIN), (m.open_number, m.NO_NUMBER)):
        with pytest.raises(ArgumentError, match="constant"):
            function(refer(constant))
    with pytest.raises(ArgumentError, match="constant"):
        m.open_lane(m.LANE_MAIN)
    other = copy.copy(m.LANE_MAIN)
    m.open_lane(refer(other))
    assert (m.peek(refer(m.LANE_MAIN)), int(other), m.address_of(m.NO_NUMBER)) == (1, 77, 8)


def test_variadic_arguments_are_promoted_as_in_c(m):
    for number in (2**40 + 1, -(2**40), -1, 2**32 - 1):
        assert m.last(9, *range(8), number) == m.last(1, Index(number)) == number
    assert m.real(2, 1.5, -3) == m.real(2, ctypes.c_float(1.5), ctypes.c_byte(-3)) == -1.5
    for wrong in (2**64, "text"):
        with pytest.raises(ArgumentError, match="argument 2"):
            m.last(1, wrong)


def test_argtypes_can_still_be_replaced(m):
    function, declared = m.echo_size_t, m.echo_size_t.argtypes
    function.argtypes = [ctypes.c_void_p]
    assert function(None) == 0 and declared == (ctypes.c_size_t,)
    function.argtypes = declared


@pytest.mark.parametrize("function", [lambda *_: 1 / 0, lambda *_: object(), lambda *_: sys.exit()])
def test_a_callback_that_fails_is_reported_and_returns_no_garbage(m, monkeypatch, function):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_type))
    assert m.measure(m.measurer(function)) == 0 and m.first_name(m.namer(function), 0) is None
    assert m.ask(m.judge(function)) is m.WORST
    assert len(reports) == 3 and set(reports) <= {ZeroDivisionError, TypeError, SystemExit}


@pytest.mark.parametrize("convert", [str, str.encode])
def test_a_string_that_a_callback_returns_outlives_the_call(m, convert):
    assert m.first_name(m.namer(lambda number: convert(f"name-{number:03}" * 9)), 500) == b"name-000" * 9


def test_returned_strings_are_not_kept_for_ever(m):
    class Text(bytearray):
        alive = 0

        def __del__(self):
            Text.alive -= 1

    def make(number):
        Text.alive += 1
        return Text(b"name\0")

    m.first_name(m.namer(lambda number: make(number) if number else "same"), 5000)
    assert 0 < Text.alive <= 1024
    assert m.first_name(m.namer(lambda number: "same" if number % 9 == 0 else f"{number:04}"), 5000) == b"same"


LATE_HEADER = "typedef void (*notice)(int); struct job { notice run; };" + "".join(
    f"void from_{place}(notice n);" for place in ("thread", "destructor", "atexit")
)
LATE_SOURCE = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static notice looping, last, leaving; static pthread_t thread; static volatile int stop, ended;
static void *loop(void *unused) { while (!stop) { looping(1); usleep(50); } looping(1); ended = 1; return 0; }
static void leave(void) { leaving(3); puts("done"); }
void from_thread(notice n) { looping = n; pthread_create(&thread, 0, loop, 0); usleep(3000); }
void from_destructor(notice n) { last = n; }
void from_atexit(notice n) { leaving = n; atexit(leave); }
__attribute__((destructor)) static void end(void) {
    if (last) { last(2); puts("done"); }
    if (looping) { usleep(10000); stop = 1; pthread_join(thread, 0); if (ended) puts("done"); }
}
"""


@pytest.mark.parametrize("place", ["thread", "destructor", "atexit"])
def test_a_library_may_call_back_while_python_exits(tmp_path, place):
    module = bind(tmp_path, LATE_HEADER, source=LATE_SOURCE).__name__
    code = f"""
import atexit, time
atexit.register(lambda: job.run(7))
import {module} as m
job = m.job(run=lambda number: print("handler") if number == 7 else time.sleep(0.01))
m.from_{place}(job.run)
"""
    result = python(code, path=tmp_path, timeout=60)
    ends_early = (sys.platform, place) == ("win32", "thread")  # Windows ends threads before it unloads libraries
    assert (result.stdout.split(), result.stderr) == (["handler"] if ends_early else ["handler", "done"], "")
