"""Times the benchmark's models in PyTorch's eager mode, and prints a figure for each workload that is named."""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import nn

Step = Callable[[], object]
CLASSES = 100


def unit(channels: int, filters: int, side: int, stride: int, groups: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(channels, filters, side, stride, side // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(filters), nn.ReLU(inplace=True)]


class Residual(nn.Module):
    def __init__(self, channels: int, filters: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(*unit(channels, filters, 3, stride), *unit(filters, filters, 3, 1)[:-1])
        self.shortcut = nn.Sequential(*([] if stride == 1 else unit(channels, filters, 1, stride)[:-1]))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.branch(images).add_(self.shortcut(images)).relu_()


class Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.LSTM(64, 200)
        self.output = nn.Linear(200, 64)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.output(self.cells(sequences)[0]).flatten(0, 1)


def classifier(layers: list[nn.Module], channels: int) -> nn.Module:
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, CLASSES))


def resnet18() -> nn.Module:
    layers = [*unit(3, 64, 7, 2), nn.MaxPool2d(3, 2, 1), Residual(64, 64, 1), Residual(64, 64, 1)]
    for filters in 128, 256, 512:
        layers += [Residual(filters // 2, filters, 2), Residual(filters, filters, 1)]
    return classifier(layers, 512)


def vgg() -> nn.Module:
    layers: list[nn.Module] = []
    for channels, filters in (3, 64), (64, 128), (128, 256):
        for inputs in channels, filters:
            layers += [nn.Conv2d(inputs, filters, 3, padding=1), nn.ReLU(inplace=True)]
        layers.append(nn.MaxPool2d(2))
    return classifier(layers, 256)


def mobilenet() -> nn.Module:
    layers = unit(3, 32, 3, 2)
    channels = 32
    for filters in [64] + 2 * [128] + 2 * [256] + 6 * [512] + 2 * [1024]:
        stride = 2 if filters > max(channels, 64) else 1
        layers += unit(channels, channels, 3, stride, channels) + unit(channels, filters, 1, 1)
        channels = filters
    return classifier(layers, channels)


def mlp() -> nn.Module:
    return nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10))


def lenet() -> nn.Module:
    first = [nn.Conv2d(1, 20, 5), nn.ReLU(), nn.MaxPool2d(2)]
    second = [nn.Conv2d(20, 50, 5), nn.ReLU(), nn.BatchNorm2d(50), nn.MaxPool2d(2)]
    return nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(800, 500), nn.ReLU(), nn.Linear(500, 10))


def fit(network: nn.Module, features: torch.Tensor) -> Step:
    rows, classes = network(features).shape
    labels = torch.randint(classes, (rows,))
    adam = torch.optim.Adam(network.parameters(), 1e-5, fused=True)

    def step() -> float:
        adam.zero_grad()
        loss = nn.functional.cross_entropy(network(features), labels)
        loss.backward()
        adam.step()
        return loss.item()

    return step


def predict(network: nn.Module, features: torch.Tensor) -> Step:
    network.eval()
    return torch.inference_mode()(lambda: network(features).softmax(1))


WORKLOADS = {
    "model/mlp-fit": (fit, mlp, (64, 784)),
    "model/lenet-fit": (fit, lenet, (64, 1, 28, 28)),
    "model/lstm-fit": (fit, Lstm, (30, 32, 64)),
    "model/mlp-predict-one": (predict, mlp, (1, 784)),
    "model/lenet-predict": (predict, lenet, (32, 1, 28, 28)),
    "network/resnet18-fit": (fit, resnet18, (8, 3, 128, 128)),
    "network/resnet18-predict": (predict, resnet18, (1, 3, 224, 224)),
    "network/vgg-fit": (fit, vgg, (16, 3, 32, 32)),
    "network/vgg-predict": (predict, vgg, (16, 3, 32, 32)),
    "network/mobilenet-fit": (fit, mobilenet, (8, 3, 128, 128)),
    "network/mobilenet-predict": (predict, mobilenet, (1, 3, 224, 224)),
}


def mean_nanos(step: Step, seconds: float) -> float:
    start = time.perf_counter()
    calls = 0
    while (elapsed := time.perf_counter() - start) < seconds:
        step()
        calls += 1
    return 1e9 * elapsed / calls


def median_nanos(step: Step) -> float:
    mean_nanos(step, 1)
    return statistics.median(mean_nanos(step, 0.08) for _ in range(7))


def main() -> None:
    for name in filter(WORKLOADS.__contains__, sys.argv[1:]):
        use, build, shape = WORKLOADS[name]
        print("FIGURE", name, median_nanos(use(build(), torch.rand(shape) - 0.5)), 0, sep="\t")


if __name__ == "__main__":
    main()
