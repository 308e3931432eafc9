"""What an agent is, and what it is given."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field, PositiveInt

from musexp.core.advice import Advice
from musexp.core.episode import Episode, State
from musexp.core.problem import Query
from musexp.core.prompts import Prompts, beside
from musexp.core.source import Algorithm
from musexp.models.calls import Model
from musexp.tools.base import Tool, Workbench


@dataclass(frozen=True)
class Rounds:
    """The retrieval that a memory offers at one state: up to `depth` rounds, each under another view."""

    views: tuple[str, ...] = ()
    depth: int = 1
    policy_chooses: bool = False
    """The policy picks each view, and when to stop, through a tool. Otherwise views are taken in order."""


class Advisor(Protocol):
    """A memory, as an agent sees it."""

    def rounds(self, state: State) -> Rounds: ...

    async def advise(self, state: State, view: str) -> Sequence[Advice]: ...


@dataclass(frozen=True)
class Brief:
    """The conditions of one try at a query."""

    model: Model
    workbench: Workbench
    advisors: Sequence[Advisor] = ()
    advice: Sequence[Advice] = ()
    """Given before the problem, beside whatever the advisors retrieve."""
    sample: int = 0
    temperature: float | None = None
    opening: int | None = None
    """Start with this one of the possible first tool calls, in place of the policy's choice."""


class Agent(Algorithm):
    name: str
    max_pixels: PositiveInt | None = None
    """The most pixels of a picture that the policy sees. Tools read the full picture."""
    prompts: Annotated[Prompts, beside(__file__)] = Field(default="standard", validate_default=True)
    advice_position: Literal["before", "after"] = "before"
    """Where advice on the first state stands, relative to the problem."""

    @property
    def toolbox(self) -> Mapping[str, Tool]:
        return {}

    def openings(self) -> list[tuple[str, dict[str, Any]]]:
        """The name and arguments of each first tool call that can be listed."""
        tools = self.toolbox.values()
        return [(tool.spec("unit").name, dict(arguments)) for tool in tools for arguments in tool.openings()]

    @abstractmethod
    async def solve(self, query: Query, brief: Brief) -> Episode: ...

    @abstractmethod
    def most_steps(self) -> int:
        """How many decisions one problem can take."""
