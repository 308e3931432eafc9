import pytest

from musexp.config.composer import Composer
from musexp.config.describe import as_plain
from musexp.config.jobs import expand
from musexp.core.errors import ConfigError

COMPOSER = Composer()
DEFAULT, DEFAULT_CHOICES = as_plain(COMPOSER.config([])), COMPOSER.compose([]).hydra.runtime.choices


@pytest.mark.parametrize(
    ("group", "name"),
    [
        (group, name)
        for group in ("backbone", "embedder", "benchmark", "agent", "tools", "memory", "protocol", "logger")
        for name in COMPOSER.options(group)
        if name not in ("endpoint", "local", "custom")
    ],
)
def test_each_shipped_config_passes_its_checks(group, name):
    assert (as_plain(COMPOSER.config([f"{group}={name}"])) == DEFAULT) == (DEFAULT_CHOICES[group] == name)


def test_roles_take_another_groups_configs_by_name():
    config = COMPOSER.config(["memory=muse", "reasoner=gpt_4o", "judge=smolvlm_256m", "judge.max_tokens=9"])
    assert {role: backbone.model.rpartition("/")[2] for role, backbone in config.roles.items()} == {
        "solver": "SmolVLM-500M-Instruct",
        "reasoner": "gpt-4o",
        "judge": "SmolVLM-256M-Instruct",
    }
    assert config.judge.max_tokens == 9


@pytest.mark.parametrize("typed", [["source=[mmmu,vstar]"], ["source.first=mmmu", "source.second=vstar"]])
def test_several_sources_are_a_keyed_mapping(typed):
    assert [each.name for each in COMPOSER.config(["memory=muse", *typed]).source.values()] == ["mmmu", "vstar"]


@pytest.mark.parametrize("name", ["007", "1e3", "my runs (old)", "résultats", "a=b"])
def test_a_path_stays_as_it_was_typed(name):
    assert COMPOSER.config([f"workspace={name}"]).workspace.name == name


def test_the_split_defaults_to_the_benchmarks_paper():
    def share(*typed):
        return COMPOSER.config(typed).split.train_fraction

    assert (share("benchmark=vstar"), share("benchmark=mmmu"), share("split.train_fraction=0")) == (0.5, 0.75, 0)


def test_a_sweep_runs_an_experiments_jobs_under_each_value():
    jobs = expand(COMPOSER, ["experiment=demo", "seed=1,2"], multirun=True).jobs
    assert [(job.config.memory.name, job.config.benchmark.seed) for job in jobs] == [
        ("none", 1),
        ("muse", 1),
        ("none", 2),
        ("muse", 2),
    ]


def test_a_sweep_past_the_limit_is_refused_before_it_is_composed():
    with pytest.raises(ConfigError, match="from 1 to 10000 jobs"):
        expand(COMPOSER, ["seed=range(0,1000)", "split.seed=range(0,1000)"], multirun=True)
