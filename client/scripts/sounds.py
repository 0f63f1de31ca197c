"""Writes a chime for each default category: python client/scripts/sounds.py [FOLDER]."""

import math
import struct
import sys
import wave
from pathlib import Path
from typing import NamedTuple

RATE = 22_050
_PEAK = 0.7 * 32_767
_ATTACK_SECONDS = 0.008
_RELEASE_SECONDS = 0.08

# Each partial's multiple of the note's frequency, and its loudness.
_WOOD = ((1, 1.0), (4, 0.2))
_BELL = ((1, 1.0), (2, 0.45), (3, 0.2))
_SOFT = ((1, 1.0), (2, 0.1))


class Chime(NamedTuple):
    notes: tuple[tuple[float, int], ...]
    """When each is struck, in seconds, and its MIDI number. A phone's speaker loses most below 70."""
    partials: tuple[tuple[int, float], ...]
    decay_seconds: float
    glide: float = 0
    """How fast the pitch rises, which makes a note a drop of water."""


# They differ in contour and rhythm as well as pitch, to be told apart from a pocket.
CHIMES = {
    "meal": Chime(((0, 72), (0.14, 76), (0.28, 79)), _WOOD, 0.13),
    "mood": Chime(((0, 77), (0.05, 81), (0.1, 88)), _SOFT, 0.22),
    "activity": Chime(((0, 74), (0.08, 78), (0.16, 81), (0.24, 86), (0.42, 86)), _WOOD, 0.08),
    "hydration": Chime(((0, 79), (0.2, 84)), _SOFT, 0.05, glide=5),
    "safety": Chime(((0, 88), (0.15, 84), (0.3, 88), (0.65, 88), (0.8, 84), (0.95, 88)), _BELL, 0.11),
    "sleep": Chime(((0, 79), (0.3, 75), (0.6, 70)), _SOFT, 0.2),
    "reminder": Chime(((0, 83), (0.22, 78)), _BELL, 0.17),
}


def render(chime: Chime) -> list[int]:
    """Begins and ends in silence, or the speaker would click."""
    length = chime.notes[-1][0] + 4 * chime.decay_seconds
    times = [index / RATE for index in range(int(length * RATE))]
    levels = [
        sum(_note(chime, pitch, time - start) for start, pitch in chime.notes if time >= start)
        * min(1, (times[-1] - time) / _RELEASE_SECONDS)
        for time in times
    ]
    gain = _PEAK / max(map(abs, levels))
    return [round(level * gain) for level in levels]


def _note(chime: Chime, pitch: int, age: float) -> float:
    phase = math.tau * 440 * 2 ** ((pitch - 69) / 12) * age * (1 + chime.glide * age / 2)
    return min(1, age / _ATTACK_SECONDS) * sum(
        loudness * math.sin(multiple * phase) * math.exp(-age * math.sqrt(multiple) / chime.decay_seconds)
        for multiple, loudness in chime.partials
    )


def write(path: Path, samples: list[int]) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, len(samples), "NONE", ""))
        file.writeframes(struct.pack(f"={len(samples)}h", *samples))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "sounds"
    folder.mkdir(parents=True, exist_ok=True)
    for name, chime in CHIMES.items():
        write(folder / f"{name}.wav", render(chime))
