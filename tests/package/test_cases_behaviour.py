"""Calls into compiled C through the bindings of the sample headers."""

import ctypes
from ctypes import addressof, byref, c_int, sizeof

import pytest

from helpers import CASES, bind, compile_library, package_of


@pytest.fixture
def case(tmp_path):
    return lambda stem, source=None, *options: bind(tmp_path, CASES / f"{stem}.h", *options, source=source)


def test_records_by_value(case):
    source = """
    bvPoint bvScale(bvPoint p, double f) { for (int i = 0; i < 3; i++) p.axis[i] *= f; return p; }
    bvMixed bvEchoMixed(bvMixed v) { v.gain[1] += v.gain[0]; v.channel++; return v; }
    long long bvWhole(bvNumber n, int after) { return n.whole + after; }
    int bvPlaceId(size_t before, bvPlace p, int after) { return before + p.kind * 10 + p.part.zone * 100 + after; }
    int bvLaunch(const void *e, bvShape o, bvShape i, void **a, size_t x, void *l) { return o.z + i.y + x + (size_t)l; }
    """
    m = case("by_value_mixed", source)
    assert m.bvScale(m.bvPoint([1, 2, 3]), 0.5) == m.bvPoint([0.5, 1, 1.5])
    assert m.bvEchoMixed(m.bvMixed([1.5, 2], 7)) == m.bvMixed([1.5, 3.5], 8)
    assert m.bvWhole(m.bvNumber(whole=2**40), 2) == 2**40 + 2
    assert m.bvPlaceId(1000, m.bvPlace(kind=2, id=0x0300), 4) == 1324
    assert m.bvLaunch(None, m.bvShape(0, 0, 1), m.bvShape(0, 20, 0), None, 300, 4000) == 4321
    with pytest.raises(ctypes.ArgumentError):
        m.bvWhole(m.bvPlace(), 0)


def test_unions_and_bit_fields_by_value(case):
    source = """
    int move_to(void *d, unsigned long long s, spot w, unsigned f) { return w.kind + w.pair.b + f; }
    long long number_add(number n, int k) { return n.whole + k; }
    number number_from(long long whole) { return (number){.whole = whole}; }
    int flagset_count(flagset f) { return f.a + f.b; }
    """
    m = case("union_by_value", source, "--skip", "wide_on_stack")
    assert m.move_to(None, 0, m.spot(kind=1, id=0x1400), 300) == 321
    assert m.number_add(m.number_from(-(2**50)), 1) == 1 - 2**50
    assert m.flagset_count(m.flagset(a=1, b=2**30)) == 2**30 + 1
    assert not hasattr(m, "wide_on_stack")


def test_binary_arrays_cross_into_c(case):
    source = """
    int bcIssue(bcTicket *t) { for (int i = 0; i < 64; i++) t->reserved[i] = i % 3 ? i + 150 : 0; return 0; }
    int bcRedeem(void **a, bcTicket t, unsigned flags) { return (unsigned char)t.reserved[62] + flags; }
    int bcDescribe(struct bcUnit *u) { __builtin_memcpy(u->title, "ab\\0junk", 7); u->localId[7] = 9; return 0; }
    """
    m = case("binary_char_array", source)
    ticket, unit = m.bcTicket(), m.bcUnit()
    m.bcIssue(ticket), m.bcDescribe(byref(unit))
    assert ticket.reserved == bytes(at + 150 if at % 3 else 0 for at in range(64))
    assert m.bcRedeem(None, m.bcTicket(ticket.reserved), 1000) == 1212
    assert (unit.title, unit.localId) == (b"ab", bytes(7) + b"\x09")


def test_callbacks(case):
    source = """
    static cbNoticePtr kept; static void *kept_user;
    int cbSubscribe(cbNoticePtr notice, void *user) { kept = notice; kept_user = user; return notice != 0; }
    int cbWaitAll(void) { kept(kept_user, -3, "done"); return 0; }
    int cbEnqueue(const struct cbTask *task) { task->run(task->user); return 0; }
    int cbBestWidth(int *width, cbSizer sizer) { return sizer ? sizer(*width) >> 32 : -1; }
    """
    m, calls = case("callback_types", source), []
    notice = m.cbNotice(lambda *arguments: calls.append(arguments))
    assert (m.cbSubscribe(None, None), m.cbSubscribe(notice, 5)) == (0, 1)
    m.cbWaitAll()
    m.cbEnqueue(m.cbTask(run=calls.append, user=6))
    assert calls == [(5, -3, b"done"), 6] and m.cbNotice is m.cbNoticePtr
    assert m.cbBestWidth(c_int(7), m.cbSizer(lambda width: width << 32)) == 7
    assert m.cbBestWidth(c_int(7), None) == -1
    with pytest.raises(ctypes.ArgumentError, match="keep alive"):
        m.cbBestWidth(c_int(7), lambda width: 0)


def test_function_pointers_and_variadics(case):
    source = """
    #include <stdarg.h>
    static int seen; static void note(int n) { seen = n; }
    void (*swap_hook(int slot, void (*next)(int)))(int) { return note; }
    int old_style(int a) { return a + seen; }
    int default_order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
    int log_line(const char *f, ...) {
        va_list v; va_start(v, f); int n = va_arg(v, int); return n + va_arg(v, double);
    }
    """
    m = case("function_pointers", source)
    m.swap_hook(0, None)(40)
    assert m.old_style(2) == 42
    assert m.default_order(byref(c_int(9)), byref(c_int(4))) == 5
    assert m.log_line(b"", 3, ctypes.c_double(4.0)) == 7
    hooks = m.hooks(table=[abs, lambda n: n * 2])
    assert (hooks.table[0](-4), hooks.table[1](-4)) == (4, -8)


def test_enums_stay_open_and_unsigned(case):
    m = case("open_enum", "oeStatus oeEchoStatus(int raw) { return raw; }")
    assert m.oeEchoStatus(1) is m.OE_BAD_PARAMETER and m.oeEchoStatus(12345) is m.oeStatus(12345)
    m = case("enum_ranges", "limit next_limit(limit current, level *out) { *out = LEVEL_UNKNOWN; return current + 1; }")
    out = m.level.ctype()
    assert m.next_limit(m.LIMIT_FIRST, out) is m.LIMIT_SECOND and m.level(out.value) is m.LEVEL_UNKNOWN
    assert m.settings(s=m.SPAN_HUGE).s is m.SPAN_HUGE


@pytest.mark.parametrize(("options", "copy", "sync"), [((), 3, 5), (("-DPER_THREAD",), 4, 6)])
def test_a_name_reaches_the_symbol_that_c_reaches(tmp_path, options, copy, sync):
    names = ["pool_take", "pool_take_v2", "pool_copy", "pool_copy_v3", "pool_copy_v3_pt", "pool_sync", "pool_sync_pt"]
    source = "".join(f"int {name}(void) {{ return {at}; }}" for at, name in enumerate([*names, "pool_build"]))
    library = compile_library(tmp_path / "libpool.so", source)
    m = bind(tmp_path, CASES / "versioned_symbols.h", "--library", library, *options)
    assert (m.pool_take(None, 0), m.pool_copy(None, None, 0), m.pool_sync()) == (1, copy, sync)
    assert m.pool_take is m.pool_take_v2
    with pytest.raises(package_of(m).UnavailableError, match="pool_build_with_flags"):
        m.pool_build(0)


def test_an_asm_label_names_the_symbol_and_inline_functions_have_none(case):
    m = case("inline_functions", "int linker_close(void *handle) { return 2; }")
    assert m.linker_close(None) == 2 and not hasattr(m, "linker_open") and not hasattr(m, "local")


def test_handles_cycles_and_variables(case):
    source = """
    const int library_revision = 77;
    int queue_open(queue *out) { *out = (queue)0x123456789; return 0; }
    int queue_wait(queue_alias q, signal_handle s, remote_address where) { return (long)q - where + !s; }
    """
    m = case("handles_and_cycles", source)
    head, queue = m.list(), m.queue()
    head.first = m.node(children=[m.list(), m.list(first=m.node())])
    assert head.first.contents.children[1].first and not head.first.contents.next
    m.queue_open(byref(queue))
    assert m.queue_wait(queue, None, 0x123456780) == 10 and m.library_revision.value == 77


def test_bit_fields_are_signed_and_bounded(case):
    m = case("bitfields_uniform")
    offsets = m.offsets(-16, 15)
    for wrong in (-17, 16):
        with pytest.raises(OverflowError, match="dx"):
            offsets.dx = wrong
    assert (offsets.dx, offsets.dy) == (-16, 15) and m.view(all=0xA5).parts == m.nibbles(low=5, high=10)
    assert case("bitfields_mixed").truths(b=True).b is True


def test_names_that_python_cannot_use_get_an_underscore(case):
    m = case("python_names", "int pass(int a, int b) { return a - b; } int __versioned_1_0(int s, int c) { return c; }")
    names = ["async_", "from__", "from_", "lambda_", "__hidden", "_fields__", "from_param_", "self"]
    job = m.job(**{name: at for at, name in enumerate(names)})
    assert list((c_int * 8).from_buffer(job)) == list(range(8))
    values = [m.None_, m.True_, m.False_, m.name, m.value, m.mro, m._edge_, getattr(m, "__private")]
    assert values == list(m.answer) == list(range(8)) and m.answer.name_ is m.name
    assert m.pass_(byref=1, c_int=3) == 2 and getattr(m, "__versioned_1_0")(self=0, count=4) == 4
    assert issubclass(m.ctypes, c_int)


def test_colliding_tags_get_their_keyword(case):
    m = case("tag_collisions")
    assert [sizeof(cls) for cls in (m.struct_probe, m.struct_item, m.item, m.same)] == [4, 1, 8, 4]
    assert m.enum_color.color is m.color and m.item is m.other_item and callable(m.probe)


def test_nested_types_are_named_as_bindgen_names_them(case):
    m = case("anonymous_members")
    place = m.place(column=3, number=8)
    assert type(getattr(place, "__bindgen_anon_2")) is m.place__bindgen_ty_2
    assert type(place.range) is m.place__bindgen_ty_1__bindgen_ty_2
    assert type(place.corners[1]) is m.place__bindgen_ty_3 and type(place.extra) is m.place__bindgen_ty_4
    assert (place.index, place.address, type(place.extra.inner)) == (0x300, 8, m.inner_tag)


def test_alignment_reaches_members_and_realigned_typedefs(case, tmp_path):
    m = case("align_member", "int tile_is_aligned(const tile *t) { return (unsigned long)t % 128 == 0; }")
    assert all(m.tile_is_aligned(box.body) for box in [m.tile_box() for _ in range(50)])
    m = bind(tmp_path, "typedef struct { int a; } line __attribute__((aligned(64))); struct two { char c; line l; };")
    assert {addressof(line) % 64 for line in [m.line() for _ in range(50)]} == {0}
    assert (sizeof(m.line), m.two(l=m.line(5)).l.a, m.two.l.offset) == (4, 5, 64)


def test_constants_have_python_types(case):
    m = case("macro_arithmetic")
    assert (b"good day", ctypes.c_float(0.1).value, 10) == (m.GREETING, m.RATIO, m.LETTER)
    m = case("macro_casts")
    assert (m.lane(1), 0, 2**64 - 1) == (m.LANE_SHARED, m.LIST_END, m.NO_ADDRESS)


def test_a_strings_text_stays_text(tmp_path):
    m = bind(
        tmp_path, r"""#define A "\"\"\"'\\N{x}\n{{ 1 }}\xff" """ + '\n#define W L"é"\n#define N (0.0 * __builtin_inf())'
    )
    assert (m.A, m.W) == (b'"""\'\\N{x}\n{{ 1 }}\xff', "é") and m.N != m.N
