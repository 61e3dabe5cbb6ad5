import numpy as np
import pandas as pd
import pytest
import torch

from serflow.common.devices import choose_device
from serflow.estimators.examples import Examples
from serflow.estimators.networks.recogniser import Recogniser
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import TrainingSettings
from serflow.estimators.training.adam import Adam
from serflow.estimators.training.loop import best_epoch, fit
from serflow.features.tables import NAMES, write_features
from serflow.tasks import task_named

EMOTIONS = ["anger", "fear", "neutral"]
SPEC = ModelSpec("a-capsnet", {"channels": 16}, {"frames": 21}, EMOTIONS, "classes")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Clips whose emotion shifts one column, and a last one of wild values that no set is given."""
    rng = np.random.default_rng(0)
    clips = pd.DataFrame({name: [f"c{n}" for n in range(151)] for name in NAMES})
    clips["labels"] = [[EMOTIONS[n % 3]] for n in range(151)]
    values = [rng.normal(50, 4, (rng.integers(20, 200), 21)).astype(np.float32) for _ in range(150)]
    for number, frames in enumerate(values):
        frames[:, 3 + 4 * (number % 3)] += 8
    shard = tmp_path_factory.mktemp("features") / "frames.parquet"
    write_features(shard, list(map(str, range(21))), clips, [*values, np.full((500, 21), 1e6, np.float32)])
    return clips[:150], values, {"frames": [shard]}


def sets(planted, device="cpu", mislead=False):
    clips, _, shards = planted
    validation = clips[120:].assign(labels=clips.labels[119:-1].tolist()) if mislead else clips[120:]
    device, task = choose_device(device), task_named("classes")
    return [Examples.read(part, shards, device).labelled(part, task, EMOTIONS) for part in (clips[:120], validation)]


def train(examples, checkpoint, seed=0, after_epoch=lambda history: None, repeat=None, **settings):
    settings = TrainingSettings(
        **{"epochs": 6, "min_epoch_examples": 200, "batch_size": 24, "learning_rate": 0.01, **settings}
    )
    return fit(SPEC, *examples, settings, seed=seed, checkpoint=checkpoint, after_epoch=after_epoch, repeat=repeat)


def same_weights(first, second):
    return all(
        torch.equal(*pair) for pair in zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_it_learns_a_planted_cue_and_survives_saving(planted, tmp_path, device, precision):
    examples = sets(planted, device)
    model, history = train(examples, tmp_path / "checkpoint", precision=precision)
    assert history[-1]["validation_accuracy"] == 1
    model.save(tmp_path)
    on_cpu = Recogniser.load(tmp_path, {}, "cpu").scores(sets(planted)[1])
    torch.testing.assert_close(on_cpu, model.scores(examples[1]).cpu(), atol=1e-4, rtol=0)


def test_the_scaler_sees_training_clips_only(planted, tmp_path):
    scaler = train(sets(planted), tmp_path / "checkpoint", epochs=1)[0].scalers["frames"]
    frames = np.concatenate(planted[1][:120]).astype(float)
    np.testing.assert_allclose(scaler.mean, frames.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(scaler.std, frames.std(axis=0), rtol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
def test_an_interrupted_training_ends_as_an_unbroken_one(planted, tmp_path, device):
    examples, epochs_run = sets(planted, device), []

    def interrupt_once(history):
        epochs_run.append(len(history))
        if len(history) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(examples, tmp_path / "broken", after_epoch=interrupt_once)
    resumed, _ = train(examples, tmp_path / "broken", after_epoch=interrupt_once)
    assert epochs_run == [1, 2, 3, 4, 5, 6]
    assert same_weights(resumed, train(examples, tmp_path / "unbroken")[0])
    assert not same_weights(resumed, train(examples, tmp_path / "other", seed=1)[0])


def test_it_stops_early_and_keeps_the_best_epoch(planted, tmp_path):
    examples = sets(planted, mislead=True)
    model, history = train(examples, tmp_path / "long", epochs=50, patience=3, decay_patience=2)
    best = best_epoch(history)
    assert len(history) == best + 3 < 50
    assert history[-1]["learning_rate"] == history[-2]["learning_rate"] / 2
    assert same_weights(model, train(examples, tmp_path / "short", epochs=best, decay_patience=2)[0])


def test_an_annealed_training_runs_to_its_end_and_a_repeated_one_retraces_the_first(planted, tmp_path):
    examples = sets(planted, mislead=True)
    annealed, history = train(examples, tmp_path / "annealed", patience=1, anneal=True)
    assert len(history) == 6 > best_epoch(history)
    assert same_weights(annealed, train(sets(planted), tmp_path / "other", anneal=True)[0])
    model, history = train(examples, tmp_path / "first", decay_patience=1)
    again, _ = train([examples[0], None], tmp_path / "again", repeat=history[: best_epoch(history)])
    assert same_weights(model, again)


@pytest.mark.parametrize("device", DEVICES)
def test_adam_takes_the_very_steps_of_pytorchs_optimizer(device):
    ours, theirs = ([torch.ones(3, 2, device=device, requires_grad=True) for _ in range(3)] for _ in range(2))
    adam = Adam([(ours[:2], 1), (ours[2:], 0.5)])
    reference = torch.optim.Adam([{"params": theirs[:2]}, {"params": theirs[2:], "lr": 0.05}], 0.1, fused=True)
    for step in range(6):
        adam.zero_grad()
        reference.zero_grad()
        for weights in (ours, theirs):
            # The first weight has no gradient in every other step.
            sum((one * (step + 1)).sin().sum() for one in weights[step % 2 :]).backward()
        adam.step(0.1)
        reference.step()
    assert all(map(torch.equal, ours, theirs, strict=True))
