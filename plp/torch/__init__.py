"""Neural predicates and semantic loss: exact inference as a layer of a PyTorch model."""

from plp.torch.model import NeuralModel
from plp.torch.query import Query
from plp.torch.semantic import semantic_loss

__all__ = ["NeuralModel", "Query", "semantic_loss"]
