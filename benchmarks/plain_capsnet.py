"""A-CapsNet as one would first write it, for clips of one length. The tests use it as a reference too."""

import torch
from torch import nn
from torch.nn import functional


def squash(vectors):
    squared = vectors.square().sum(dim=-1, keepdim=True)
    return squared / (1 + squared) * vectors / torch.sqrt(squared + 1e-16)


class PlainCapsNet(nn.Module):
    def __init__(self, emotions=7):
        super().__init__()
        self.first, self.second, self.third = nn.Conv2d(1, 128, 3), nn.Conv2d(128, 128, 3), nn.Conv2d(128, 128, 3)
        self.votes = nn.Linear(128, emotions * 16, bias=False)

    def forward(self, clips):
        """From (clips, frames, 21) to the capsule lengths (clips, emotions)."""
        maps = clips.transpose(1, 2).unsqueeze(1).contiguous()
        maps = functional.avg_pool2d(functional.leaky_relu(self.first(maps), 0.3), 2)
        maps = functional.avg_pool2d(functional.leaky_relu(self.second(maps), 0.3), 2)
        primary = functional.leaky_relu(self.third(maps), 0.3).squeeze(2).transpose(1, 2)
        votes = self.votes(primary).unflatten(2, (-1, 16))
        logits = torch.zeros(votes.shape[:3], device=clips.device)
        for _ in range(3):
            classes = squash((logits.softmax(dim=2).unsqueeze(3) * votes).sum(dim=1))
            logits = logits + (votes * classes.unsqueeze(1)).sum(dim=3)
        return classes.norm(dim=2)


def margin_loss(lengths, emotions):
    present = functional.one_hot(emotions, lengths.shape[1])
    losses = present * (0.9 - lengths).relu() ** 2 + 0.5 * (1 - present) * (lengths - 0.1).relu() ** 2
    return losses.sum(dim=1).mean()
