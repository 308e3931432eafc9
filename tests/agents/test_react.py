import base64
import io

from PIL import Image

from tests.support.server import forced_tool, images_of, text_of, tool_call, tools_of


def turn_of(body):
    return sum(message["role"] == "assistant" for message in body["messages"])


def scripted(*replies):
    return lambda body: replies[turn_of(body)]


def decoded(url):
    return base64.b64decode(url.partition(",")[2])


def one_large_problem(musexp):
    musexp.use_problems([{"id": "p", "question": "How many?", "answer": "42", "image": "p.jpg"}])
    path = musexp.problems.parent / "p.jpg"
    Image.radial_gradient("L").resize((1200, 800)).convert("RGB").save(path)
    return path


def test_a_tools_result_goes_back_to_the_policy_and_into_the_record(musexp):
    one_large_problem(musexp)
    musexp.server.script = scripted(tool_call("calculator", expression="6 * 7"), "Answer: 42")
    done = musexp("split.train_fraction=0")
    assert set(tools_of(done.requests[0])) == {"calculator", "crop", "zoom_in"}
    assert "42" in done.requests[1]["messages"][-1]["content"]
    (prediction,) = done.run.predictions
    assert (prediction.outcome, [step.tool for step in prediction.episode.steps]) == ("correct", ["calculator", None])


def test_without_a_cap_the_endpoint_gets_the_original_bytes(musexp):
    path = one_large_problem(musexp)
    (request,) = musexp("split.train_fraction=0", "agent=cot").requests
    assert [decoded(url) for url in images_of(request)] == [path.read_bytes()]
    assert not tools_of(request)


def test_the_policy_sees_the_capped_picture_while_tools_read_the_full_one(musexp):
    one_large_problem(musexp)
    musexp.server.script = scripted(tool_call("crop", image="img_0", bbox_2d=[0, 0, 0.1, 0.1]), "Answer: 1")
    done = musexp("split.train_fraction=0", "agent.max_pixels=15000")
    sizes = [Image.open(io.BytesIO(decoded(url))).size for url in images_of(done.requests[1])]
    assert sizes == [(150, 100), (120, 80)]
    assert done.results.settings["agent.max_pixels"] == 15000


def test_an_unknown_tool_is_an_observation(musexp):
    musexp.server.script = scripted(tool_call("python", code="print(1)"), "Answer: A")
    done = musexp()
    assert done.results.accuracy == 1
    assert "The tool python is not available" in done.run.predictions[0].episode.steps[0].observation


def test_an_episode_out_of_steps_is_truncated_unless_its_answer_is_forced(musexp):
    musexp.server.script = lambda body: tool_call("calculator", expression="1") if tools_of(body) else "Answer: A"
    assert musexp("agent.max_steps=3").results.outcomes["truncated"] == 4
    assert musexp("agent.max_steps=3", "agent.force_last_answer=true").results.outcomes["correct"] == 4


def test_a_reply_cut_short_is_truncated_and_one_without_an_answer_is_unparsed(musexp):
    musexp.server.script = lambda body: {"content": "Answer: A", "finish_reason": "length"}
    assert musexp().results.outcomes["truncated"] == 4
    musexp.server.script = lambda body: "I cannot tell."
    results = musexp("seed=1").results
    assert (results.status, results.accuracy, results.outcomes["unparsed"]) == ("complete", 0, 4)


def test_the_small_agent_calls_one_tool_and_then_answers(musexp):
    one_large_problem(musexp)
    first, second = musexp("split.train_fraction=0", "agent=react_small", "tools=regions").requests
    assert forced_tool(first) == "zoom"
    assert not tools_of(second)
    assert "Zoomed in on the" in text_of(second)


def test_advice_stands_before_the_problem_unless_asked_to_follow_it(musexp):
    def advice_comes_first(*overrides):
        text = text_of(musexp("memory=examples", "agent=cot", *overrides).requests[-1])
        return text.index("Notes from earlier problems") < text.index("Reason step by step")

    assert advice_comes_first()
    assert not advice_comes_first("agent.advice_position=after")
