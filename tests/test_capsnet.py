import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain_capsnet import PlainCapsNet, margin_loss
from serflow.estimators.networks import winograd
from serflow.estimators.networks.capsnet import CapsNet
from serflow.estimators.networks.network import Steps
from serflow.estimators.networks.spec import ModelSpec


def capsnet(columns=21, **settings):
    torch.manual_seed(0)
    return CapsNet(ModelSpec("a-capsnet", settings, {"frames": columns}, list("abcdefg"), "classes"))


def scores(network, clips):
    return network({"frames": Steps(torch.cat(clips), np.array([len(clip) for clip in clips]))})


def test_it_has_the_papers_parameter_count():
    assert sum(weights.numel() for weights in capsnet().parameters()) == 310_784


@pytest.mark.parametrize("length", [18, 57, 120])
@pytest.mark.parametrize("convolution", ["Winograd's", "PyTorch's"])
def test_scores_and_gradients_equal_the_plain_networks(length, convolution, monkeypatch):
    if convolution == "PyTorch's":
        monkeypatch.setattr(winograd, "suits", lambda maps: False)
    ours, plain = capsnet(), PlainCapsNet()
    with torch.no_grad():
        for own, other in zip(ours.parameters(), plain.parameters(), strict=True):
            other.copy_(own)
    clips, emotions = torch.randn(3, length, 21), torch.tensor([0, 3, 6])
    found, expected = scores(ours, list(clips)), plain(clips)
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    ours.loss(found, torch.eye(7)[emotions]).mean().backward()
    margin_loss(expected, emotions).backward()
    for own, other in zip(ours.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(own.grad, other.grad, atol=1e-5, rtol=1e-3)


@given(st.lists(st.integers(1, 300), min_size=2, max_size=7), st.sampled_from([18, 21, 27]))
def test_a_clips_scores_do_not_depend_on_its_batch_or_padding(lengths, columns):
    network = capsnet(columns, channels=16)
    clips = [torch.randn(length, columns) * 10**index for index, length in enumerate(lengths)]
    alone = torch.cat([scores(network, [clip]) for clip in clips])
    torch.testing.assert_close(scores(network, clips), alone, atol=1e-4, rtol=1e-3)
