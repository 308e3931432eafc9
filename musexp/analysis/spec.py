"""What an experiment's config says about its report."""

from pydantic import JsonValue

from musexp.core.settings import Settings


class ReportSpec(Settings):
    baseline: dict[str, JsonValue] = {}
    """A filter for the rows that the others are set against. By default they are those without memory."""
    protocol: dict[str, JsonValue] = {}
    """For each setting, the paper's value or a list of its values. The report lists where runs depart from them."""
    published: dict[str, JsonValue] = {}
    """A filter on the columns of `published.csv`, for the reported figures that belong beside these runs."""
