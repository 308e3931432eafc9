from dataclasses import replace

import pytest

from musexp.agents.self_consistency import SelfConsistency
from musexp.core.chat import Reply
from tests.support.dgmem import lab_in, problems
from tests.support.models import scripted_model

CUT_SHORT = Reply(text="Answer: A", finish="length")


def voting(workspace, replies):
    """A lab whose solver gives these replies, one for each vote, and its client."""
    model, client = scripted_model(workspace, lambda request: replies[request.sample % len(replies)], temperature=0)
    return replace(lab_in(workspace)[0], solver=model, agent=SelfConsistency(votes=len(replies))), client


@pytest.mark.parametrize(
    ("replies", "outcome", "extracted"),
    [
        (["Answer: A", "Answer: B", "It is clear.\nAnswer: (B)"], "correct", "B"),
        (["Answer: A", "Answer: B", "Answer: B", "Answer: A"], "wrong", "A"),
        (["No idea.", "No idea.", "Answer: B"], "correct", "B"),
        ([CUT_SHORT, CUT_SHORT, "Answer: B"], "correct", "B"),
        (["No idea.", CUT_SHORT], "unparsed", None),
    ],
    ids=["majority", "tie goes to the earliest", "unparsed abstain", "truncated abstain", "no ballot"],
)
async def test_the_commonest_answer_wins_and_the_other_tries_are_kept(workspace, replies, outcome, extracted):
    lab, _ = voting(workspace, replies)
    attempt = await lab.attempt(problems(1)[0])
    assert (attempt.verdict.outcome, attempt.verdict.extracted) == (outcome, extracted)
    assert len(attempt.episode.others) == len(replies) - 1


async def test_every_vote_of_every_rollout_is_a_sample_of_its_own_even_from_a_greedy_backbone(workspace):
    lab, client = voting(workspace, ["Answer: A"] * 3)
    for sample in range(2):
        await lab.attempt(problems(1)[0], sample=sample)
    assert len(set(client.seeds)) == 6
    assert {request.temperature for request in client.requests} == {0.7}


def test_a_run_pays_for_each_vote(musexp):
    done = musexp("agent=self_consistency", "agent.votes=3")
    assert done.results.calls.made == len(done.requests) == 3 * done.results.n
