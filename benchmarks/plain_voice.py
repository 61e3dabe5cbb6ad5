"""The 22 voice measures by one Praat call each. The tests use it as a reference too."""

from parselmouth.praat import call


def voice_measures(sound, start=0, end=0):
    pitch = call(sound, "To Pitch", 0, 75, 600)
    intensity = call(sound, "To Intensity", 75, 0, True)
    pulses = call(sound, "To PointProcess (periodic, cc)", 75, 600)
    tones = "semitones re 100 Hz"
    measures = {
        "f0_mean": call(pitch, "Get mean", start, end, "Hertz"),
        "f0_std": call(pitch, "Get standard deviation", start, end, "Hertz"),
        "hnr": call(call(sound, "To Harmonicity (cc)", 0.01, 75, 0.1, 1.0), "Get mean", start, end),
        "pitch_max": call(pitch, "Get maximum", start, end, tones, "None"),
        "pitch_mean": call(pitch, "Get mean", start, end, tones),
        "intensity_max": call(intensity, "Get maximum", start, end, "None"),
        "intensity_mean": call(intensity, "Get mean", start, end, "energy"),
        "intensity_min": call(intensity, "Get minimum", start, end, "None"),
        "intensity_std": call(intensity, "Get standard deviation", start, end),
    }
    measures["pitch_range"] = measures["pitch_max"] - call(pitch, "Get minimum", start, end, tones, "None")
    measures["intensity_range"] = measures["intensity_max"] - measures["intensity_min"]
    for kind in ("local", "local, absolute", "rap", "ppq5", "ddp"):
        measures[f"jitter_{kind.replace(', ', '_')}"] = call(
            pulses, f"Get jitter ({kind})", start, end, 1e-4, 0.02, 1.3
        )
    for kind in ("local", "local_dB", "apq3", "apq5", "apq11", "dda"):
        shimmer = call([sound, pulses], f"Get shimmer ({kind})", start, end, 1e-4, 0.02, 1.3, 1.6)
        measures[f"shimmer_{kind.lower()}"] = shimmer
    return measures
