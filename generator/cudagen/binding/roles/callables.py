"""Callbacks, and the user data that goes with them."""

from ... import ir
from ..draft import CParameter, Mistake
from ..named_values import Absent
from .base import BaseRole
from .supplied import Filled


class Callback(BaseRole):
    names, arity, template = ("callback", "callback_once"), (0, 3), "callback"
    stream = ""  # if it is being captured, the callback runs again and again

    def resolve(self, *arguments: str) -> None:
        draft, target = self.draft, self.pointee()
        signature = ir.resolve(target, draft.items)
        if not isinstance(signature, ir.Signature):
            raise Mistake(f"{self.parameter.label} is not a function pointer")
        self.spec, self.once = draft.spec(self.type), self.word == "callback_once"
        self.takes(self.hints.callable(target), "a callable")
        labels = [argument for argument in arguments if "=" not in argument]
        if not arguments and not self.once:
            self.template = "callback_during_call"
            return
        if not 1 <= len(labels) <= (2 if self.once else 1):
            raise Mistake(f"'{self.word}' has the wrong number of arguments")
        self.user, self.held = UserData(draft, draft.parameter(labels[0]), self, "user"), self.name
        self.user.resolve()
        if self.once and draft.scope and draft.scope.position is not None:
            self.use()
        self.lifetime = "until its one call" if self.once else "until the process ends"
        self.position = self._user_position(signature, self.user.parameter, set(arguments) - set(labels))
        if len(labels) > 1:
            if not draft.profile.status.capturing:
                raise Absent("status.capturing")
            self.lifetime += ", or as long as the graph that captures it"
            self.stream, self.capturing = draft.parameter(labels[1]).name, draft.callee(draft.profile.status.capturing)

    def review(self) -> None:
        if self.once and any(role.template == "query" for role in self.draft.roles()):
            raise Mistake(f"a query calls twice, so {self.parameter.label} cannot be for one call")

    def _user_position(self, signature: ir.Signature, user: CParameter, keywords: set[str]) -> int:
        """Which of the callback's own parameters gets the user data. A guess could hand it a buffer instead."""
        draft = self.draft
        targets = {at: draft.pointee(entry.type) for at, entry in enumerate(signature.parameters)}
        untyped = {at: target for at, target in targets.items() if target and ir.is_void(target, draft.items)}
        names = {at: signature.parameters[at].name for at in untyped}
        if keywords:
            choices = [[at for at in untyped if keywords == {f"at={at + 1}"}]]
        else:
            choices = [
                list(untyped),
                [at for at, name in names.items() if "user" in name.lower()],
                [at for at, name in names.items() if name and name == user.c_name],
                [at for at, target in untyped.items() if not draft.is_const(target)],
            ]
        for choice in choices:
            if len(choice) == 1:
                return choice[0]
        if not untyped:
            raise Mistake(f"{self.parameter.label} has no void * parameter to get {user.label}")
        ways = " or ".join(f"at={at + 1}" for at in untyped)
        raise Mistake(f"say which parameter of {self.parameter.label} gets {user.label}: add the argument {ways}")


class UserData(Filled):
    def resolve(self, *arguments: str) -> None:
        target = self.draft.pointee(self.type)
        if not target:
            raise Mistake(f"{self.parameter.label} is not a pointer, so it cannot carry user data")
        self.optional = True
        self.takes(self.hints.builtin("object"), f"any object, which {self.owner.name} is given")
