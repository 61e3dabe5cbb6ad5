"""Writing audio in the formats that users bring."""

import av
import numpy as np
import soundfile
import soxr


def write(path, samples, rate=16_000, channels=1, subtype=None):
    """`samples` are at 16 kHz."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sound = np.tile((samples if rate == 16_000 else soxr.resample(samples, 16_000, rate))[:, None], channels)
    if path.suffix == ".m4a":
        layout = "mono" if channels == 1 else "stereo"
        with av.open(path, "w") as container:
            track = container.add_stream("aac", rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound.T), "fltp", layout)
            frame.rate, frame.pts = rate, 0
            container.mux([*track.encode(frame), *track.encode(None)])
    elif path.suffix == ".opus":
        soundfile.write(path, sound, rate, "OPUS", format="OGG")
    else:
        soundfile.write(path, sound, rate, subtype)
    return path
