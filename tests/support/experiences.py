"""DG-Mem's scripted world with MuSEAgent's hindsight added, so that either method or both can run in it."""

from tests.support.dgmem import World, topic_of


def review(guidance):
    return {"step_1": {"score": 9, "guidance": guidance}}


class Experiences(World):
    @staticmethod
    def role_of(text, schema):
        return "hindsight" if schema and "step_1" in schema["properties"] else World.role_of(text, schema)

    def hindsight(self, text):
        return review(f"Use TRICK-{topic_of(text)}.")
