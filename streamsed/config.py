"""Every setting and its default. `config.toml` in the repository explains each."""

import difflib
import os
import socket
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from streamsed.errors import UsageError
from streamsed.sounds import DEFAULT_ALERTS, SoundSetting
from streamsed.text import is_url, one_line, without_password


def _accelerator(value: str) -> str:
    kind, _, index = value.lower().partition(":")
    if (kind not in ("auto", "cpu", "cuda")) or (
        index and not (kind == "cuda" and index.isdigit())
    ):
        hint = _suggestion(kind, ("auto", "cpu", "cuda"))
        raise ValueError(f"must be auto, cpu, cuda or cuda:N, not {value!r}.{hint}")
    return value.lower()


def _broker_url(value: str) -> str:
    if value in ("embedded", "off"):
        return value
    try:
        url = urlsplit(value)
        valid = url.scheme in ("mqtt", "mqtts") and url.hostname and url.port != 0
        valid = valid and url.path in ("", "/") and not url.query and not url.fragment
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(
            "must be embedded, off or mqtt[s]://[user:password@]host[:port], with any / ? or # in "
            f"the password percent-encoded.{_suggestion(value, ('embedded', 'off'))}"
        )
    return value


def _name(value: str) -> str:
    if not 0 < len(value.strip()) <= 64:
        raise ValueError("must have 1 to 64 characters.")
    return one_line(value)


Name = Annotated[str, AfterValidator(_name)]
Threshold = Annotated[float, Field(gt=0, le=1)]
Days = Annotated[float, Field(ge=0, le=36_500)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class SoundConfig(Section):
    enabled: bool | None = None
    threshold: Threshold | None = None

    @property
    def setting(self) -> SoundSetting:
        return SoundSetting(self.enabled, self.threshold)


class SourceConfig(Section):
    device: int | str | None = None
    input: Annotated[str | None, Field(repr=False)] = None  # may hold a password
    only: list[str] = []
    sounds: dict[str, SoundConfig] = {}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.device is None) == (self.input is None):
            raise ValueError("needs either `device` or `input`.")
        return self


class MqttConfig(Section):
    url: Annotated[str, AfterValidator(_broker_url), Field(repr=False)] = "embedded"
    embedded_port: Annotated[int, Field(ge=1, le=65535)] = 1883
    password_file: str = ""
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    commands: bool = True
    level_interval_s: Annotated[float, Field(ge=0.3, le=3600)] = 1.0
    outbox_limit: Annotated[int, Field(ge=1, le=1_000_000)] = 20_000
    home_assistant: bool = True
    discovery_prefix: Annotated[str, Field(pattern=r"^[\w/-]+$")] = "homeassistant"


class HistoryConfig(Section):
    keep_days: Days = 90
    correctable_days: Days = 3
    max_mb: Annotated[float, Field(ge=20)] = 500


class ClipsConfig(Section):
    enabled: bool = False
    max_mb: Annotated[float, Field(gt=0)] = 200


class DashboardConfig(Section):
    bell: bool = False
    light: bool = False


class Config(Section):
    node: str = ""
    data_dir: str = ""
    model: str = ""
    accelerator: Annotated[str, AfterValidator(_accelerator)] = "auto"
    alerts: list[str] = list(DEFAULT_ALERTS)
    sounds: dict[str, SoundConfig] = {}
    sources: dict[Name, SourceConfig] = {}
    mqtt: MqttConfig = MqttConfig()
    history: HistoryConfig = HistoryConfig()
    clips: ClipsConfig = ClipsConfig()
    dashboard: DashboardConfig = DashboardConfig()

    @property
    def node_name(self) -> str:
        return one_line(self.node) or socket.gethostname().partition(".")[0]

    @property
    def data_path(self) -> Path:
        return Path(self.data_dir or platformdirs.user_data_path("streamsed", False)).expanduser()


# The setting behind each common option and its variable.
_OVERRIDES = {
    "node": ("node",),
    "data_dir": ("data_dir",),
    "accelerator": ("accelerator",),
    "mqtt": ("mqtt", "url"),
}


def load_config(path: Path | None = None, **flags: str | None) -> Config:
    """Flags beat `STREAMSED_*` variables, which beat the file."""
    path = path or _default_file()
    config = _validated(_read(path), f"{path}: ").model_dump() if path else {}
    if path:
        _anchor_paths(config, path.parent)
    for name, (*sections, key) in _OVERRIDES.items():
        if value := flags.get(name) or os.environ.get(f"STREAMSED_{name.upper()}"):
            (config.setdefault(sections[0], {}) if sections else config)[key] = value
    return _validated(config, "")


def _default_file() -> Path | None:
    if named := os.environ.get("STREAMSED_CONFIG"):
        return Path(named)
    places = (Path(), platformdirs.user_config_path("streamsed", False))
    return next((p / "config.toml" for p in places if (p / "config.toml").is_file()), None)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. It needs straight quotes and plain spaces (no "
            "non-breaking ones), and a Windows path needs single quotes: 'C:\\sounds'."
        ) from None


def _anchor_paths(config: dict[str, Any], folder: Path) -> None:
    """A relative path in the file means the same from whichever folder the command runs."""
    places = [(config, "data_dir"), (config, "model")]
    places += [(source, "input") for source in config["sources"].values()]
    places += [(config["mqtt"], key) for key in config["mqtt"] if key.endswith("_file")]
    for section, key in places:
        if section[key] and not is_url(section[key]):
            section[key] = str(folder / Path(section[key]).expanduser())


def _validated(settings: Mapping[str, Any], origin: str) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problems = error.errors()
        problem = next((x for x in problems if x["type"] == "extra_forbidden"), problems[0])
    place = [str(part) for part in problem["loc"]]
    name = ".".join(place)
    if problem["type"] == "extra_forbidden":
        keys = _keys(Config)
        near = [key for key in keys if key.split(".")[:-1] == _generic(place)[:-1]]
        hint = _suggestion(place[-1], [key.rpartition(".")[2] for key in near])
        elsewhere = [key for key in keys if key.endswith(f".{place[-1]}") or key == place[-1]]
        hint = f" Did you mean `{elsewhere[0]}`?" if elsewhere and not hint else hint
        message = f"`{name}` is not a setting.{hint}"
    elif problem["type"] == "value_error":
        message = f"`{name}` {problem['ctx']['error']}"
    elif problem["type"] in ("model_type", "dict_type"):
        message = f"`{name}` must be a section, [{name}], with its settings on the lines below."
    else:
        given = without_password(repr(problem["input"]))[:60]
        hint = _suggestion(str(problem["input"]), ("true", "false")) * ("bool" in problem["type"])
        message = f"`{name}` {problem['msg'].removeprefix('Input ')}, not {given}.{hint}"
    raise UsageError(one_line(origin + message))


def _keys(section: type[BaseModel], prefix: str = "") -> list[str]:
    """Every dotted key, with NAME where the user chooses one."""
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        *named, inner = get_args(field.annotation) or (field.annotation,)
        if isinstance(inner, type) and issubclass(inner, Section):
            keys += _keys(inner, f"{prefix}{name}.{'NAME.' * bool(named)}")
    return keys


def _generic(place: list[str]) -> list[str]:
    before = ["", *place]
    return [
        "NAME" if b in ("sources", "sounds") else p for b, p in zip(before, place, strict=False)
    ]


def _suggestion(word: str, choices: Any) -> str:
    nearest = difflib.get_close_matches(word.lower(), choices, 1, 0.5)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""
