"""The next model to fit: the response's scale, each predictor's form, and interactions."""

from .pipeline import recommend_model
from .records import FormChoice, ProductSummary, Recommendation

__all__ = ["FormChoice", "ProductSummary", "Recommendation", "recommend_model"]
