"""Each checked function, against a mock that is compiled with the real headers."""

import ctypes
import inspect
from importlib import import_module
from typing import NamedTuple

import pytest

from checked.mock import Mock, arguments, build, calls
from helpers import PINNED_HEADERS, ROOT, cudagen, import_from, pinned_toolkit

PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
RELEASES = ("11.8", "12.0", "12.4", "12.8", "12.9", "13.0")
BUILDS = ["pinned", "per_thread", *(pytest.param(release, marks=pytest.mark.releases) for release in RELEASES)]
each_module = pytest.mark.parametrize("module", ["driver", "runtime", "nvrtc"])


class Mocked(NamedTuple):
    package: object
    libraries: dict

    def parts(self, module):
        return import_module(f"{self.package.__name__}.checked.{module}"), self.libraries[module]


def mocked_package(folder, name, toolkit, flags=(), **options):
    cudagen(*PINNED_HEADERS, "--toolkit", toolkit, "-o", folder, "--package", name, "--emit", "python", *flags)
    package = import_from(folder, name)
    variables = build(package, folder, sorted(toolkit.glob("**/include")), flags=flags, **options)
    with pytest.MonkeyPatch.context() as patch:
        for variable, path in variables.items():
            patch.setenv(variable, path)
        for module in package.MODULES:
            import_module(f"{name}.{module}").__table__.library.load()
    # This mock makes its answers up, so the package must not ask it about streams and kernels for itself.
    own_calls = import_module(f"{name}._support.core")
    own_calls._Driver.__getattr__ = lambda _, symbol: own_calls._missing
    return Mocked(package, dict(zip(package.MODULES, map(Mock, variables.values()), strict=True)))


@pytest.fixture(scope="module", params=BUILDS)
def mocked(request, tmp_path_factory):
    toolkit = ROOT / ".toolkits" / request.param if request.param in RELEASES else pinned_toolkit()
    flags = [PER_THREAD] * (request.param == "per_thread")
    return mocked_package(tmp_path_factory.mktemp("mock"), f"mocked_{request.param.replace('.', '_')}", toolkit, flags)


def exactly(value):
    """Compares by type too, records by their bytes and pointers by their address."""
    if isinstance(value, ctypes._Pointer):
        return exactly(ctypes.cast(value, ctypes.c_void_p).value)
    if isinstance(value, list | tuple):
        return type(value), [exactly(item) for item in value]
    return type(value), bytes(value) if isinstance(value, ctypes.Structure | ctypes.Union) else value


@each_module
def test_arguments_arrive_and_outputs_return(mocked, module):
    checked, library = mocked.parts(module)
    for name, variants in calls(mocked.package, module).items():
        for number, call in enumerate(variants):
            function, given = getattr(checked, name), call.arguments
            library.take_log()
            returned = function(**given) if number else function(*given.values())
            assert library.take_log()[-1] == [name, *call.log]
            expected = tuple(call.results) if len(call.results) > 1 else next(iter(call.results), None)
            assert exactly(returned) == exactly(expected), name
            for look, value in call.effects:
                assert exactly(look()) == exactly(value), name


@each_module
def test_a_failing_status_raises(mocked, module):
    checked, library = mocked.parts(module)
    for name, (call, *_) in calls(mocked.package, module).items():
        if call.has_status:
            library.status.value = 1
            with pytest.raises(checked.Error) as caught:
                getattr(checked, name)(**call.arguments)
            library.status.value = 0
            first_called = [line[0] for line in library.take_log() if "IsCapturing" not in line[0]] or [name]
            assert caught.value.status == 1
            assert getattr(checked, caught.value.function) in (
                getattr(checked, name),
                getattr(checked, first_called[0]),
            )
            assert exactly(list(caught.value.outputs)) == exactly(call.reported), name


@each_module
def test_a_bad_argument_never_reaches_the_library(mocked, module):
    checked, library = mocked.parts(module)
    for name, (call, *_) in calls(mocked.package, module).items():
        for keyword, good in call.arguments.items():
            if isinstance(good, tuple) or good is True:
                continue  # user data may be anything, and anything has a truth value
            bad = [(object(), TypeError)]
            if isinstance(good, int):
                bad += [(2**64, OverflowError), (-(2**63) - 1, OverflowError), (0.5, TypeError)]
            for value, error in bad:
                with pytest.raises(error, match=keyword):
                    getattr(checked, name)(**call.arguments | {keyword: value})
                    pytest.fail(f"{name} took {keyword}={value!r}")
        assert name not in [line[0] for line in library.take_log()] or "IsCapturing" in name


@each_module
def test_no_checked_function_is_left_out(mocked, module):
    checked, _ = mocked.parts(module)
    functions = {value for name in dir(checked) if inspect.isfunction(value := getattr(checked, name))}
    functions.discard(getattr(checked, "prepare_kernel", None))
    assert functions == {getattr(checked, name) for name in calls(mocked.package, module)}


def test_the_quiet_mock_takes_repeated_calls_and_logs_nothing(tmp_path):
    quiet = mocked_package(tmp_path, "mocked_quiet", pinned_toolkit(), logging=False)
    for module in quiet.package.MODULES:
        checked, library = quiet.parts(module)
        for name, given in arguments(quiet.package, module).items():
            for _ in range(2):
                getattr(checked, name)(*given)
        assert library.take_log() == []
    quiet.parts("driver")[0].prepare_kernel(1, [ctypes.c_int])(1, 1, 1)
