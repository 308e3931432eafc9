"""The concept summariser: what a problem is about, without solving it."""

from musexp.core.problem import Query
from musexp.memory.dgmem.roles import Roles, Text
from musexp.memory.lab import Lab
from musexp.models.calls import Form


class Concepts(Form):
    subject: Text
    key_concepts: Text

    @property
    def text(self) -> str:
        return f"{self.subject}: {self.key_concepts}"


async def summarise(query: Query, roles: Roles, lab: Lab) -> Concepts:
    return await roles.ask(lab, Concepts, "concepts", *await roles.show(query, lab))
