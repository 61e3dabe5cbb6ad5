import numpy as np
import pytest
from recordings import write

from serflow import audio
from serflow.sources import decoders
from serflow.sources.decoders import BrokenAudioError

FORMATS = [
    (".wav", 8000, 1, "PCM_U8"),
    (".wav", 96_000, 6, "PCM_24"),
    (".wav", 22_050, 2, "DOUBLE"),
    (".flac", 44_100, 2, "PCM_24"),
    (".mp3", 44_100, 2, None),
    (".mp3", 16_000, 1, None),
    (".opus", 48_000, 1, None),
    (".m4a", 44_100, 2, None),
]
TELEPHONE = (".wav", 8000, 1, "GSM610")
SECONDS = np.arange(16_000 * 9) / 16_000
SWEEP = (0.4 * np.sin(2 * np.pi * (200 + 40 * SECONDS) * SECONDS)).astype(np.float32)


@pytest.mark.parametrize(("suffix", "rate", "channels", "subtype"), FORMATS)
def test_every_format_gives_the_sound_whole_streamed_and_in_part(tmp_path, suffix, rate, channels, subtype):
    path = write(tmp_path / f"sweep{suffix}", SWEEP, rate, channels, subtype)
    whole = audio.load(path)
    assert len(whole) == pytest.approx(len(SWEEP), abs=400)
    assert np.abs(whole[2000:140_000] - SWEEP[2000:140_000]).max() < 0.08
    np.testing.assert_allclose(np.concatenate(list(audio.stream(path))), whole, atol=1e-5)
    part = audio.load(path, 5, 6.5)
    assert len(part) == 24_000
    assert np.abs(part - SWEEP[80_000:104_000])[200:-200].max() < 0.08


@pytest.mark.parametrize(("suffix", "rate", "channels", "subtype"), [*FORMATS, TELEPHONE])
def test_a_part_does_not_depend_on_what_was_read_before_it(tmp_path, monkeypatch, suffix, rate, channels, subtype):
    monkeypatch.setattr(decoders, "LOSSY_STRETCH_SECONDS", 2)
    monkeypatch.setattr(decoders, "UNSEEKABLE_STRETCH_SECONDS", 6)
    monkeypatch.setattr(audio, "OVERHANG_SECONDS", 1)
    path = write(tmp_path / f"sweep{suffix}", SWEEP, rate, channels, subtype)
    whole = audio.load(path)
    spans = [(7, 8.9), (2, 3), (0, 1), (0.5, 2), (6, 7), (6, 7), (1.01, 2), (3.5, 8), (4, 5), (8, 8.5), (2.5, 5)]
    with audio.opened(path) as file:
        for start, end in spans:
            part = file.load(start, end)
            assert np.array_equal(part, audio.load(path, start, end))
            assert np.abs(part - whole[round(16_000 * start) : round(16_000 * end)])[200:-200].max() < 0.05
            for past_the_end in [(9.5, 10), (20, 21)]:
                with pytest.raises(BrokenAudioError):
                    file.load(*past_the_end)


def test_damage_costs_only_the_parts_near_it(tmp_path):
    path = write(tmp_path / "long.flac", np.tile(SWEEP, 6))
    expected, content = audio.load(path, 45, 47), bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    path.write_bytes(content)
    with audio.opened(path) as file:
        with pytest.raises(BrokenAudioError):
            file.load(24, 30)
        assert np.array_equal(file.load(45, 47), expected)
        assert np.array_equal(file.load(0, 2), expected)


@pytest.mark.parametrize("suffix", [".wav", ".aiff", ".flac", ".mp3", ".opus", ".ogg", ".m4a"])
def test_a_file_without_its_end_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"sweep{suffix}", SWEEP)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(BrokenAudioError, match=r"truncated|unreadable"):
        audio.load(path)


def test_a_wav_file_that_was_written_to_a_pipe_is_whole(tmp_path):
    content = bytearray(write(tmp_path / "piped.wav", SWEEP).read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "piped.wav").write_bytes(content)
    assert len(audio.load(tmp_path / "piped.wav")) == len(SWEEP)


def test_an_utterance_past_the_limit_is_refused_but_a_part_of_its_file_is_not(tmp_path):
    path = write(tmp_path / "long.wav", np.resize(SWEEP, 16_000 * 601))
    with pytest.raises(BrokenAudioError, match="longer than the limit of 600 s"):
        audio.load(path)
    assert len(audio.load(path, 600)) == 16_000


def test_the_content_decides_the_format(tmp_path):
    misnamed = write(tmp_path / "a.m4a", SWEEP).rename(tmp_path / "a.wav")
    tagged = write(tmp_path / "b.opus", SWEEP)
    tagged.write_bytes(tagged.read_bytes() + b"TAG".ljust(128, b"\0"))
    for path in (misnamed, tagged):
        assert len(audio.load(path)) == pytest.approx(len(SWEEP), abs=1024)
