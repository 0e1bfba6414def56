"""Learn to read handwritten digits from nothing but the sums of pairs of numbers.

    python programs/neural/addition.py [--places 15] [--steps N] [--plot FILE]

It needs torch, scikit-learn and matplotlib.
"""

import argparse
from pathlib import Path

import torch
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

import plp
from plp.torch import NeuralModel

IMAGES_A_STEP = 240


def digits():
    """Images and their digits, for training and then held out."""
    images, labels = load_digits(return_X_y=True)
    parts = train_test_split(images / 16, labels, stratify=labels, random_state=0)
    train, test, train_labels, test_labels = map(torch.tensor, parts)
    return (train.float(), train_labels), (test.float(), test_labels)


def additions(images, labels, places):
    """Pairs of numbers in images, and the digits of their sums. The labels go no further."""
    picked = torch.randint(len(images), (2, max(1, IMAGES_A_STEP // 2 // places), places))
    total = nn.functional.pad(labels[picked].sum(0), (0, 1))
    for place in range(places):
        total[:, place + 1] += total[:, place] // 10
    return {"a": images[picked[0]], "b": images[picked[1]], "total": total % 10}


def train(places, steps, seed=0):
    """Yield the step, the loss for each place, and the accuracy on held-out images."""
    torch.manual_seed(seed)
    training, (test_images, test_labels) = digits()
    reader = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10))
    program = plp.load(Path(__file__).with_name("addition.pl"))
    adds_up = NeuralModel(program, {"reader": reader}, logits=True).query(f"adds_up({places})")
    optimiser = torch.optim.Adam(adds_up.parameters(), lr=0.01)
    for step in range(1, steps + 1):
        loss = -adds_up(**additions(*training, places)).mean() / places
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 20 == 0:
            yield (
                step,
                loss.item(),
                (reader(test_images).argmax(1) == test_labels).float().mean().item(),
            )


def plot(curves, places, path):
    steps, losses, accuracies = zip(*curves, strict=True)
    figure = Figure(figsize=(8, 3), layout="constrained")
    figure.suptitle(f"Digits learned from the sums of two {places}-digit numbers")
    left, right = figure.subplots(1, 2)
    left.plot(steps, losses)
    left.set(xlabel="step", ylabel="loss for each place")
    right.plot(steps, accuracies)
    right.set(xlabel="step", ylabel="held-out digit accuracy", ylim=(0, 1))
    figure.savefig(path)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--places", type=int, default=1, help="the digits in each number")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--plot", default="addition.png")
    options = parser.parse_args(arguments)
    if options.places < 1 or options.steps < 20:
        parser.error("it takes at least 1 place and 20 steps")
    curves = list(train(options.places, options.steps))
    plot(curves, options.places, options.plot)
    print(f"{curves[-1][2]:.1%} of held-out digits are read right; see {options.plot}")
    return curves[-1][2]


if __name__ == "__main__":
    main()
