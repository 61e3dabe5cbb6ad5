"""A recording that is still arriving gives the rows of its file, and gives them soon."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from workflows import serflow_says

import serflow
from serflow import audio
from serflow.audio.decoding.live import live_blocks
from serflow.audio.speech.spans import speech_only

RATE = 16_000


@pytest.fixture(scope="module")
def model(small_model):
    return serflow.load(small_model)


@pytest.fixture(scope="module")
def sentences(labels):
    return [np.trim_zeros(speech_only(audio.load(path))) for path in labels.query("emotion == 'sadness'").path[:10]]


def talk(sentences, pause):
    return np.concatenate([np.pad(sentence, (0, int(pause * RATE))) for sentence in sentences])


def chunks(sound, size):
    return iter(np.split(sound, range(size, len(sound), size)))


@settings(max_examples=12)
@given(st.integers(1, 10), st.floats(0, 2), st.integers(200, 50_000), st.sampled_from([8000, 16_000, 44_100]))
def test_a_stream_gives_the_rows_of_the_whole_array(model, sentences, count, pause, size, rate):
    sound = soxr.resample(talk(sentences[:count], pause), RATE, rate)
    found = pd.concat(model.stream(chunks(sound, size), rate), ignore_index=True)
    pd.testing.assert_frame_equal(found, model.predict(sound, rate), atol=0.01)


def test_a_row_comes_within_a_second_of_the_end_of_its_turn(model, sentences):
    played = 0

    def playing():
        nonlocal played
        for chunk in chunks(talk(sentences, 1.2), 1600):
            played += len(chunk) / RATE
            yield chunk

    delays = [played - rows.end.item() for rows in model.stream(playing(), RATE)]
    assert len(delays) == len(sentences)
    assert max(delays) < 1


def test_memory_does_not_grow_with_a_stream(model, sentences):
    minute = np.pad(talk(sentences[:2], 0.5), (0, 55 * RATE))

    def peak(minutes):
        tracemalloc.start()
        rows = sum(1 for _ in model.stream((one for _ in range(minutes) for one in chunks(minute, 8000)), RATE))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert rows >= minutes
        return most

    assert peak(2) * 1.2 > peak(8)


def test_lists_of_arrays_and_iterators_of_paths_stay_separate_clips(model, sentences, labels):
    assert model.predict(sentences[:3], RATE).start.tolist() == [0, 0, 0]
    assert model.predict(iter(labels.path[:3])).path.tolist() == list(map(str, labels.path[:3]))


def test_a_sound_cards_buffer_may_be_filled_again_and_hold_integers(model, sentences):
    sound, buffer = (talk(sentences[:2], 1) * 2**15).astype(np.int16), np.zeros((1000, 1), np.int16)

    def refilled():
        for chunk in chunks(sound, 1000):
            buffer[: len(chunk), 0] = chunk
            yield buffer[: len(chunk)]

    pd.testing.assert_frame_equal(model.predict(refilled(), RATE), model.predict(sound, RATE), atol=0.01)


@pytest.mark.parametrize(
    ("given", "rate", "message"),
    [
        ([np.zeros(99)], None, "needs its sample rate"),
        ([b"\0\0"], RATE, "not bytes"),
        ([np.zeros(99), np.zeros((99, 2))], RATE, "began with a chunk of shape"),
        ([np.zeros(99), np.full(99, np.nan)], RATE, "finite samples"),
    ],
)
def test_bad_chunks_are_refused(model, given, rate, message):
    with pytest.raises(serflow.SerflowError, match=message):
        model.predict(iter(given), rate)


def test_the_command_answers_while_its_pipe_is_open_and_ends_in_order_on_ctrl_c(model, small_model, sentences):
    sound, file = talk(sentences[:3], 1.2), io.BytesIO()
    soundfile.write(file, sound, RATE, "PCM_16", format="WAV")
    # As FFmpeg writes to a pipe, where it cannot know the length.
    content = file.getvalue()[:40] + b"\xff" * 4 + file.getvalue()[44:]
    command = [sys.executable, "-m", "serflow.cli", "predict", small_model, "-", "--format=jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(content)
        process.stdin.flush()
        rows = pd.DataFrame(json.loads(process.stdout.readline()) for _ in range(3))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    numbers = ["start", "end", "p_anger", "p_sadness"]
    np.testing.assert_allclose(rows[numbers], model.predict(sound, RATE)[numbers], atol=0.02)


def test_sound_that_has_piled_up_is_answered_together_and_as_its_file_is(model, sentences, tmp_path):
    sound = talk(sentences, 1.2)
    soundfile.write(file := tmp_path / "call.wav", np.column_stack([sound, sound]), RATE)
    tables = list(model.stream(io.BytesIO(file.read_bytes())))
    assert len(tables) < len(sentences) / 2
    found, expected = pd.concat(tables, ignore_index=True), model.predict(file)
    pd.testing.assert_frame_equal(found.drop(columns="path"), expected.drop(columns="path"), atol=0.01)


@pytest.mark.parametrize("compressed", [False, True])
def test_no_sound_is_held_back_while_a_pipe_stays_open(compressed):
    soundfile.write(file := io.BytesIO(), np.random.default_rng(0).uniform(-1, 1, 20 * RATE), RATE, format="WAV")
    (reading, writing), heard = os.pipe(), 0
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb") as sender:
        # Its header promises a minute more than is sent.
        content = file.getvalue()[:40] + (2 * 80 * RATE).to_bytes(4, "little") + file.getvalue()[44:]
        threading.Thread(target=sender.write, args=[gzip.compress(content) if compressed else content]).start()
        giving_up = threading.Timer(60, sender.close)
        giving_up.start()
        with live_blocks(gzip.GzipFile(fileobj=pipe) if compressed else pipe) as (_, _, blocks):
            while heard < 15 * RATE:
                heard += len(next(blocks))
            giving_up.cancel()
            assert not sender.closed
            threading.Thread(target=sender.close).start()
            assert heard + sum(map(len, blocks)) == 20 * RATE


@pytest.mark.parametrize("content", ["", "raw samples" * 999])
def test_a_pipe_without_a_header_is_told_what_to_send(small_model, content):
    done = serflow_says("predict", small_model, "-", input=content)
    assert (done.returncode, "starts with a header, such as WAV" in done.stderr) == (1, True)
