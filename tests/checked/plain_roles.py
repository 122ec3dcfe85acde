"""Roles that are another role with an extra rule. tests/package/test_list_variants.py tries those rules."""

# The other role, and how many of the arguments it takes.
_PLAINER = {
    "padded_list": ("list", 1),
    "skippable_list": ("list", 1),
    "limited_query": ("query", 1),
    "list_up_to": ("query", 1),
    "submitted": ("array", 1),
    "streams": ("array", 1),
    "assembled": ("out", 0),
    "part_setting": ("setting", 3),
    "query_record": ("out", 0),
    "long_record": ("in", 0),
    "shared_handle": ("read", 0),
}


def plainest(role):
    kind, kept = _PLAINER.get(role.kind, (role.kind, None))
    return role._replace(kind=kind, arguments=role.arguments[:kept])
