"""The triple fusion, from PyTorch's stock layers."""

import torch
from torch import nn


class PlainFusion(nn.Module):
    def __init__(self, width, layers, heads):
        super().__init__()
        layer = nn.TransformerEncoderLayer(width, heads, 2 * width, 0, "gelu", batch_first=True, norm_first=True)
        self.embedding, self.positions = nn.Linear(1000, width), nn.Parameter(0.02 * torch.randn(30, width))
        self.vit = nn.Sequential(
            nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), enable_nested_tensor=False),
            *(nn.Flatten(), nn.Linear(30 * width, 128), nn.GELU(), nn.Dropout(0.3)),
        )
        self.cnn, self.dnn = nn.Sequential(), nn.Sequential()
        for inputs, outputs in [(40, 32), (32, 64), (64, 128)]:
            self.cnn.extend([nn.Conv1d(inputs, outputs, 3), nn.ReLU(), nn.MaxPool1d(2)])
        self.lstm = nn.LSTM(128, 15, batch_first=True)
        self.dense = nn.Sequential(nn.Linear(15, 64), nn.ReLU(), nn.Dropout(0.3))
        for inputs, outputs in [(22, 32), (32, 16)]:
            self.dnn.extend([nn.Linear(inputs, outputs), nn.GELU(), nn.BatchNorm1d(outputs), nn.Dropout(0.1)])
        self.head = nn.Sequential(nn.Linear(128 + 64 + 16, 64), nn.GELU(), nn.Dropout(0.3), nn.Linear(64, 5))

    def forward(self, log_mel, mfcc, voice):
        seen = self.vit(self.embedding(log_mel.reshape(-1, 30, 1000)) + self.positions)
        heard = self.dense(self.lstm(self.cnn(mfcc.mT).mT)[0][:, -1])
        return self.head(torch.cat([seen, heard, self.dnn(voice[:, 0])], dim=1)).sigmoid()


def focal_loss(p, y):
    return -(y * (1 - p) ** 2 * (p + 1e-7).log() + (1 - y) * p**2 * (1 - p + 1e-7).log()).mean()
