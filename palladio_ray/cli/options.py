"""Arguments and options that several commands share, so that they read alike."""

from typing import Annotated

from typer import Argument, Option

Config = Annotated[str | None, Argument(metavar="CONFIG", help="Settings, as a TOML file.")]
ConfigAgain = Annotated[
    str | None, Option(metavar="FILE", help="The session's config, which supplies a custom model again.")
]
SessionUrl = Annotated[str, Argument(metavar="SESSION", help="The session's folder or fsspec URL.")]
Data = Annotated[
    list[str] | None,
    Option("--data", metavar="[NAME=]FILE", help="The samples' features: a path or URL. One for each omic."),
]
Labels = Annotated[str | None, Option("--labels", metavar="FILE", help="The samples' outcomes, by id.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="SECTION.KEY=VALUE", help="Override a setting. May be repeated."),
]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
NoReport = Annotated[bool, Option("--no-report", help="Write the tables only: no figures or HTML.")]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Local processes. Default: every core that the memory allows."),
]
RayAddress = Annotated[
    str | None, Option("--ray", metavar="local|ADDRESS", help="Run as Ray tasks, on a new or running Ray.")
]
JobsAddress = Annotated[
    str | None, Option("--address", metavar="URL", help="Ray's Jobs API, such as http://HEAD:8265.")
]
MixCode = Annotated[
    bool, Option("--mix-code", help="Continue a session that another version of the model's code began.")
]
