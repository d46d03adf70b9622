"""The models. Each one's module is imported only when it is chosen."""

from palladio_ray.models.custom.code import CustomCode, custom_code
from palladio_ray.models.registry import build_model

__all__ = ["CustomCode", "build_model", "custom_code"]
