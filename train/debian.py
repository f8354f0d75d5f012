"""Free music, speech and sound effects from Debian's packages, as further training audio."""

import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

_AUDIO = {".ogg", ".oga", ".opus", ".wav", ".flac", ".mp3", ".g722"}

# For each package: a pattern for the paths that are music, and one for those that are speech.
_NONE, _ALL = "$^", ""
PACKAGES = {
    "asterisk-core-sounds-en-g722": (_NONE, _ALL),
    "asterisk-core-sounds-fr-g722": (_NONE, _ALL),
    "asterisk-core-sounds-it-g722": (_NONE, _ALL),
    "asterisk-core-sounds-ru-g722": (_NONE, _ALL),
    "colobot-common-sounds": ("/music/", _NONE),
    "deepin-sound-theme": (_NONE, _NONE),
    "drascula-music": (_ALL, _NONE),
    "fillets-ng-data-cs": (_NONE, _ALL),
    "flare-game": ("/music/", _NONE),
    "fretsonfire-songs-muldjord": (_ALL, _NONE),
    "hedgewars-data": ("/Music/", "/voices/"),
    "hyperrogue-music": ("/music/", _NONE),
    "ktuberling-data": (_NONE, _ALL),
    "lincity-ng-data": ("/music/", _NONE),
    "linphone-common": (_NONE, _NONE),
    "lomiri-sounds": (_NONE, _NONE),
    "megaglest-data": ("music", _NONE),
    "minetest-data": (_NONE, _NONE),
    "openclonk-data": (_ALL, _NONE),
    "oxygen-sounds": (_NONE, _NONE),
    "redeclipse-data": ("/music/", "/announcer/"),
    "scratch": ("Music Loops", _NONE),
    "singularity-music": (_ALL, _NONE),
    "sonic-pi-samples": ("/loop_", _NONE),
    "sound-theme-freedesktop": (_NONE, _NONE),
    "supertux-data": ("/music/", _NONE),
    "supertuxkart-data": ("/music/", _NONE),
    "tuxpaint-stamps-default": (_NONE, "_desc"),
    "wesnoth-1.16-data": ("/music/", _NONE),
    "wesnoth-1.16-music": (_ALL, _NONE),
    "widelands-data": ("/music/", _NONE),
}
_WITH_A_DOORBELL = ("minetest-mod-homedecor", "minetest-mod-unified-inventory", "php-horde", "qgo")
# Never trained on: speech and music to count false alerts over, and doorbells, which `val` lacks.
KEPT_BACK = {
    "asterisk-moh-opsound-wav": (_ALL, _NONE),
    "fillets-ng-data-nl": (_NONE, _ALL),
    "warzone2100-music": (_ALL, _NONE),
    **dict.fromkeys(_WITH_A_DOORBELL, (_NONE, _NONE)),
}

# Words in a path that suggest a sound. The teacher has to agree before it becomes a label.
_HINTS = {
    "baby_cry": "baby",
    "bird": "bird|crow|gull|sparrow",
    "car_horn": "horn",
    "cat": "cat|meow|kitten",
    "clapping": "clap|applause",
    "cough": "cough",
    "dog": "dog|bark",
    "door": "door",
    "footsteps": "step|walk",
    "glass_break": "glass|shatter",
    "knock": "knock",
    "laughter": "laugh",
    "rain": "rain",
    "running_water": "water|stream|faucet",
    "scream": "scream|yell",
    "siren": "siren|police|ambulance",
    "sneeze": "sneeze",
    "snore": "snor",
    "thunder": "thunder|lightning",
    "typing": "typ|keyboard",
}


def fetch(packages: Iterable[str], folder: Path) -> None:
    """Download the packages and keep their audio and copyright files. Installs nothing."""
    for package in packages:
        if (folder / package).exists():
            continue
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            subprocess.run(["apt-get", "download", "-q", package], cwd=scratch, check=True)
            unpack = ["dpkg-deb", "--fsys-tarfile", str(next(Path(scratch).glob("*.deb")))]
            with (
                subprocess.Popen(unpack, stdout=subprocess.PIPE) as dpkg,
                tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive,
            ):
                for member in archive:
                    name = Path(member.name)
                    if member.isfile() and (name.suffix in _AUDIO or name.name == "copyright"):
                        archive.extract(member, Path(scratch, package), filter="data")
            Path(scratch, package).rename(folder / package)


def recordings(folder: Path, package: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Each audio file of `package`, with the sounds that its path suggests."""
    music, speech = (PACKAGES | KEPT_BACK)[package]
    for path in sorted((folder / package).rglob("*")):
        name = path.relative_to(folder / package).as_posix()
        if path.suffix not in _AUDIO or path.is_symlink():
            continue
        if package in _WITH_A_DOORBELL:
            if re.search("doorbell|dingdong", name):
                yield path, ("doorbell",)
        elif re.search(music, name):
            yield path, ("music",)
        elif re.search(speech, name):
            yield path, ("speech",)
        elif re.search("/ringtones/|phone-incoming|Phone-Ring|oldphone|/phone.wav", name):
            yield path, ("phone_ring",)
        else:
            tail = "/".join(path.parts[-2:])
            yield path, tuple(s for s, words in _HINTS.items() if re.search(words, tail, re.I))
