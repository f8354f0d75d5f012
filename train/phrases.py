"""The words that the captioner learns. They are model-written for this project."""

from collections.abc import Sequence
from dataclasses import dataclass

from streamsed.caption.vocabulary import COUNTS
from streamsed.sounds import ANYTHING


@dataclass(frozen=True, slots=True)
class Phrases:
    over: str
    ongoing: str
    broader: str


def _table(rows: str) -> dict[str, Phrases]:
    cells = ([cell.strip() for cell in row.split("|")] for row in rows.strip().splitlines())
    return {sound: Phrases(*phrases) for sound, *phrases in cells}


# The last column is for something that only resembles the sound.
PHRASES = _table("""
alarm_clock | an alarm clock goes off | an alarm clock is going off | something beeps
baby_cry | a baby cries | a baby is crying | something wails
beep | something beeps | something is beeping | something beeps
bird | a bird calls | a bird is calling | something squeaks
blender | a blender whirs | a blender is running | something whirs
car_horn | a car horn honks | a car horn is honking | something blares
cat | a cat meows | a cat is meowing | something wails
clapping | someone claps | someone is clapping | something taps
co_alarm | a carbon monoxide alarm sounds | a carbon monoxide alarm is sounding | something beeps
cough | someone coughs | someone is coughing | something makes a noise
dishes | dishes clatter | dishes are clattering | something clatters
dog | a dog barks | a dog is barking | something calls out
door | a door opens or shuts | a door is opening or shutting | something thumps
doorbell | the doorbell rings | the doorbell is ringing | something chimes
footsteps | footsteps go by | footsteps are going by | something taps
frying | food sizzles in a pan | food is frying in a pan | something hisses
glass_break | glass shatters | glass is breaking | something clatters
hair_dryer | a hair dryer blows | a hair dryer is blowing | something whirs
knock | someone knocks | someone is knocking | something thumps
laughter | someone laughs | someone is laughing | something calls out
microwave | a microwave runs | a microwave is running | something hums
music | music plays | music is playing | a tone sounds
phone_ring | a phone rings | a phone is ringing | something chimes
rain | rain falls | rain is falling | something hisses
running_water | water runs | water is running | something hisses
scream | someone screams | someone is screaming | something wails
shaver | an electric shaver buzzes | an electric shaver is buzzing | something buzzes
siren | a siren wails | a siren is wailing | something wails
smoke_alarm | a smoke alarm sounds | a smoke alarm is sounding | something beeps
sneeze | someone sneezes | someone sneezes | something makes a noise
snore | someone snores | someone is snoring | something rasps
speech | someone speaks | someone is speaking | something calls out
thunder | thunder rumbles | thunder is rumbling | something rumbles
toilet_flush | a toilet flushes | a toilet is flushing | something hisses
typing | someone types on a keyboard | someone is typing on a keyboard | something taps
vacuum_cleaner | a vacuum cleaner runs | a vacuum cleaner is running | something whirs
washing_machine | a washing machine runs | a washing machine is running | something hums
""")

# Finer words for some of the corpus's own labels. The last column is their sound.
FINER = _table("""
babble | people talk | people are talking | speech
chirping_birds | birds chirp | birds are chirping | bird
crow | a bird caws | a bird is cawing | bird
door_wood_creaks | a door creaks | a door is creaking | door
door_clapping | a door shuts | a door shuts | door
doorslam | a door shuts | a door shuts | door
shutting_door | a door shuts | a door shuts | door
""")

# What a sound that is none of ours is like, by the corpus's label for it.
_UNKNOWN = {
    "something hums": "air_conditioner stove_fan fridge dishwasher humming copy_machine",
    "something whirs": "juicer chainsaw exercise_bike",
    "something rumbles": "engine car bus train airplane helicopter metro traffic vehicle",
    "something hisses": "wind sea_waves stove_burner boiling_water white_noise pink_noise",
    "something rustles": "paper pageturn book sweep peel munching eat crackling_fire",
    "something taps": "mouse_click clock_tick chopping water_drops",
    "something thumps": "drawer cupboard fireworks smash_fail",
    "something clatters": "keys keys_drop crash smash_success can_opening",
    "something squeaks": "squeaky_chair crickets",
    "something buzzes": "insects",
    "something rasps": "hand_saw brushing_teeth breathing",
    "something chimes": "church_bells",
    "something calls out": "cow sheep pig frog lion donkey monkey hen rooster chicken yawn",
}
UNKNOWN = {label: phrase for phrase, labels in _UNKNOWN.items() for label in labels.split()}
VAGUEST = "something makes a noise"

COUNTED = ("knock", "dog", "beep", "car_horn")


def counted(phrase: str, times: int) -> str:
    return f"{phrase} {COUNTS[min(times, len(COUNTS)) - 1]}"


def by_sound() -> dict[str, list[str]]:
    """All that a caption can say of each sound."""
    vague = [VAGUEST, *_UNKNOWN, *(phrases.broader for phrases in PHRASES.values())]
    texts = {ANYTHING: vague}
    for sound in PHRASES:
        own = _phrases_of(sound)
        texts[sound] = [*vague, *(x.over for x in own), *(x.ongoing for x in own)]
        if sound in COUNTED:
            texts[sound] += [counted(own[0].over, times) for times in range(1, len(COUNTS) + 1)]
    return {sound: list(dict.fromkeys(own)) for sound, own in texts.items()}


def named_sounds(captions: Sequence[str]) -> list[str]:
    """The sounds that `captions` name, in order. Vague words, and so `beep`, name nothing."""
    text = " | ".join(captions)
    places = {
        sound: min(found)
        for sound in PHRASES
        if sound != "beep"
        and (
            found := [
                i
                for x in _phrases_of(sound)
                for i in (text.find(x.over), text.find(x.ongoing))
                if i >= 0
            ]
        )
    }
    return sorted(places, key=places.__getitem__)


def _phrases_of(sound: str) -> list[Phrases]:
    return [PHRASES[sound], *(x for x in FINER.values() if x.broader == sound)]
