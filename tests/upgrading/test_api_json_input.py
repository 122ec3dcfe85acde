"""A damaged api.json is an error that names the file."""

import json

import pytest
from upgrading_helpers import generate, package_in

from cudagen.diagnostics import InputError
from cudagen.ir import api_json
from helpers import cudagen, write


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    generate(folder := tmp_path_factory.mktemp("good"))
    return package_in(folder) / "api.json"


def test_reading_loses_nothing(good):
    assert api_json.dump(api_json.load(good)) == good.read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "api.json:1: this api.json is damaged"),
        ('{\n"format": 1,\n<<<<<<< HEAD\n', "api.json:3: this api.json is damaged"),
        ("[]", "no format number"),
        ('{"format": "1"}', "no format number"),
        ('{"format": 1}', "the key 'modules' is missing"),
        ('{"format": 99}', "Upgrade cudagen"),
        pytest.param("[" * 100_000, "damaged", id="deep"),
    ],
)
def test_a_damaged_file(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        api_json.load(write(tmp_path / "api.json", text))


@pytest.mark.parametrize(
    "item",
    [
        {"is": "gadget"},
        {"is": "function", "signature": "int"},
        {"is": "typedef", "type": ""},
        {"is": "typedef", "type": "*bad"},
        {"is": "alias", "target": "bad"},
        {"is": "enum", "spelling": "enum bad", "storage": "word", "enumerators": {}},
        {"is": "record", "keyword": "struct", "spelling": "bad", "size": "4"},
        {"is": "record", "keyword": "struct", "spelling": "", "fields": {"a": {"type": "bad", "offset": 0}}},
        None,
    ],
)
def test_a_damaged_item(good, tmp_path, item):
    plain = json.loads(good.read_text())
    plain["modules"]["gear"]["items"]["bad"] = item
    with pytest.raises(InputError, match="is damaged"):
        api_json.load(write(tmp_path / "api.json", json.dumps(plain)))


def test_the_folder_above_a_package_gets_a_hint(good):
    assert f"Did you mean {good.parent}?" in cudagen("diff", good.parent.parent, good, status=1).stderr
    assert "no such folder" in cudagen("diff", good, good.parent / "absent", status=1).stderr


def test_the_old_side_can_come_through_a_pipe(good):
    assert cudagen("diff", "/dev/stdin", good.parent, input=good.read_text()).stdout == "No change\n"


def test_a_regeneration_mends_a_damaged_file(good, tmp_path):
    generate(tmp_path)
    damaged = write(package_in(tmp_path) / "api.json", "{")
    assert "Not compared with the earlier package" in generate(tmp_path).stdout
    assert damaged.read_bytes() == good.read_bytes()
