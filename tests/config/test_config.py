import pytest

from hookcheck.config import find_config
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Severity
from hookcheck.model.settings import Allowance, Case, Config, Protected
from hookcheck.plugins import Plugins
from trees import write

EVERYTHING = """
version = 1
[[case]]
path = "m"
name = "two"
values = { servers = ["a", "b"] }
reset = "reset.yaml"
order = ["a.sh"]
[[allow]]
rule = "forbidden-reboot"
stage = "apply"
reason = "drained"
[protect]
units = ["vault*"]
[severity]
not-idempotent = "warning"
"""


def test_every_table_is_read_from_a_directory_above(tmp_path):
    write(tmp_path, {"hookcheck.toml": EVERYTHING, "m/x": "", "reset.yaml": "state: absent\n"})
    assert find_config(tmp_path / "m") == Config(
        directory=tmp_path,
        file=tmp_path / "hookcheck.toml",
        cases=(Case(tmp_path / "m", "two", {"servers": ["a", "b"]}, {"state": "absent"}, ("a.sh",)),),
        allowances=(Allowance("forbidden-reboot", "drained", stage="apply"),),
        protected=Protected(units=("vault*",)),
        severities={"not-idempotent": Severity.WARNING},
    )


def test_pyproject_counts_only_with_our_table_and_after_our_file(tmp_path):
    ours = '[tool.hookcheck.protect]\nunits = ["a"]\n'
    write(tmp_path, {"pyproject.toml": ours, "sub/pyproject.toml": '[project]\ndependencies = ["hookcheck"]\n'})
    assert find_config(tmp_path / "sub").protected.units == ("a",)
    write(tmp_path, {"hookcheck.toml": ""})
    assert find_config(tmp_path).protected.units == ()


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        ("[[cases]]", "unknown key `cases`", "Did you mean `case`?"),
        ('[[case]]\npth = "."', "unknown key `pth` in case #1", "Did you mean `path`?"),
        ('[[case]]\npath = "."\nlocals = {}', "unknown key `locals` in case #1", "Did you mean `local`?"),
        ('[[case]]\npath = "."\nlocal = 3', "case #1.local: must be a table", "a remote chart"),
        ('[[case]]\npath = "."\nlocal.chart = "gone"', "a [[case]] names 'gone'", "relative to"),
        ('[[bundle]]\npath = "."\nformat = "helmsman"\nfiles = ["gone"]', "a [[bundle]] names 'gone'", "relative to"),
        ('[[bundle]]\npath = "."\nformat = "shell"', "bundle #1.format", "`day2`, `helmsman`, `kubeadm`"),
        ("[protect]\nzzz = 1", "unknown key `zzz` in protect", "units, paths"),
        ('[case]\npath = "."', "case:", "[[case]]"),
        ('[[case]]\npath = "gone"', "does not exist", "relative to"),
        ('[[case]]\npath = "."\nvalues = "gone.yaml"', "gone.yaml", "YAML or JSON file"),
        ('[[case]]\npath = "."\n[[case]]\npath = "."', "two cases named 'default'", "its own `name`"),
        ('[[allow]]\nrule = "x"\nstage = "y"', "reason", "needs `rule`, `reason`"),
        ('[[allow]]\nrule = "x"\nreason = "y"', "incomplete", "`stage` or `path`"),
        ('[severity]\nx = "off"', "severity.x", "`error`, `warning` or `note`"),
        ("version = 2", "version = 2", "Upgrade"),
        ("version = 2020-01-01", "version", "is 1"),
        ("a = ", "not valid TOML", "syntax"),
    ],
)
def test_a_mistake_gets_its_cause_and_remedy(tmp_path, text, cause, remedy):
    with pytest.raises(UsageError) as raised:
        Plugins.load().open_project(write(tmp_path, {"hookcheck.toml": text}))
    assert "hookcheck.toml" in raised.value.cause
    assert cause in raised.value.cause
    assert remedy in raised.value.remedy


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[case]]\npath = "."\nsecret_values = ["PLANTED"]', "case #1.secret_values: must be a table or a string"),
        ('[case]\npath = "."\nsecret_values.word = "PLANTED"', "case: must be an array"),
        ('case = [[{ secret_values.word = "PLANTED" }]]', "case #1: must be a table"),
        ('[[case]]\npath = "."\nsecret_values = "PLANTED"', "`secret_values` of '.'"),
        ('[[case]]\npath = "."\nsecret_values = "broken.yaml"', "`secret_values` of '.'"),
    ],
)
def test_a_mistake_does_not_quote_a_secret(tmp_path, text, cause):
    with pytest.raises(UsageError) as raised:
        find_config(write(tmp_path, {"hookcheck.toml": text, "broken.yaml": "word: *PLANTED\n"}))
    assert cause in raised.value.cause
    assert "PLANTED" not in raised.value.cause + raised.value.remedy
