"""How the reasoner is asked, in whichever of its roles."""

from typing import Annotated, TypeVar

from pydantic import Field, NonNegativeFloat

from musexp.core.chat import Content, user
from musexp.core.problem import Query
from musexp.core.prompts import Prompts, beside
from musexp.core.settings import Settings
from musexp.memory.lab import Lab
from musexp.models.calls import Form

F = TypeVar("F", bound=Form)

Text = Annotated[str, Field(min_length=1)]


class Roles(Settings):
    prompts: Annotated[Prompts, beside(__file__)] = Field(default="standard", validate_default=True)
    temperature: NonNegativeFloat = 0.2
    """Above zero, so that asking again after a malformed reply can give another."""
    show_pictures: bool = True
    """False for a reasoner that reads only text."""

    async def ask(self, lab: Lab, form: type[F], prompt: str, /, *problem: Content, **values: object) -> F:
        message = user(*problem, self.prompts.render(prompt, **values))
        return await lab.reasoner.fill(form, message, temperature=self.temperature)

    async def show(self, query: Query, lab: Lab) -> list[Content]:
        return await lab.show(query) if self.show_pictures else [query.text]
