"""Handles and descriptors: the stream of their work, what is noted of them, and the arrays that they keep.

These roles leave the parameter to the role that its type has, and add steps around the call.
templates/python/typed_arrays.j2 has their code.
"""

from ..draft import CParameter, Draft, Mistake
from ..formulas import formula, handle_value, split_keywords
from ..named_values import constant
from ..scopes import Step
from .base import BaseRole
from .by_type import Handle, role_by_type
from .outputs import Out
from .typed import Attribute


def keep_with(role: BaseRole, place: str) -> str:
    """`place` is a handle and a slot, as in `plan.work_area`. Gives the local that is to hold the role's uses."""
    label, _, slot = place.partition(".")
    if not slot.isidentifier():
        raise Mistake(f"'{place}' is not a parameter and a slot, with a dot between them")
    draft, local = role.draft, role.draft.local(f"{role.name}_kept")
    draft.steps.append(
        Step("keeping", handle=handle_value(draft, draft.parameter(label)), slot=f'"{slot}"', value=local)
    )
    role.lifetime = f"until it is replaced or {label} is destroyed"
    return local


def _output(role: BaseRole) -> Out:
    """Takes the role's place."""
    out = Out(role.draft, role.parameter)
    out.word = "out"
    out.resolve()
    return out


class _Described(BaseRole):
    arity, for_libraries = (0, 99), True
    keywords: tuple[str, ...] | None = ()

    def __init__(self, draft: Draft, parameter: CParameter) -> None:
        super().__init__(draft, parameter)
        positional, self.given = split_keywords(parameter.entry.arguments, self.keywords)
        if positional:
            raise Mistake(f"'{self.word}' takes only keywords")
        if self.keywords and "stream" in self.given:  # before any array asks for the scope
            draft.scope = Step("on_own_stream", value=formula(draft, self.given["stream"]))

    def resolve(self, *arguments: str) -> None:
        draft, parameter = self.draft, self.parameter
        if not (draft.pointee(self.type) or draft.is_integer(self.type)):
            raise self.refuse("is not a handle")
        plain = Handle(draft, parameter) if draft.pointee(self.type) else role_by_type(draft, parameter)
        plain.word = ""
        plain.resolve()
        if plain.input and draft.pointee(self.type) and not draft.spelling.handle(self.type):
            plain.takes(f"{self.hints.raw_input(self.type)} | int", plain.input.description)
        self.add_steps(plain)

    def add_steps(self, plain: BaseRole) -> None:
        pass

    def notes(self) -> list[Step]:
        handle, given = handle_value(self.draft, self.parameter), self.given.items()
        return [Step("noting", handle=handle, slot=name, value=formula(self.draft, text)) for name, text in given]


class Worker(_Described):
    names, keywords = ("handle",), ("stream",)


class Descriptor(_Described):
    """The arrays that it keeps are part of the work."""

    names, keywords = ("descriptor",), ("stream", "kept")

    def add_steps(self, plain: BaseRole) -> None:
        if "kept" in self.given:
            self.draft.steps.append(Step("passing_on", handle=self.name, value=keep_with(plain, self.given["kept"])))
        elif self.draft.scope:
            plain.is_use = plain.collects_uses = True
            self.draft.steps.append(Step("bringing", handle=self.name))


class Noted(_Described):
    names, keywords = ("noted",), None

    def add_steps(self, plain: BaseRole) -> None:
        self.draft.steps += self.notes()


class Created(_Described):
    names, keywords = ("created",), None

    def resolve(self, *arguments: str) -> None:
        _output(self)
        self.draft.steps[:0] = [Step("creating", handle=handle_value(self.draft, self.parameter)), *self.notes()]


class Destroyed(_Described):
    names = ("destroyed",)

    def add_steps(self, plain: BaseRole) -> None:
        self.draft.steps.append(Step("forgetting", handle=self.name, value=self.draft.local(f"{self.name}_noted")))


class Grouped(_Described):
    """A communicator, whose work may wait for the end of a group, or be in progress when the call returns."""

    names = ("grouped",)

    def add_steps(self, plain: BaseRole) -> None:
        draft = self.draft
        if not (draft.scope and draft.scope.position is not None and plain.template == "handle"):
            raise self.refuse("comes without a stream, or is no pointer")
        draft.scope, plain.template = draft.scope._replace(template="in_group", handle=self.name), "grouped"


class Polled(BaseRole):
    """The output that says whether a communicator's work is still in progress."""

    names, arity, for_libraries = ("polled",), (2, 2), True

    def resolve(self, *arguments: str) -> None:
        draft = _output(self).draft
        condition = f"{self.name}[0] != {constant(arguments[1], draft.spelling)}"
        draft.steps.append(Step("polling", handle=draft.parameter(arguments[0]).name, value=condition))


class Late(BaseRole):
    """A handle that the library may fill in after the call has returned."""

    names = ("late",)

    def resolve(self, *arguments: str) -> None:
        out = _output(self)
        if not (out.result and out.template == "out_handle" and self.parameter.entry.until):
            raise self.refuse("is not a handle with `until`")
        out.held = self.name
        out.returns(out.result.annotation, f"{out.result.description}, which is null while the call is in progress")


class KeptSetting(Attribute):
    """The descriptor keeps an array that is given for an address."""

    names, arity, for_libraries = ("kept_setting",), (4, 4), True

    def resolve(self, *arguments: str) -> None:
        draft, self.word = self.draft, "setting"
        super().resolve(*arguments[:3])
        local, handle = draft.local(f"{self.name}_kept"), draft.parameter(arguments[3]).name
        taken = f'{self.name}, "{self.name}", {self.table.variable}, {self.key}'
        draft.steps.append(Step("setting", handle=local, value=taken))
        draft.steps.append(Step("keeping", handle=handle, slot=f"int({self.key})", value=local))
        self.lifetime = f"if it is an array, until it is replaced or {arguments[3]} is destroyed"
