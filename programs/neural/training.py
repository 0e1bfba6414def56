"""What the examples share: scikit-learn's digits, a step of training, and the command line."""

import argparse
from pathlib import Path

import torch
from matplotlib.figure import Figure

import plp


def program(name):
    return plp.load(Path(__file__).with_name(f"{name}.pl"))


def digits():
    """For training and then held out: a list of the 8 x 8 images of each digit."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    images, labels = load_digits(return_X_y=True)
    images = torch.tensor(images / 16).float().reshape(-1, 1, 8, 8)
    parts = train_test_split(range(len(labels)), stratify=labels, random_state=0)
    return [[images[part][labels[part] == digit] for digit in range(10)] for part in parts]


def written(symbols, images):
    """A random image of each symbol in a tensor. `images[s]` has those of the symbol s."""
    sizes = torch.tensor([len(each) for each in images])
    among = (torch.rand(symbols.shape) * sizes[symbols]).long()
    return torch.cat(images)[(sizes.cumsum(0) - sizes)[symbols] + among]


def accuracy(reader, images):
    right = [reader(each).argmax(1) == symbol for symbol, each in enumerate(images)]
    return torch.cat(right).float().mean().item()


def descend(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


def is_time_to_test(step, steps):
    return step % max(1, steps // 10) == 0 or step == steps


def run(train, description, steps, arguments, **numbers):
    """Train, print and plot. `train` yields a step, its loss, and some accuracies by name."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    for name, default in {"steps": steps, "seed": 0, **numbers}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--plot", default="curves.png")
    options = vars(parser.parse_args(arguments))
    if any(options[name] < 1 for name in ["steps", *numbers]):
        parser.error("a count is at least 1")
    torch.manual_seed(options.pop("seed"))
    path, curves = options.pop("plot"), []
    for step, loss, accuracies in train(**options):
        shares = ", ".join(f"{name} {share:.1%}" for name, share in accuracies.items())
        print(f"step {step}: loss {loss:.3f}; {shares}", flush=True)
        curves.append((step, loss, accuracies))
    plot(curves, description.splitlines()[0], path)
    print(f"The curves are in {path}")
    return curves[-1][2]


def plot(curves, title, path):
    steps, losses, accuracies = zip(*curves, strict=True)
    figure = Figure(figsize=(8, 3), layout="constrained")
    figure.suptitle(title)
    left, right = figure.subplots(1, 2)
    left.plot(steps, losses)
    left.set(xlabel="step", ylabel="loss")
    for name in accuracies[0]:
        right.plot(steps, [each[name] for each in accuracies], label=name)
    right.set(xlabel="step", ylabel="held-out accuracy", ylim=(0, 1.02))
    right.legend()
    figure.savefig(path)
