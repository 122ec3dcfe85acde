"""A profile of the user's works as a built-in one does, and a mistake in it names its key."""

import pytest

from cudagen.cli.generate import generate
from cudagen.diagnostics import InputError
from cudagen.settings import Settings
from helpers import bind, compile_library, cudagen, import_from, write

HEADER = """
#define PUMP_MAJOR 3
typedef enum { PUMP_OK, PUMP_BUSY, PUMP_DRY } pump_status;
typedef struct pump_st *pump;
typedef struct config_v2 { unsigned size; int rate; void *next; float gain; char code[8]; } config;
#define CONFIG_INIT { sizeof(config), -(1 << 3), 0, .gain = 0.5f, }
#define CONFIG_NAMED { .code = "text" }
#define pump_open pump_open_v2
pump_status pump_open(pump *made, const config *settings);
pump_status pump_count(int *count);
const char *pump_describe(pump_status status);
int is_initial(const config *settings);
"""
SOURCE = """
pump_status pump_open(pump *made, const config *settings) { *made = (pump)16; return settings->rate ? 0 : PUMP_DRY; }
const char *pump_describe(pump_status status) { return "nothing flows"; }
static config first = CONFIG_INIT;
int is_initial(const config *c) { return !__builtin_memcmp(c, &first, sizeof first); }
"""
PROFILE = """
header = "pump.h"
module = "water"
library.linux = ["FOLDER/libpump.so.{PUMP_MAJOR}"]
types = { text_fields = ["config_v2.code"], initializers = { config = "CONFIG_INIT" } }
status = { type = "pump_status", describe = "pump_describe" }
roles.pump_open_v2 = 'pump* made = out; const config* settings = in'
"""
STATUS = 'status.type = "pump_status"\n'


def test_a_profile_gives_a_checked_module(tmp_path):
    header = write(tmp_path / "pump.h", HEADER)
    compile_library(tmp_path / "libpump.so.3", SOURCE, "-include", header)
    profile = write(tmp_path / "pump.toml", PROFILE.replace("FOLDER", str(tmp_path)))
    cudagen("--header", header, "--profile", profile, "-o", tmp_path, "--package", "pump_sys", "--emit", "python")
    water = import_from(tmp_path, "pump_sys.checked.water")
    assert water.is_initial(water.config()) and not water.is_initial(water.config(rate=1))
    assert water.config(code="abc").code == b"abc"
    assert water.pump_open(water.config()) == water.pump(16)
    with pytest.raises(water.Error, match="pump_open failed with PUMP_DRY.*nothing flows"):
        water.pump_open(water.config(rate=0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("title = ", "line 2"),
        ("titel = 'x'", "titel: unknown key"),
        ("files = 'one.h'", "files: expected a list"),
        ("requires = ['absent']", "requires: there is no profile for the module absent"),
        ("defines = ['1X']", "defines: '1X'"),
        ("since.file = 'pump.h'", "since: expected both"),
        ("since = { file = 'cuda.h', pattern = '(' }", "since.pattern: "),
        ("library.linx = []", "library.linx: unknown key"),
        ("library.system = 'yes'", "library.system: expected true or false"),
        ("library.cuda.12.linux = 'x'", "library.cuda.12.linux: expected a list"),
        ("library.linux = ['libpump.so.{MAJOR}']", "library.linux: cannot fill in 'MAJOR'"),
        ("library.same_as = 'absent'", "library.same_as: "),
        ("library.version_divisor = 0", "library.version_divisor: "),
        ("library.version_function = 'absent'", "library.version_function: pump.h declares no function absent"),
        ("types.streams = ['config_v2']", "types.streams: pump.h declares no opaque struct config_v2"),
        ("types.device_pointers = ['absent']", "types.device_pointers: pump.h declares no type absent"),
        ("types.text_fields = ['rate']", "types.text_fields: pump.h declares no char array field rate"),
        ("types.binary_fields = ['other.code']", "types.binary_fields: pump.h declares no char array field other"),
        ("types.argument_fields = ['absent']", "types.argument_fields: pump.h declares no field absent"),
        ("types.defaults.absent.rate = 1", "types.defaults.absent: pump.h declares no record absent"),
        ("types.defaults.config_v2.absent = 1", "types.defaults.config_v2: there is no field absent"),
        ("types.defaults.config.rate = 'x'", "types.defaults.config.rate: expected an integer"),
        ("types.initializers.config = 'ABSENT'", "types.initializers.config: pump.h declares no macro ABSENT"),
        ("types.initializers.config = 'PUMP_MAJOR'", "types.initializers.config: cannot use PUMP_MAJOR"),
        ("types.initializers.config = 'CONFIG_NAMED'", "types.initializers.config: cannot use CONFIG_NAMED"),
        ("status.describe = 'pump_describe'", "status.type: this key is missing"),
        ("status.type = 'absent'", "status.type: pump.h declares no type absent"),
        (STATUS + "status.describe = 'absent'", "status.describe: pump.h declares no function absent"),
        (STATUS + "status.sticky = ['ABSENT']", "status.sticky: pump.h declares no constant ABSENT"),
        (STATUS + "status.queries.pump_count = 'ABSENT'", "status.queries.pump_count: pump.h declares no constant"),
        (STATUS + "status.logs.absent = 'pump_describe'", "status.logs.absent: pump.h declares no function absent"),
        (STATUS + "roles.absent = 'int* count = out'", "roles.absent: pump.h declares no function absent"),
        (STATUS + "roles.pump_open = 'pump* made = out'", "That is a macro: write pump_open_v2"),
        (STATUS + "roles.pump_count = 'long* count = out'", "roles.pump_count: the types do not match the header's"),
        (STATUS + "roles.pump_count = 'int* count = output'", "roles.pump_count: 'output' is not a role"),
        (STATUS + "roles.pump_count = 'int* count = list(ABSENT)'", "roles.pump_count: there is no ABSENT"),
        (STATUS + "attributes.pump.ABSENT = 'int'", "attributes.pump.ABSENT: pump.h declares no constant ABSENT"),
        (STATUS + "options.pump.PUMP_OK = 3", "options.pump.PUMP_OK: expected a string"),
        ("extras.more.support = 'absent'", "extras.more.support: "),
    ],
)
def test_a_mistake_names_its_key(text, expected, tmp_path):
    assert expected in refusal(f'header = "pump.h"\n{text}\n', tmp_path)


@pytest.mark.parametrize("selection", [("--allow", "config"), ("--skip", "pump_status")])
def test_a_selection_may_leave_the_status_type_out(selection, tmp_path):
    header = write(tmp_path / "pump.h", HEADER)
    profile = write(tmp_path / "pump.toml", f'header = "pump.h"\n{STATUS}')
    pump = bind(tmp_path, header, f"--profile={profile}", *selection)
    assert pump.config(rate=3).rate == 3 and "pump_status" not in dir(pump)


def test_a_missing_or_misspelt_header_key(tmp_path):
    assert "header: this key is missing" in refusal('title = "Pump"', tmp_path)
    assert "header: no header is named pumps.h" in refusal('header = "pumps.h"', tmp_path)


def refusal(text, tmp_path):
    header, profile = write(tmp_path / "pump.h", HEADER), write(tmp_path / "pump.toml", text)
    settings = Settings(headers=(str(header),), profiles=(profile,), output=tmp_path / "out", emit=("python",))
    with pytest.raises(InputError) as caught:
        generate(settings, lambda line: None)
    assert str(caught.value).startswith(f"{profile}: ")
    return str(caught.value)


def test_one_profile_can_require_another_and_share_its_types(tmp_path):
    write(tmp_path / "base.h", "struct point { int x; };\nint base(struct point *);\n")
    header = write(tmp_path / "more.h", '#include "base.h"\nint more(struct point *);\n')
    write(tmp_path / "base.toml", 'header = "base.h"')
    write(tmp_path / "more.toml", 'header = "more.h"\nrequires = ["base"]')
    profiles = (f"--profile={path}" for path in tmp_path.glob("*.toml"))
    cudagen("--header", header, *profiles, "-o", tmp_path, "--package", "two_sys", "--emit", "python")
    base, more = (import_from(tmp_path, f"two_sys.{name}") for name in ("base", "more"))
    assert more.point is base.point and "base" not in dir(more)


def test_renames_bind_the_plain_symbol_that_a_header_hides(tmp_path):
    profile = write(tmp_path / "sample.toml", "header = 'sample.h'\nrenames = { '__(\\w+)_12_9' = '\\1' }")
    module = bind(
        tmp_path, "int __twice_12_9(int);", "--profile", str(profile), source="int twice(int n) { return 2 * n; }"
    )
    assert module.twice(4) == 8 and not hasattr(module, "__twice_12_9")
