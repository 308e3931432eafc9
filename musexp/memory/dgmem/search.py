"""Finding entries, at test time and for attribution alike. Each kind is keyed under a view of its own name."""

from collections import Counter
from collections.abc import Iterable

from pydantic import NonNegativeInt, PositiveInt

from musexp.core.advice import Advice, Vector
from musexp.core.problem import Query
from musexp.core.settings import Settings
from musexp.memory.bank import Bank
from musexp.memory.index import Hit
from musexp.memory.lab import Lab
from musexp.memory.thresholds import Threshold, resolve

CATEGORY, RULE, EXEMPLAR = "category", "rule", "exemplar"


class RuleSearch(Settings):
    category_threshold: Threshold = 0.40
    categories: NonNegativeInt = 2
    """The most that are active for one problem."""
    rule_threshold: Threshold = 0.35
    rules_per_category: PositiveInt = 2

    async def candidates(self, concepts: Vector, bank: Bank, lab: Lab) -> list[Hit]:
        """The rules of the active categories whose cues are near enough, the nearest first."""
        gate = resolve(self.category_threshold, CATEGORY, bank, lab)
        floor = resolve(self.rule_threshold, RULE, bank, lab)
        hits = await bank.search(CATEGORY, concepts, self.categories, floor=gate)
        active = {category.data["name"] for category, _ in hits}
        held = sum(category.data["rules"] for category, _ in hits)
        return await bank.search(RULE, concepts, held, floor=floor, keep=lambda rule: rule.data["category"] in active)

    def best(self, scored: Iterable[tuple[Hit, float]]) -> list[Advice]:
        """The highest-scoring rules of each category. Equal scores stay in the order given."""
        taken: Counter[str] = Counter()
        advice = []
        for (rule, _), score in sorted(scored, key=lambda each: -each[1]):
            taken[rule.data["category"]] += 1
            if taken[rule.data["category"]] <= self.rules_per_category:
                advice.append(rule.as_advice(score, RULE))
        return advice

    async def nearest(self, concepts: Vector, bank: Bank, lab: Lab) -> list[Advice]:
        """Ranked by similarity alone."""
        return self.best((hit, hit.similarity) for hit in await self.candidates(concepts, bank, lab))


async def exemplar_key(query: Query, lab: Lab) -> Vector:
    return await lab.embed({"question": query.text}, query.pictures)
