"""All that a person can ask of a node, whether by dashboard, MQTT or command line."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from streamsed.errors import UsageError
from streamsed.sounds import sound_key
from streamsed.text import one_line

LONGEST_CAPTION = 500
LONGEST_NAME = 64


def _caption(text: str) -> str:
    text = one_line(text)
    if not text:
        raise ValueError("The caption is empty. Type what you heard.")
    if len(text) > LONGEST_CAPTION:
        raise ValueError(f"The caption has {len(text)} characters; the limit is {LONGEST_CAPTION}.")
    return text


def _sound_name(name: str) -> str:
    name = one_line(name)
    if not sound_key(name):
        raise ValueError("The sound's name is empty.")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"The name has {len(name)} characters; the limit is {LONGEST_NAME}.")
    if name.startswith("#"):
        raise ValueError("A sound's name cannot start with #.")
    return name


Text = Annotated[str, AfterValidator(_caption)]
SoundName = Annotated[str, AfterValidator(_sound_name)]
Id = Annotated[str, Field(max_length=64), AfterValidator(one_line)]


class Command(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, populate_by_name=True, coerce_numbers_to_str=True
    )


class Correct(Command):
    id: Id
    text: Text | None = None
    sound: SoundName | None = None
    absent: Annotated[SoundName | None, Field(alias="not")] = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text or self.sound or self.absent):
            raise ValueError(
                "Give a better caption, a sound's name, or a sound that was not there."
            )
        if self.sound and self.absent and sound_key(self.sound) == sound_key(self.absent):
            raise ValueError(f"{self.sound} cannot be both there and not there.")
        return self


class Teach(Command):
    sound: SoundName
    text: Text | None = None


class Withdraw(Command):
    id: Id  # of the caption


class Forget(Command):
    sound: SoundName


class Mute(Command):
    minutes: Annotated[float, Field(ge=0, le=24 * 60)] = 60  # 0 ends it
    source: Id | None = None  # None: every source
    alerts: bool = False  # mute these too


class SetSound(Command):
    sound: SoundName
    enabled: bool | None = None
    threshold: Annotated[float, Field(gt=0, le=1)] | None = None
    source: Id | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.enabled is None and self.threshold is None:
            raise ValueError("Give `enabled` or `threshold`.")
        return self


class Rollback(Command):
    version: Annotated[int, Field(ge=0, lt=2**31)] | None = None  # None: the one before; 0: base


# By the last level of their MQTT topics.
REMOTE: dict[str, type[Command]] = {
    "correct": Correct,
    "withdraw": Withdraw,
    "forget": Forget,
    "mute": Mute,
    "sound": SetSound,
    "rollback": Rollback,
}

C = TypeVar("C", bound=Command)


def checked(kind: type[C], /, **fields: Any) -> C:
    """Build a command, or say in one sentence what is wrong with it."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
    if problem["type"] == "value_error":
        raise UsageError(str(problem["ctx"]["error"]))
    name = one_line(".".join(map(str, problem["loc"])))[:60]
    if problem["type"] == "extra_forbidden":
        known = ", ".join(field.alias or key for key, field in kind.model_fields.items())
        raise UsageError(f"`{name}` is not one of this command's fields: {known}.")
    raise UsageError(f"`{name}`: {problem['msg']}.")
