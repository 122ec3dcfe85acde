"""Makes the plan of each call from the header and the profile."""

from .. import ir
from ..ir.targets import SCALARS
from ..profiles.role_syntax import Role, role_key, roles_of
from .annotations import Annotations
from .draft import Draft, Mistake
from .named_values import Absent, constant
from .plan import Failure, Hold, Key, Plan, Release
from .roles import ROLES, BaseRole, Input, Result, role_by_type
from .roles.outputs import Query
from .roles.references import Raw
from .spelling import Spelling
from .value_tables import ValueTable


def has_checked_layer(spelling: Spelling) -> bool:
    name = spelling.profile.status.type
    return name in spelling.items or name in SCALARS


class Planner:
    """For one module. It collects what the functions share."""

    def __init__(self, hints: Annotations) -> None:
        self.hints, self.spelling = hints, hints.spelling
        self.tables: dict[tuple[str, str], ValueTable] = {}
        self._plans: dict[str, Plan | None] = {}

    def plans(self) -> list[Plan]:
        return [self.plan(item) for item in self.spelling.items.values() if isinstance(item, ir.Function)]

    def plan(self, function: ir.Function) -> Plan:
        if function.name not in self._plans:
            self._plans[function.name] = None
            self._plans[function.name] = self._with_or_without_roles(function)
        if (plan := self._plans[function.name]) is None:
            raise Mistake(f"{function.name} would call itself")
        return plan

    def _with_or_without_roles(self, function: ir.Function) -> Plan:
        profile, key = self.spelling.profile, f"roles.{role_key(function.name)}"
        try:
            if entries := roles_of(function, profile):
                return _plan(Draft(function, entries, self))
        except Mistake as mistake:
            raise profile.mistake(key, str(mistake)) from None
        except Absent as missing:
            if not profile.built_in:
                raise profile.mistake(key, f"there is no {missing}") from None
        return _plan(Draft(function, [Role(entry.name) for entry in function.signature.parameters], self))


def _assign_roles(draft: Draft) -> list[BaseRole]:
    """First the roles that the profile names, which claim what they fill in. The rest go by their type."""
    named = []
    for parameter in draft.parameters:
        if word := parameter.entry.kind:
            if word not in ROLES:
                raise Mistake(f"'{word}' is not a role")
            least, most = ROLES[word].arity
            if not least <= len(parameter.entry.arguments) <= most:
                raise Mistake(f"'{word}' has the wrong number of arguments")
            named.append(ROLES[word](draft, parameter))
    for role in named:
        role.resolve(*role.parameter.entry.arguments)
    for parameter in draft.parameters:
        if not parameter.role:
            role_by_type(draft, parameter).resolve()
    for parameter in draft.read_as_numbers:
        if not (parameter.role and parameter.role.is_number):
            raise Mistake(f"{parameter.label} is not an integer that is known before the call")
    for role in named:
        role.review()
    return list(draft.roles())


def _inputs(roles: list[BaseRole]) -> list[Input]:
    """Optional ones at the end get a default."""
    inputs, trailing = [], True
    for role in reversed(roles):
        if role.input:
            trailing = trailing and role.optional
            inputs.append(role.input._replace(default=True) if trailing else role.input)
    return inputs[::-1]


def _returns_status(draft: Draft) -> bool:
    status, items, result = draft.profile.status, draft.items, draft.function.signature.result
    named = ir.Named(status.type)
    # A status that is only a typedef of a number says nothing of other functions that return that number.
    same_enum = ir.definition(named, items) and ir.resolve(result, items) == ir.resolve(named, items)
    return bool(result == named or same_enum) and draft.key not in status.as_data


def _failure(draft: Draft, roles: list[BaseRole]) -> Failure:
    status, spelling = draft.profile.status, draft.spelling
    pending, log = status.queries.get(draft.key), status.logs.get(draft.key, "")
    return Failure(
        tuple(constant(name, spelling) for name in status.counting if any(isinstance(role, Query) for role in roles)),
        constant(pending, spelling) if pending else None,
        draft.callee(log) if log in draft.items else None,
        tuple(role for role in roles if role.word == "report"),
    )


def _key(role: BaseRole) -> Key:
    by_address = role.word in ("in", "out", "report")
    return Key(role.draft.spelling.handle(role.pointee() if by_address else role.type), role)


def _plan(draft: Draft) -> Plan:
    function, hints, roles = draft.function, draft.hints, _assign_roles(draft)
    failure = _failure(draft, roles) if _returns_status(draft) else None
    value = None
    if failure and failure.pending is not None:
        value = Result("done", hints.builtin("bool"), "whether the work is done")
    elif not failure and not ir.is_void(function.signature.result, draft.items):
        value = Result("result", hints.result(function.signature.result), "what C returns")
    results = [result for result in (value, *(role.result for role in roles)) if result]
    annotations = [result.annotation for result in results] or ["None"]
    holds, releases = [], []
    for role in roles:
        if until := role.parameter.entry.until:
            owner = draft.parameter(until).role
            assert owner
            holds.append(Hold(role, _key(owner)))
        if role.parameter.entry.release:
            releases.append(Release(_key(role), draft.local(f"{role.name}_held")))
    return Plan(
        function,
        draft.spelling.public_names.get(function.name) or draft.key,
        roles,
        _inputs(roles),
        results,
        annotations[0] if len(annotations) == 1 else f"{hints.builtin('tuple')}[{', '.join(annotations)}]",
        failure,
        value,
        list(dict.fromkeys(role.capacity for role in roles if isinstance(role, Query))),
        holds,
        releases,
        not any(isinstance(role, Raw) and not role.word for role in roles),
    )
