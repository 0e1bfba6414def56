"""Neural predicates and semantic loss: inference as a layer of a PyTorch model."""

from plp.torch.facts import Facts
from plp.torch.model import NeuralModel
from plp.torch.predict import Prediction
from plp.torch.query import Query
from plp.torch.semantic import semantic_loss

__all__ = ["Facts", "NeuralModel", "Prediction", "Query", "semantic_loss"]
