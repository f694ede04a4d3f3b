"""Fine-tune the first three stages of ResNet-18 on the stills. Needs PyTorch."""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from torch.nn import functional

from hsdaemon.learning.expression.shape import BLOCKS, INPUT_SIDE
from hsdaemon.learning.expression.stills import VOTED, read_filed, read_voted

BACKBONE = "timm/resnet18.a1_in1k"
SIDES = (64,) * 17 + (INPUT_SIDE,) * 7
"""The input's side in each epoch. Small pictures teach most of it at less cost."""
PEAK_RATE = 1e-2
"""High, because these pretrained weights are about ten times the usual size."""
BATCH = 64
FILED_FEAR_SHARE = 0.25
"""How much of the large and noisy `fear` folder each epoch sees."""
FILED_AS = {
    "fear": (0.05, 0.02, 0.2, 0.15, 0.1, 0.1, 0.8),
    "disgust": (0.01, 0.005, 0.01, 0.03, 0.08, 0.8, 0.02),
}
"""The assumed chance that a face of each VOTED emotion is filed under fear or disgust."""

type Weights = dict[str, Any]


def load_backbone() -> Weights:
    """Return the pretrained stages, made to take grey pictures, and a new last layer."""
    stored = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    weights = {
        name: torch.tensor(array)
        for name, array in stored.items()
        if not name.startswith(("layer4", "fc")) and array.ndim
    }
    weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)
    weights["fc.weight"] = torch.zeros(len(VOTED), 256)
    weights["fc.bias"] = torch.zeros(len(VOTED))
    for name, tensor in weights.items():
        if tensor.ndim == 4:
            weights[name] = tensor.contiguous(memory_format=torch.channels_last)
        weights[name].requires_grad_("running" not in name)
    return weights


def forward(weights: Weights, faces: Any, side: int, *, training: bool) -> Any:
    """Return the logits of (faces, 1, 48, 48) grey levels."""

    def convolve(x: Any, kernel: str, norm: str, stride: int = 1) -> Any:
        weight = weights[f"{kernel}.weight"]
        x = functional.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2)
        parts = (weights[f"{norm}.{p}"] for p in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(x, *parts, training=training)

    x = functional.interpolate(functional.instance_norm(faces), size=side, mode="bilinear")
    with torch.autocast("cpu", torch.bfloat16):
        x = convolve(x.to(memory_format=torch.channels_last), "conv1", "bn1", 2)
        x = functional.max_pool2d(x, 3, 2, 1).relu()
        for block in BLOCKS:
            shrinks = f"{block}.downsample.0.weight" in weights
            y = convolve(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1).relu_()
            y = convolve(y, f"{block}.conv2", f"{block}.bn2")
            if shrinks:
                x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
            x = (x + y).relu_()
    return functional.linear(x.float().mean((2, 3)), weights["fc.weight"], weights["fc.bias"])


def augment(faces: Any) -> Any:
    """Vary framing, light and sharpness as cameras do, and hide some mouths as speech does."""
    count = len(faces)

    def spread(width: float, *shape: int) -> Any:
        return (torch.rand(count, *shape) * 2 - 1) * width

    turn, zoom, mirror = spread(0.2), (spread(0.12) - 0.03).exp(), spread(1).sign()
    cos, sin = turn.cos() * zoom, turn.sin() * zoom
    moves = torch.stack([cos * mirror, -sin, spread(0.08), sin * mirror, cos, spread(0.08)], 1)
    grid = functional.affine_grid(moves.view(-1, 2, 3), faces.shape, align_corners=False)
    faces = functional.grid_sample(faces / 255, grid, padding_mode="border", align_corners=False)
    across, down = grid[:, None, :, :, 0], grid[:, None, :, :, 1]
    faces = faces.clamp(min=0) ** spread(0.4, 1, 1, 1).exp() * (1 + spread(0.3, 1, 1, 1) * across)
    blurred = functional.avg_pool2d(faces, 3, 1, 1, count_include_pad=False)
    faces = torch.lerp(faces, blurred, spread(1, 1, 1, 1).clamp(min=0))
    mouth = (across.abs() < 0.3 + spread(0.08, 1, 1, 1)) & (down > 0.36 + spread(0.08, 1, 1, 1))
    hidden = mouth & (torch.rand(count, 1, 1, 1) < 0.15)
    return torch.where(hidden, faces.mean((2, 3), keepdim=True), faces) * 255


def train(data: Path, checkpoint: Path) -> None:
    """Learn the raters' shares, saving the weights after each epoch."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    weights = load_backbone()
    stills, filed = read_voted(data), read_filed(data)
    voted, tune = stills["train"], stills["tune"]
    images = torch.tensor(np.concatenate([voted.images, filed.images]))[:, None]
    chances = np.array([FILED_AS[emotion] for emotion in filed.emotions], np.float32)
    targets = torch.tensor(np.concatenate([voted.shares, chances]))
    is_fear = filed.emotions == "fear"
    fear = len(voted.images) + np.flatnonzero(is_fear)
    always = np.setdiff1d(np.arange(len(images)), fear)
    fear_count = round(FILED_FEAR_SHARE * len(fear))
    steps = (len(always) + fear_count) // BATCH
    learned = [tensor for tensor in weights.values() if tensor.requires_grad]
    optimiser = torch.optim.AdamW(learned, PEAK_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        PEAK_RATE,
        total_steps=steps * len(SIDES),
        pct_start=0.1,
        anneal_strategy="linear",
    )
    for epoch, side in enumerate(SIDES):
        order = random.permutation([*always, *random.choice(fear, fear_count, replace=False)])
        for batch in torch.tensor(order[: steps * BATCH]).view(steps, BATCH):
            logs = forward(weights, augment(images[batch]), side, training=True).log_softmax(1)
            by_votes = (logs * targets[batch]).sum(1)
            by_filing = (logs.exp() * targets[batch]).sum(1).log()
            optimiser.zero_grad()
            (-torch.where(batch < len(voted.images), by_votes, by_filing).mean()).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            parts = torch.tensor(tune.images)[:, None].float().split(BATCH)
            logits = torch.cat([forward(weights, part, side, training=False) for part in parts])
        accuracy = np.mean(np.array(VOTED)[logits.argmax(1)] == tune.emotions)
        print(f"epoch {epoch + 1}: {accuracy:.3f} after {time.process_time():.0f} s", flush=True)
        np.savez(checkpoint, **{name: tensor.detach().numpy() for name, tensor in weights.items()})


if __name__ == "__main__":
    train(*map(Path, sys.argv[1:]))
