import tomllib

import pytest

from streamsed.config import Config, load_config
from streamsed.errors import UsageError
from streamsed.sources import wanted_sources


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    for name in ("DATA_DIR", "NODE", "MQTT"):
        monkeypatch.delenv(f"STREAMSED_{name}")

    def load(content, **flags):
        (tmp_path / "my.toml").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return load_config(tmp_path / "my.toml", **flags)

    return load


def test_the_shipped_config_has_every_setting_at_its_default(root):
    assert tomllib.loads((root / "config.toml").read_text()) == Config().model_dump()


def test_the_examples_in_the_shipped_config_are_valid(root, loaded):
    text = (root / "config.toml").read_text()
    for start in (
        "speech =",
        "knock =",
        "[sources.",
        "device =",
        "input =",
        "only =",
        "sounds.dog",
    ):
        text = text.replace(f"# {start}", start)
    assert list(loaded(text).sources) == ["kitchen", "porch"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[mqtt]\ncomands = false", "`mqtt.comands` is not a setting. Did you mean `commands`?"),
        ("[histroy]\nkeep_days = 1", "`histroy` is not a setting. Did you mean `history`?"),
        ("keep_days = 1", "Did you mean `history.keep_days`?"),
        ("[sources.a]\ndevise = 1", "Did you mean `device`?"),
        ("[sounds.dog]\ntreshold = 1", "Did you mean `threshold`?"),
        (
            "[sounds.dog]\nthreshold = 50",
            "`sounds.dog.threshold` should be less than or equal to 1",
        ),
        ("[sources.a]\nonly = []", "`sources.a` needs either `device` or `input`."),
        ('accelerator = "cdua"', "Did you mean `cuda`?"),
        ('clips.enabled = "ture"', "Did you mean `true`?"),
        ("history.keep_days = nan", "`history.keep_days`"),
        ('mqtt = "off"', "`mqtt` must be a section"),
        ('mqtt.url = "http://a:hunter2@b"', "`mqtt.url` must be embedded, off or mqtt"),
        ("node = “kitchen”", "is not valid TOML"),
        ('node = "Küche"'.encode("cp1252"), "is not UTF-8"),
        ('node = "a"'.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(text, said, loaded):
    with pytest.raises(UsageError) as caught:
        loaded(text)
    assert said in str(caught.value)
    assert "my.toml" in str(caught.value)
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_file_from_notepad_reads_like_a_clean_one(loaded):
    clean = 'node = "Küche"\n[clips]\nenabled = true\n'
    assert loaded(clean.replace("\n", "\r\n").encode("utf-8-sig")) == loaded(clean)


def test_flags_beat_variables_which_beat_the_file(loaded, monkeypatch):
    assert loaded('node = "file"').node == "file"
    monkeypatch.setenv("STREAMSED_NODE", "variable")
    assert loaded('node = "file"').node == "variable"
    assert loaded('node = "file"', node="flag").node == "flag"


def test_a_relative_path_starts_from_the_config_file(loaded, tmp_path):
    assert loaded('data_dir = "kept"').data_path == tmp_path / "kept"


def test_sources_are_named_after_what_they_are_and_never_after_a_password(loaded):
    config = loaded("sources.kitchen.device = 2")
    inputs = ["a/hall.wav", "b/hall.wav", "rtsp://u:pw@cam/porch", "rtsp://cam/user=u&password=pw"]
    names = wanted_sources(config, ["0", "2", "usb"], inputs)
    assert list(names) == ["mic", "kitchen", "mic2", "hall", "hall2", "porch", "cam"]


def test_a_wrong_config_stops_a_command_with_status_2(cli, tmp_path):
    (tmp_path / "empty.toml").write_text("[sounds.dorbell]\nenabled = false")
    result = cli("demo")
    assert result.exit_code == 2
    assert (
        result.stderr
        == "In the config: There is no sound named 'dorbell'. Did you mean 'doorbell'?\n"
    )
