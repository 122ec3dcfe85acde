"""Roles in a user's profile, against compiled C."""

import ctypes
import gc
import inspect
import weakref

import pytest
from random_roles import C_PRELUDE, NOTHING, PRELUDE, random_functions

from helpers import bind, cudagen, import_from, package_of, write

FUNCTIONS = random_functions(300)


def checked(folder, header, source, profile):
    path = write(folder / "sample.toml", f'header = "sample.h"\nstatus.type = "status"\n{profile}')
    raw = bind(folder, PRELUDE + header, f"--profile={path}", source=C_PRELUDE + source)
    return import_from(folder, f"{raw.__package__}.checked.sample")


def test_random_prototypes_names_and_roles(tmp_path):
    parts = ([f"{made.prototype()};", made.definition, made.roles] for made in FUNCTIONS)
    t = checked(tmp_path, *("\n".join(part) for part in zip(*parts, strict=True)))
    assert len(FUNCTIONS) > 280
    for made in FUNCTIONS:
        function = getattr(t, made.name)
        given = [entry.given(t) for entry in made.parameters if entry.given is not NOTHING]
        results = [entry.returned(t) for entry in made.parameters if entry.returned is not NOTHING]
        results = [-77, *results] if made.result == "long long" else results
        expected = tuple(results) if len(results) > 1 else next(iter(results), None)
        t.failing.value = 0
        by_keyword = dict(zip(inspect.signature(function).parameters, given, strict=True))
        for found in (function(*given), function(**by_keyword)):
            assert (found, type(found), t.seen.value) == (expected, type(expected), made.seen), made.roles
        assert all(effect() for effect in made.effects), made.roles
        if made.result == "status":
            t.failing.value = 1
            with pytest.raises(t.Error, match=f"{made.name} failed with BAD"):
                function(*given)


KEEPING = """status set(context c, const {0} *values, int n); status get(long long *first); status end(context c);
    status make(int *plan, void *space); status unmake(int plan); status other(context c);"""
KEEPING_SOURCE = """static const {0} *kept;
    status set(context c, const {0} *values, int n) {{ kept = values; return OK; }}
    status get(long long *first) {{ *first = *(const int *)kept; return OK; }}
    status end(context c) {{ return OK; }} status other(context c) {{ return OK; }}
    status make(int *plan, void *space) {{ *plan = 3; return OK; }} status unmake(int plan) {{ return OK; }}"""
KEEPING_ROLES = """[roles]
set = 'context c; const {0}* values = array(n) {1}(c); int n'
get = 'long long* first = out'
end = 'context c = release'
make = 'int* plan = out; void* space = write {1}(plan)'
unmake = 'int plan = release'
"""


def keeping(folder, element="int", word="until"):
    return checked(folder, *(text.format(element, word) for text in (KEEPING, KEEPING_SOURCE, KEEPING_ROLES)))


@pytest.mark.parametrize(("element", "item"), [("int", 111), ("info_t", (111, 0.5))])
def test_an_array_that_c_keeps_is_the_one_that_is_held(tmp_path, element, item):
    t = keeping(tmp_path, element)
    t.set(1, [item] * 4)
    others = [bytes([9]) * size for size in (16, 64) for _ in range(1000)]
    assert t.get() == 111 and others


def test_an_integer_handle_releases_only_its_own(tmp_path):
    t, space = keeping(tmp_path), bytearray(8)
    plan = t.make(space)
    t.end(plan)  # a handle of another type with the same number
    with pytest.raises(BufferError):
        space.clear()
    t.unmake(plan)
    space.clear()


def test_until_next_replaces_what_it_held(tmp_path):
    t, first, second = keeping(tmp_path, word="until_next"), bytearray(8), bytearray(8)
    t.make(first), t.make(second)
    first.clear()
    with pytest.raises(BufferError):
        second.clear()


def test_a_record_that_c_keeps_outlives_the_call_with_its_targets(tmp_path):
    header = "struct hook { visit run; }; status begin(context c, struct hook *h); status end(context c);"
    source = """static struct hook *kept; static visit run;
        status begin(context c, struct hook *h) { kept = h, run = h->run; return OK; }
        status end(context c) { seen = run(1, 0); return OK; }"""
    t = checked(
        tmp_path, header, source, "roles.begin = 'context c; hook* h = in until(c)'\nroles.end = 'context c = release'"
    )
    record = t.hook(callback := lambda value, user: value + 1)
    watched = weakref.ref(callback)
    t.begin(1, record)
    record.run = callback = None
    gc.collect()
    t.end(1)
    gc.collect()
    assert t.seen.value == 2 and watched() is None


def test_a_failed_create_leaves_nothing_behind_and_owned_destroys(tmp_path):
    header = """status make(context *made, int n); status log_of(context c, char *text, int size);
        status end(context *c);"""
    source = """status make(context *made, int n) { *made = (context)8; return failing; }
        status log_of(context c, char *text, int size) { strcpy(text, seen ? "gone" : "bad option"); return OK; }
        status end(context *c) { seen += (long long)*c; *c = 0; return OK; }"""
    profile = """status.leaves_behind = ["make"]\nstatus.logs.make = "log_of"\nowned.make = "end"\n[roles]
        make = 'context* made = out; int n'\nend = 'context* c = in'
        log_of = 'context c; char* text = text(size, 20); int size'"""
    t = checked(tmp_path, header, source, profile)
    t.failing.value = 1
    with pytest.raises(t.Error, match="bad option"):
        t.make(1)
    assert t.seen.value == 8
    t.failing.value = 0
    with pytest.raises(KeyError), package_of(t).owned(t.make, n=1) as made:
        table = {made: "kept"}
        raise KeyError
    assert t.seen.value == 16 and not made and table.pop(made) == "kept"
    with pytest.raises(TypeError, match="counterpart"):
        package_of(t).owned(t.log_of, 1)


def test_a_users_own_rules_for_fields(tmp_path):
    header = "struct job { int sort, count; float *values; void *out; }; status run(const struct job *given);"
    profile = """roles.run = 'const job* given = in'
        fields.job = { values = 'array(count)', out = 'write(4 * count) if sort == GREEN' }"""
    t = checked(tmp_path, header, "status run(const struct job *given) { return OK; }", profile)
    t.run(t.job(0, 2, [1, 2], bytearray(1)))
    with pytest.raises(ValueError, match="given.values: the count is 3, but there are only 2"):
        t.run(t.job(0, 3, [1, 2]))
    with pytest.raises(ValueError, match="given.out: the buffer has 7 bytes, but the call needs 8"):
        t.run(t.job(5, 2, (ctypes.c_float * 2)(), bytearray(7)))


def test_the_position_of_the_user_data_can_be_given(tmp_path):
    header = "typedef void (*on_data)(void *, void *); status subscribe(on_data f, void *mine);"
    source = "status subscribe(on_data f, void *mine) { f((void *)8, mine); return OK; }"
    t, seen = checked(tmp_path, header, source, "roles.subscribe = 'on_data f = callback(mine, at=2); void* mine'"), []
    t.subscribe(lambda *given: seen.append(given), "me")
    assert seen == [(8, "me")]


CANNOT_WORK = """typedef void (*on_data)(void *, void *); struct job { int count; void *data; };
    status subscribe(on_data f, void *mine); status run(const struct job *given); status make(context *made);
    status fill(const int *values, int n); typedef int pair[2]; typedef const context fixed;
    status look(const context *at); status peek(fixed *at); status swap(const pair *both);"""
RUN = "roles.run = 'const job* given = in'\n"


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("roles.subscribe = 'on_data f = callback(mine); void* mine'", "add the argument at=1 or at=2"),
        ("roles.fill = 'const int* values = list(n); int n'", "points to const"),
        ("roles.look = 'const context* at = out'", "points to const"),
        ("roles.peek = 'fixed* at = out'", "points to const"),
        ("roles.swap = 'const pair* both = out'", "points to const"),
        ("roles.fill = 'const int* values = read(n, n); int n'", "wrong number of arguments"),
        ("roles.fill = 'const int* values = read inside(n); int n'", "n is not a record"),
        ("roles.make = 'context* made = out'\nowned.make = 'absent'", "owned.make: there is no absent"),
        ("roles.make = 'context* made = out'\nowned.make = 'fill'", "owned.make: fill takes 2 arguments"),
        ("owned.absent = 'fill'", "owned.absent: sample.h declares no such name"),
        ("owned.'(' = 'fill'", "no regular expression"),
        ("work.waits = ['absent*']", "work.waits: sample.h declares no function absent*"),
        (RUN + "fields.job.data = 'read(absent)'", "fields.job.data: there is no absent"),
        (RUN + "fields.job.count = 'read(4)'", "count is not a pointer"),
        (RUN + "fields.job.data = 'read(open(count))'", "open is not one of"),
        (RUN + "fields.job.data = 'read(count) if'", "cannot read"),
    ],
)
def test_a_role_that_cannot_work_is_an_error(tmp_path, profile, words):
    header = write(tmp_path / "sample.h", PRELUDE + CANNOT_WORK)
    path = write(tmp_path / "sample.toml", f'header = "sample.h"\nstatus.type = "status"\n{profile}')
    assert words in cudagen("--header", header, "--profile", path, "-o", tmp_path, "--emit", "python", status=1).stderr


def test_names_like_the_modules_own_globals(tmp_path):
    names = ["get", "_c_get", "_c__get", "_calls", "_usual"]
    header = "typedef struct h *c_get;" + "".join(f"int {name}(c_get handle);" for name in names)
    source = "".join(f"int {name}(c_get handle) {{ return {at}; }}" for at, name in enumerate(names))
    t = checked(tmp_path, header, source, "")
    for _ in range(2):  # the first call of each links it
        results = [getattr(t, name)(None) for name in ("get", "_c_get", "_c__get", "_calls_", "_usual_")]
        assert results == [0, 1, 2, 3, 4]
