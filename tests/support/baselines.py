"""A scripted world for the baselines, in which a problem's case number says how many tries it fails."""

import re

from tests.support.dgmem import World, case_of


class Retries(World):
    """Case N is solved once the solver has N reflections on it."""

    @staticmethod
    def role_of(text, schema):
        return next(iter(schema["properties"])) if schema else "solver"

    def solver(self, text):
        given = len(set(re.findall(r"REFLECTION-\S+", text)))
        return f"TRY-{case_of(text)}-{given}\nAnswer: {'B' if given >= case_of(text) else 'A'}"

    def reflection(self, text):
        return {"reflection": re.search(r"TRY-\S+", text)[0].replace("TRY", "REFLECTION")}

    def lesson(self, text):
        return {"lesson": f"LESSON-{case_of(text)}"}

    def operations(self, text):
        return {"operations": [{"add": f"Mind {' and '.join(re.findall(r'TRY-([0-9-]+)', text))}."}]}


def calls_per_problem(sent, problems):
    """What was spent, in the terms of an `Estimate`."""
    attempts = len(sent.texts("solver"))
    return attempts / len(problems), (len(sent.client.requests) - attempts) / len(problems)
