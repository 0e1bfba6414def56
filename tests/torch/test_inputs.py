"""Networks read text, dicts, rows of data sets, and what other networks give."""

import pytest
import torch
from torch import nn
from torch.utils.data import TensorDataset

import plp
from tests.torch.test_queries import DIGITS, is_grounded, neural

EMBEDDED = """
nn(encoder, [Text], Vector) :: encoded(Text, Vector).
nn(topic, Vector, T, [sport, food]) :: topic_of(Vector, T).
nn(alike, [A, B]) :: alike(A, B).
topic(Text, T) :- encoded(Text, V), topic_of(V, T).
agree(X, Y) :- encoded(X, A), encoded(Y, B), alike(A, B), topic(X, T), topic(Y, T).
"""


def test_an_embedding_is_computed_once_and_trained_through(device):
    table, topic, seen = nn.Embedding(9, 4).to(device), nn.Linear(4, 2).to(device), []

    def encoder(texts):
        seen.append(texts)
        return table(torch.tensor([*map(len, texts)], device=device))

    networks = {"encoder": encoder, "topic": topic, "alike": lambda a, b: (a * b).sum(1)}
    model = neural(EMBEDDED, networks, logits=True)
    found = model(
        ['agree("a", "bb")', 'agree(said, "ccc")', 'agree("dddd", "a")'], said=["", "bb", ""]
    )
    assert [sorted(each) for each in seen] == [["a", "a", "bb", "bb", "ccc", "dddd"]]
    a, b = encoder(["a", "bb", "dddd"]), encoder(["bb", "ccc", "a"])
    expected = (a * b).sum(1).sigmoid() * (topic(a).softmax(1) * topic(b).softmax(1)).sum(1)
    torch.testing.assert_close(found.exp(), expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.sum(), table.weight) for each in (found.exp(), expected))
    )


def test_an_embedding_may_read_another_and_be_a_dict():
    text = "nn(twice, [X], Y) :: twice(X, Y). nn(last, [X]) :: f(X). "
    networks = {"twice": lambda x: {"p": 2 * x["p"]}, "last": lambda x: x["p"]}
    model = neural(text + "q :- twice(x, A), twice(A, B), f(A), f(B).", networks)
    assert model("q", x={"p": torch.tensor([0.1, 0.2])}).exp().tolist() == pytest.approx(
        [0.08, 0.32]
    )


@pytest.mark.parametrize(
    "tokens",
    [
        {"ids": torch.tensor([[1.0, 2], [3, 4]]), "word": [["a", "bb"], ["ccc", "dddd"]]},
        [
            {"ids": torch.tensor([1.0, 2]), "word": ["a", "bb"]},
            [{"ids": torch.tensor(3.0), "word": "ccc"}, {"ids": torch.tensor(4.0), "word": "dddd"}],
        ],
    ],
)
def test_a_network_gets_a_dict(tokens):
    def net(token):
        assert token["ids"].tolist() == [*map(len, token["word"])]
        return token["ids"] / 10

    model = neural("nn(net, [token(I)]) :: f(I).", {"net": net})
    assert model("f(0), f(1)", token=tokens).exp().tolist() == pytest.approx([0.02, 0.12])
    assert model(["f(1)", "f(0)"], token=tokens).exp().tolist() == pytest.approx([0.2, 0.3])


def test_a_list_in_the_program_is_one_input():
    model = neural(
        "nn(net, [L]) :: f(L).", {"net": lambda x: torch.tensor([1 / len(x[0])] * len(x))}
    )
    assert model(["f([a, b])", "f([c, d])"]).exp().tolist() == [0.5, 0.5]


ROWS = torch.tensor([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1], [0.1, 0.8, 0.1]])


@pytest.mark.parametrize(
    ("source", "row"),
    [(ROWS, "{}"), (ROWS.numpy(), "{}"), ([*ROWS], "{}"), (TensorDataset(ROWS, ROWS), "{}, 0")],
)
def test_rows_of_a_data_set_share_a_circuit(source, row):
    model = neural(DIGITS, sources={"train": source})

    def goal(one, other):
        return f"addition(tensor(train({row.format(one)})), tensor(train({row.format(other)})), 0)"

    assert model([goal(0, 1), goal(2, 0), goal(1, 1)]).exp().tolist() == pytest.approx(
        [0.12, 0.02, 0.6]
    )
    assert not is_grounded(model, [goal(1, 2), goal(2, 2)])
    assert model(goal(1, 2)).exp().item() == pytest.approx(0.06)


def test_a_program_may_take_a_row_apart():
    model = neural(
        DIGITS + "next(tensor(train(I))) :- J is I + 1, digit(tensor(train(J)), 1).",
        sources={"train": ROWS},
    )
    assert model(
        ["next(tensor(train(0)))", "next(tensor(train(1)))"]
    ).exp().tolist() == pytest.approx([0.3, 0.8])


def test_a_tensor_may_have_the_name_of_a_setting():
    model = neural(DIGITS)
    found = model("addition(samples, memory, 0)", samples=ROWS, memory=ROWS, timeout=60)
    torch.testing.assert_close(found.exp(), ROWS[:, 0] ** 2)


def test_a_call_adds_to_what_a_query_is_given():
    query = neural(DIGITS).query("digit(a, 1)", given="\\+ digit(a, 0)", log=False)
    assert query(a=ROWS[:1]).item() == pytest.approx(3 / 8)
    assert query(a=ROWS[:1], given={"digit(a, 2)": False}, timeout=60).item() == pytest.approx(1)


@pytest.mark.parametrize(
    ("goal", "inputs", "message"),
    [
        ("digit(tensor(train(3)), 1)", {}, r"tensor\(train\(3\)\), which is not there"),
        ("digit(tensor(pairs(0)), 1)", {}, "a list, and not one item"),
        ("digit(a(2), 1)", {"a": [["x"]]}, r"a\(2\), which is not there"),
        ("digit(a, 1)", {"a": [torch.zeros(2), torch.zeros(3)]}, "do not make one batch"),
        ("digit(a, 1)", {"a": "text"}, "a must be a tensor"),
        ("digit(a, 1)", {"a": {"x": [1], "y": [1, 2]}}, "entries of a differ"),
        (["digit(b, 1)"], {"a": ROWS[:1]}, "needs a tensor called b"),
    ],
)
def test_mistakes_are_named(goal, inputs, message):
    sources = {"train": ROWS, "pairs": TensorDataset(ROWS, ROWS)}
    with pytest.raises(plp.PlpError, match=message):
        neural(DIGITS, {"net": nn.Identity()}, sources=sources)(goal, **inputs)
