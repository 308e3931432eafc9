"""A scripted world for ViLoMem, whose replies carry marks that show where each text came from."""

from tests.support.dgmem import TOPICS, World, rows, topic_of


def pictured(count, topics=tuple(TOPICS)):
    return [{**row, "image": f"case{number}.png"} for number, row in enumerate(rows(count, topics))]


def diagnosis(guideline, is_the_cause=True):
    return {"summary": "SUMMARY", "is_the_cause": is_the_cause, "guideline": guideline}


class Streams(World):
    """A problem is solved only with both guidelines of its own topic."""

    @staticmethod
    def role_of(text, schema):
        if schema is None:
            return "solver"
        roles = {"subject": "concepts", "guideline": "fusion", "check": "judgement"}
        return roles.get(next(iter(schema["properties"])), "visual" if "a visual error" in text else "logical")

    def solver(self, text):
        advised = all(f"{mark}-{topic_of(text)}" in text for mark in ("THINK", "LOOK"))
        return f"ROLLOUT\nAnswer: {'B' if advised else 'A'}"

    def logical(self, text):
        return diagnosis(f"THINK-{topic_of(text)} {TOPICS[topic_of(text)]}")

    def visual(self, text):
        return diagnosis(f"LOOK-{topic_of(text)} {TOPICS[topic_of(text)]}")

    def fusion(self, text):
        return {"guideline": "FUSED"}
