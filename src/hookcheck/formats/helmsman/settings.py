"""The keys that DSFs add to the configuration."""

from hookcheck.config.settings import Setting, Settings


def _table(name: str, description: str, item: str, *, holds_paths: bool = False) -> Setting:
    values = {"description": item, "type": "string"}
    return Setting(
        name, {"description": description, "type": "object", "additionalProperties": values}, {}, holds_paths
    )


def _list(name: str, description: str, item: str, *, holds_paths: bool = False) -> Setting:
    items = {"description": item, "type": "string"}
    return Setting(name, {"description": description, "type": "array", "items": items}, (), holds_paths)


LOCAL = _table(
    "local",
    "A table from a remote chart, a URL or a secrets file of a DSF to the path that takes its place.",
    "A path relative to the configuration.",
    holds_paths=True,
)
STAND_IN_CHARTS = _list(
    "stand_in_charts",
    "A list of a DSF's charts, or apps, for which an empty chart is installed.",
    "A chart as the DSF writes it, or the name of an app.",
)
SSM = _table("ssm", "A table from the path of an SSM parameter to its value.", "The parameter's value, as a string.")
FILES = _list(
    "files",
    "helmsman: a list of further DSFs that are merged over `path`, in order.",
    "A path, relative to this file.",
    holds_paths=True,
)
FLAGS = _list(
    "flags", "helmsman: a list of its other command-line arguments.", "One argument, such as `--subst-env-values`."
)
DIRECTORY = Setting(
    "directory",
    {"description": "helmsman: its working directory, relative to this file.", "type": "string"},
    ".",
)
VARIABLES = _table("variables", "helmsman: a table of the variables that it is started with.", "A string.")
DIRECTORIES = _table(
    "directories",
    "helmsman: a table from a variable, such as WORKDIR, to the directory of the project that it stands for.",
    "A directory, relative to this file.",
    holds_paths=True,
)

SETTINGS = Settings(
    case=(DIRECTORIES, LOCAL, STAND_IN_CHARTS, SSM), bundle=(FILES, FLAGS, DIRECTORY, VARIABLES, DIRECTORIES)
)
