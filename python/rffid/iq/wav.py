"""Two-channel WAV and RF64, with I on the left."""

from pathlib import Path

import numpy as np
import soundfile

from rffid.arrays import Samples
from rffid.errors import InputError
from rffid.iq.recording import Recording


class _WavReader:
    def __init__(self, sound: soundfile.SoundFile) -> None:
        self._sound = sound

    def read_into(self, out: Samples) -> int:
        return len(self._sound.read(out=out.view(np.float32).reshape(-1, 2)))

    def close(self) -> None:
        self._sound.close()


def open_wav(path: Path) -> Recording:
    try:
        sound = soundfile.SoundFile(path)
    except soundfile.LibsndfileError as error:
        raise InputError(f"it isn't a readable WAV file ({error.error_string})") from error
    if sound.channels != 2:
        sound.close()
        raise InputError(f"I and Q need two channels, and it has {sound.channels}")
    return Recording(_WavReader(sound), sound.samplerate, sound.frames)
