"""A small library of our own, with a profile that gives it a checked layer."""

import json

from helpers import cudagen, write

HEADER = """
typedef enum gear_status { GEAR_OK, GEAR_JAMMED } gear_status;
typedef enum { GEAR_SPUR, GEAR_WORM } gear_sort;
typedef struct gear_box_st *gear_box;
typedef struct { int teeth; gear_sort sort; } gear_wheel;
typedef struct gear_train_st { gear_wheel wheels[2]; union { int ratio; float slip; }; } gear_train;
#define GEAR_LIMIT 40
#define gear_teeth gear_teeth_v2
gear_status gear_teeth(const gear_train *train, int *total);
gear_status gear_open(gear_box *box);
gear_status gear_spin(int turns);
"""
SOURCE = """
gear_status gear_teeth(const gear_train *train, int *total) {
    *total = train->wheels[0].teeth + train->wheels[1].teeth;
    return GEAR_OK;
}
gear_status gear_spin(int turns) { return turns > GEAR_LIMIT ? GEAR_JAMMED : GEAR_OK; }
"""
PROFILE = """
header = "gear.h"
library = { linux = ["libgear.so.1"] }
status = { type = "gear_status" }

[roles]
gear_teeth_v2 = 'const gear_train* train = in; int* total = out'
gear_open = 'gear_box* box = out'
"""


def generate(folder, *options, header=HEADER, profile=PROFILE, **how):
    """Runs cudagen in the folder, on gear.h. The package is folder/generated/cuda_sys unless the options move it."""
    write(folder / "gear.h", header)
    write(folder / "gear.toml", profile)
    return cudagen(
        "--header", "gear.h", "--profile", "gear.toml", "--emit", "python,stubs", *options, cwd=folder, **how
    )


def package_in(folder):
    return folder / "generated" / "cuda_sys"


def changes_between(old, new, *options):
    return json.loads(cudagen("diff", old, new, "--format", "json", *options).stdout)["changes"]


def named(changes, kind, module=None):
    return {entry["name"]: entry for entry in changes if entry["kind"] == kind and module in (None, entry["module"])}
