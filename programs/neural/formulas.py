"""Learn to read handwritten formulas from their values alone.

    python programs/neural/formulas.py [--symbols 7] [--steps N] [--plot FILE]

The digits are scikit-learn's, and the operators are drawn with random strokes.
"""

import torch
from torch import nn
from training import descend, digits, is_time_to_test, program, run, written

from plp.torch import NeuralModel

# The strokes of + - * /, from one point to another within a square.
ACROSS, UP, RISING, FALLING = (-1, 0, 1, 0), (0, -1, 0, 1), (-1, 1, 1, -1), (-1, -1, 1, 1)
STROKES = [[ACROSS, UP], [ACROSS], [RISING, FALLING], [RISING]]
DIVIDE = 3


def operators(count):
    """A list of the 8 x 8 images of each operator."""
    pixels = torch.cartesian_prod(*[torch.linspace(-1.4, 1.4, 8)] * 2).flip(1)
    along, images = torch.linspace(0, 1, 12)[:, None], []
    for strokes in STROKES:
        ends = torch.tensor(strokes).reshape(-1, 2, 1, 2) + 0.15 * torch.randn(count, 1, 2, 1, 2)
        points = torch.lerp(ends[:, :, 0], ends[:, :, 1], along).flatten(1, 2)
        distances = torch.cdist(pixels.expand(count, -1, -1), points).amin(2)
        images.append((-((distances / 0.3) ** 2)).exp().reshape(count, 1, 8, 8))
    return images


def formulas(images, count, symbols):
    """Rows of images, and the value of each row."""
    numbers = torch.randint(10, (count, symbols // 2 + 1))
    signs = torch.randint(4, (count, symbols // 2))
    divisors = numbers[:, 1:]
    divisors += (signs == DIVIDE) * (divisors == 0) * torch.randint(1, 10, divisors.shape)
    shown = torch.empty(count, symbols, dtype=torch.long)
    shown[:, 0::2], shown[:, 1::2] = numbers, 10 + signs
    values = [eval("".join("0123456789+-*/"[each] for each in row)) for row in shown.tolist()]
    return written(shown, images), values


def distorted(images):
    """Half of them a little turned, stretched and moved, so that few images teach more."""
    flat = images.flatten(0, 1)
    maps = torch.eye(2, 3) + 0.1 * torch.randn(len(flat), 2, 3) * torch.randint(
        2, (len(flat), 1, 1)
    )
    grid = nn.functional.affine_grid(maps, flat.shape, align_corners=False)
    return nn.functional.grid_sample(flat, grid, align_corners=False).reshape(images.shape)


def reader(classes, width):
    return nn.Sequential(
        *(nn.Conv2d(1, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()),
        *(
            nn.Conv2d(width, 2 * width, 3, stride=2, padding=1),
            nn.BatchNorm2d(2 * width),
            nn.ReLU(),
        ),
        *(nn.Flatten(), nn.Linear(32 * width, 128), nn.ReLU(), nn.Linear(128, classes)),
    )


def train(steps, symbols):
    if symbols % 2 == 0:
        raise SystemExit("a formula has an odd number of symbols")
    training, held_out = (each + operators(500) for each in digits())
    test_images, test_values = formulas(held_out, 300, symbols)
    networks = {"digits": reader(10, 32), "operators": reader(4, 4)}
    model = NeuralModel(program("formulas"), networks, logits=True, top_k=10)
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, total_steps=steps + 1)
    goal = f"value({symbols}, V)"
    for step in range(1, steps + 1):
        images, values = formulas(training, 32, symbols)
        loss = descend(
            optimiser, model.semantic_loss(goal, symbol=distorted(images), target=values)
        )
        schedule.step()
        if is_time_to_test(step, steps):
            found = model.eval().predict(goal, symbol=test_images, top_k=1).labels
            right = torch.tensor(found).isclose(torch.tensor(test_values), atol=1e-5)
            yield step, loss, {"values": right.float().mean().item()}
            model.train()


def main(arguments=None):
    return run(train, __doc__, 1500, arguments, symbols=7)


if __name__ == "__main__":
    main()
