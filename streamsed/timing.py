"""The time grid that every part shares."""

SAMPLE_RATE = 16_000

MEL_STEP_SAMPLES = 160
MEL_WINDOW_SAMPLES = 512
MELS = 64

# A frame is one row of scores. A hop is the audio between two decisions.
FRAME_SAMPLES = 1280
STEPS_PER_FRAME = FRAME_SAMPLES // MEL_STEP_SAMPLES
HOP_FRAMES = 4
HOP_SAMPLES = HOP_FRAMES * FRAME_SAMPLES
WINDOW_HOPS = 32
WINDOW_FRAMES = WINDOW_HOPS * HOP_FRAMES
WINDOW_SAMPLES = WINDOW_HOPS * HOP_SAMPLES

# The detector scores a frame this many frames late, which is all the future that it sees.
LOOKAHEAD_FRAMES = 2

FRAME_S = FRAME_SAMPLES / SAMPLE_RATE
HOP_S = HOP_SAMPLES / SAMPLE_RATE
