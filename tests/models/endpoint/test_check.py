"""`musexp check`."""

from tests.support.providers import able, error
from tests.support.server import images_of, tools_of


def check(musexp, *typed):
    return musexp.bare("check", *musexp.arguments(*typed))


def test_each_model_of_a_sweep_is_tried_once_and_nothing_is_stored(musexp, server):
    server.script = able
    judge = ["judge=endpoint", f"judge.base_url={server.url}", "judge.model=other"]
    status, output = check(musexp, "-m", "memory=none,muse", "seed=0,1", *judge)
    assert status == 0
    headings = [line for line in output.splitlines() if not line.startswith(" ")]
    assert headings == ["solver, reasoner: scripted", "judge: other", "embedder: scripted"]
    assert output.count(" ok\n") == 8
    assert [body["model"] for body in server.requests] == ["scripted"] * 4 + ["other"] * 4
    assert not (musexp.folder / "workspace").exists()


def test_a_failing_model_gets_its_remedy_and_the_rest_are_still_tried(musexp, server):
    server.script = lambda _: error(404, "The model `scripted` does not exist.")
    status, output = check(musexp, "memory=muse")
    assert status == 1
    assert "image   FAILED  scripted at" in output
    assert "Check model, and base_url" in output
    assert "embedder: scripted\n  text    ok\n  image   ok" in output


def test_an_embedder_that_no_job_uses_is_tried_only_if_it_is_named(musexp, server):
    server.script = able
    assert "embedder" not in musexp.bare("check", *server.overrides("backbone"))[1]
    assert "embedder" in musexp.bare("check", *server.overrides())[1]


def test_a_model_without_tools_passes_where_no_job_needs_them(musexp, server):
    server.script = lambda body: "Blue." if tools_of(body) else able(body)
    status, output = check(musexp, "agent=cot")
    assert status == 0
    assert "tool    doubt   No job needs this." in output
    assert check(musexp, "-m", "agent=cot,react")[0] == 1


def test_a_judge_need_not_see_pictures_but_must_answer(musexp, server):
    judge = ["judge=endpoint", f"judge.base_url={server.url}", "judge.model=blind"]
    server.script = able
    server.guard = lambda _, body: error(400, "No pictures") if body["model"] == "blind" and images_of(body) else None
    assert check(musexp, *judge)[0] == 0
    server.guard = lambda _, body: error(401) if body["model"] == "blind" else None
    assert check(musexp, *judge)[0] == 1
