"""Records whose addresses a library goes on using, as cuSPARSELt does with its handles and cuFile with requests."""

from ..draft import CParameter, Draft
from ..scopes import Step
from .outputs import Out
from .sequences import Array
from .typed import Attribute


class Assembled(Out):
    """The new record keeps the call's inputs. Formulas can read them with `part`."""

    names, arity, for_libraries = ("assembled",), (0, 0), True

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        if self.template != "out_record":
            raise self.refuse("does not point to a record")
        self.word = "out"

    def review(self) -> None:
        parts = ", ".join(f"{role.name}={role.name}" for role in self.draft.roles() if role.input)
        self.draft.steps.append(Step("assembling", handle=self.name, value=parts))


class Streams(Array):
    """The call's work goes to the first of them, or to the default stream."""

    names, arity, for_libraries = ("streams",), (1, 1), True

    def __init__(self, draft: Draft, parameter: CParameter) -> None:
        super().__init__(draft, parameter)
        draft.scope = Step(
            "on_own_stream", value=f'_described.first_stream(_kinds["{draft.spec(self.pointee())}"], {self.name})'
        )


class PartSetting(Attribute):
    """The record that the last argument names keeps an array that is given for an address."""

    names, arity, for_libraries = ("part_setting",), (4, 4), True

    def resolve(self, *arguments: str) -> None:
        self.word = "setting"
        super().resolve(*arguments[:3])
        record = self.draft.parameter(arguments[3]).name
        self.draft.steps.append(Step("assembling", handle=record, value=f"**{{str(int({self.key})): {self.name}}}"))
        self.lifetime = f"if it is an array, until it is replaced, or as long as {arguments[3]} and its plans"


class Submitted(Array):
    """Requests that go on after the call. What they point to is kept until a `release` of the second argument."""

    names, arity, for_libraries = ("submitted",), (2, 2), True

    def resolve(self, *arguments: str) -> None:
        super().resolve(arguments[0])
        if not self.is_use:
            raise self.refuse("points to no memory that a call on a stream, or one that blocks, would use")
        self.draft.steps.append(Step("submitting", handle=self.draft.parameter(arguments[1]).name, value=self.held))
        self.lifetime = f"what it points to, until {arguments[1]} is destroyed"
