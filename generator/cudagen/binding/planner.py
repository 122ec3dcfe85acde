"""Makes the plan of each call from the header and the profile."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache

from .. import ir
from ..ir.targets import SCALARS
from ..profiles.role_syntax import Role, role_key, roles_of
from .annotations import Annotations
from .counterparts import Counterpart, counterpart
from .draft import Draft, Mistake, Question
from .field_rules import RecordCheck
from .memory_needs import MEMORY_WORDS
from .named_values import Absent, constant
from .plan import Failure, Hold, Key, Plan, Release, Value
from .roles import ROLES, BaseRole, Input, Result, role_by_type
from .roles.outputs import Query
from .roles.references import Raw
from .scopes import steps_of
from .spelling import Spelling
from .usual_calls import usual_call
from .value_tables import ValueTable

# The globals that the templates of a checked module define.
_RESERVED = frozenset(
    """CudaError Error _DESTROY _RESULT_TYPES _TENSOR_CLASSES _askers _bits _blocking _byref _call _calls _ctypes
    _described _element _error _fits _formula _groups _kinds _linker _made _max _more _notes _null _numbers
    _operands _raw _result _settled _size _status _stream _tensors _type _uses _usual _word""".split()  # noqa: SIM905
)


def has_checked_layer(spelling: Spelling) -> bool:
    name = spelling.profile.status.type
    calls = spelling.profile.calls
    return name in spelling.items or name in SCALARS or (not name and bool(calls.roles or calls.families))


def _is_pair_of_codes(type_: ir.Type, items: Mapping[str, ir.Item]) -> bool:
    """Every platform here returns such a record as one 64-bit integer."""
    record = ir.definition(type_, items)
    fields = record.fields or () if isinstance(record, ir.Record) and record.size == 8 else ()
    return [member.offset for member in fields if isinstance(ir.definition(member.type, items), ir.Enum)] == [0, 4]


class Planner:
    """For one module. It collects what the functions share."""

    def __init__(self, hints: Annotations) -> None:
        self.hints, self.spelling = hints, hints.spelling
        self.tables: dict[tuple[str, str], ValueTable] = {}
        self.classes: dict[str, str] = {}  # for each type whose class the functions name, its global
        self.skipped = {entry.name for entry in self.spelling.module.left_out if entry.kind == "skipped"}
        self.record_checks: dict[str, RecordCheck] = {}
        self.holding_pointers: dict[str, bool] = {}  # for each record
        self.askers: dict[tuple[str, ...], str] = {}  # for getters that are asked about a handle, their global
        self.questions: dict[str, Question] = {}  # by the code that asks
        self.formulas: dict[tuple[str | None, ...], str] = {}  # by their text and their parameters' names in Python
        self.c_prefix = "_c_"  # of the C functions' globals
        while any(name.startswith(self.c_prefix) for name in self.spelling.taken):
            self.c_prefix += "_"
        self.is_status = cache(self._is_status)
        self._globals: set[str] = set()
        self._plans: dict[str, Plan | None] = {}
        status = self.spelling.profile.status.type
        storage = ir.resolve(ir.Named(status), self.spelling.items)
        is_integer = isinstance(storage, ir.Named) and storage.name in SCALARS and not SCALARS[storage.name].floating
        is_enum = isinstance(ir.definition(storage, self.spelling.items), ir.Enum)
        is_code = is_integer or is_enum or _is_pair_of_codes(storage, self.spelling.items)
        if status and has_checked_layer(self.spelling) and not is_code:
            problem = f"{status} is neither an enum nor an integer, nor a record of two enums"
            raise self.spelling.profile.mistake("status.type", problem)

    def _is_status(self, type_: ir.Type) -> bool:
        named, items = ir.Named(self.spelling.profile.status.type), self.spelling.items
        # A status that is only a typedef of a number says nothing of other functions that return that number.
        return (
            type_ == named or bool(ir.definition(named, items)) and ir.resolve(type_, items) == ir.resolve(named, items)
        )

    def function_named(self, name: str) -> ir.Function | None:
        item = self.spelling.items.get(name)
        item = self.spelling.items.get(item.target) if isinstance(item, ir.Alias) else item
        return item if isinstance(item, ir.Function) else None

    def checked_name(self, name: str) -> str:
        """What the checked module calls a function, or a macro for one."""
        name = self.spelling.name(name)
        return f"{name}_" if name in _RESERVED else name

    def public_name(self, function: ir.Function) -> str:
        return self.checked_name(self.spelling.public_names.get(function.name, function.name))

    def free_global(self, wanted: str) -> str:
        if wanted.startswith(self.c_prefix):
            wanted = f"_{wanted}"
        while wanted in _RESERVED or wanted in self.spelling.taken or wanted in self._globals:
            wanted += "_"
        self._globals.add(wanted)
        return wanted

    def class_variable(self, spec: str) -> str:
        if spec not in self.classes:
            self.classes[spec] = self.free_global(f"_{spec}")
        return self.classes[spec]

    def asker_variable(self, *getters: ir.Function) -> str:
        """For the arguments of support/libraries/askers.py."""
        if (names := tuple(self.spelling.name(getter.name) for getter in getters)) not in self.askers:
            self.askers[names] = self.free_global(f"_ask_{names[0]}{'_and_side' if names[1:] else ''}")
        return self.askers[names]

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


def _points_to_skipped(draft: Draft, type_: ir.Type) -> bool:
    """A record that --skip has left out is opaque, so the pointer is a handle whatever its role was."""
    target = draft.pointee(type_) if draft.planner.skipped else None
    record = target and ir.definition(target, draft.items)
    return bool(record and record.name in draft.planner.skipped)


def _assign_roles(draft: Draft) -> list[BaseRole]:
    """First the roles that the profile names, which claim what they fill in. The rest go by their type."""
    named = []
    for parameter in draft.parameters:
        if _points_to_skipped(draft, parameter.type):
            parameter.entry = Role(parameter.label)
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
    for role in sorted(roles, key=lambda role: role.comes_last)[::-1]:
        if role.input:
            trailing = trailing and role.optional
            inputs.append(role.input._replace(default=True) if trailing else role.input)
    return inputs[::-1]


def _returns_status(draft: Draft) -> bool:
    return draft.planner.is_status(draft.function.signature.result) and draft.key not in draft.profile.status.as_data


def _failure(draft: Draft, roles: list[BaseRole], destroy: Counterpart | None) -> Failure:
    status, spelling = draft.profile.status, draft.spelling
    pending, log = status.queries.get(draft.key), status.logs.get(draft.key, "")
    accepted = next((name for pattern, name in status.accepted.items() if fnmatchcase(draft.key, pattern)), "")
    if log in draft.items and not roles:
        raise Mistake(f"there is no parameter to give to {log}")
    return Failure(
        tuple(constant(name, spelling) for name in status.counting if any(isinstance(role, Query) for role in roles)),
        constant(pending, spelling) if pending else None,
        constant(accepted, spelling) if accepted in spelling.enumerators else None,
        draft.callee(log) if log in draft.items else None,
        tuple(role for role in roles if role.word == "report"),
        destroy.function if destroy and draft.key in status.leaves_behind else "",
    )


def _key(role: BaseRole) -> Key:
    draft, type_, value = role.draft, role.type, role.name
    if role.word in ("in", "inout", "out", "report"):
        type_ = role.pointee()
        if not draft.spelling.handle(type_):
            value = f"{role.name}[0]"
    elif not (role.is_number or role.word in ("", "raw", *MEMORY_WORDS)):
        raise Mistake(f"{role.parameter.label} has no value to keep something for")
    if not (draft.is_integer(type_) or draft.pointee(type_)):
        if role.template not in ("in_place", "out_record"):
            raise Mistake(
                f"{role.parameter.label} is not a handle, an integer or a pointer, so nothing can be kept for it"
            )
        value = role.name  # a record goes by its address
    return Key(draft.opaque_struct(type_) or _last_typedef(draft, type_), role, value)


def _last_typedef(draft: Draft, type_: ir.Type) -> str:
    """Of an integer. Handles of that kind are often small numbers, which those of another type have too."""
    name = ""
    while (
        draft.is_integer(type_)
        and isinstance(type_, ir.Named)
        and isinstance(item := draft.items.get(type_.name), ir.Typedef)
    ):
        name, type_ = type_.name, item.type
    return "" if draft.spelling.is_device_pointer(ir.Named(name)) else draft.spelling.name(name)


def _holds(draft: Draft, roles: list[BaseRole]) -> Iterator[Hold]:
    for role in roles:
        if until := role.parameter.entry.until:
            if not role.held:
                raise Mistake(f"{role.parameter.label} is given nothing that could be kept")
            owner = draft.parameter(until).role
            assert owner
            if role.parameter.entry.keeping == "inside" and owner.template not in ("in_place", "out_record"):
                raise Mistake(f"{until} is not a record, so nothing can be kept inside it")
            yield Hold(role, _key(owner), role.parameter.entry.keeping)


def _releases(draft: Draft, roles: list[BaseRole]) -> Iterator[Release]:
    for role in roles:
        if role.parameter.entry.release:
            if not role.input:
                raise Mistake(f"{role.parameter.label} is not an input, so the call cannot release it")
            yield Release(_key(role), draft.local(f"{role.name}_held"))


def _is_c_int(draft: Draft, type_: ir.Type) -> bool:
    """A status's sign is put right when it is raised."""
    if isinstance(ir.definition(type_, draft.items), ir.Enum) and _returns_status(draft):
        return SCALARS[draft.scalar(type_)].size == SCALARS["int"].size
    return draft.scalar(type_) == "int"


def _result_type(draft: Draft, type_: ir.Type) -> str:
    if _returns_status(draft) and _is_pair_of_codes(type_, draft.items):
        return "uint64_t"
    return "" if _is_c_int(draft, type_) else draft.spec(type_)


def _plan(draft: Draft) -> Plan:
    function, hints, roles = draft.function, draft.hints, _assign_roles(draft)
    destroy = counterpart(draft, roles)
    result, failure = function.signature.result, _failure(draft, roles, destroy) if _returns_status(draft) else None
    value, results = None, [role.result for role in roles if role.result]
    if failure and failure.pending is not None:
        value = Value()
        results.insert(0, Result("done", hints.builtin("bool"), "whether the work is done"))
    elif not failure and not ir.is_void(result, draft.items):
        is_enum = isinstance(ir.definition(result, draft.items), ir.Enum)
        value = Value(draft.spec(result) if is_enum else "", hints.result(result) != hints.output(result))
        results.insert(0, Result("result", hints.result(result), "what C returns"))
    annotations = [entry.annotation for entry in results] or ["None"]
    return Plan(
        function,
        draft.planner.public_name(function),
        draft.spelling.name(function.name),
        _result_type(draft, result),
        roles,
        _inputs(roles),
        results,
        annotations[0] if len(annotations) == 1 else f"{hints.builtin('tuple')}[{', '.join(annotations)}]",
        failure,
        value,
        list(dict.fromkeys(role.capacity for role in roles if isinstance(role, Query))),
        list(_holds(draft, roles)),
        list(_releases(draft, roles)),
        list(steps_of(draft, any(role.is_use for role in roles))),
        destroy,
        usual_call(draft, roles),
        not any(isinstance(role, Raw) and not role.word for role in roles),
    )
