"""Settings, validated once. Every default lives in this package."""

from palladio_ray.config.load import load_settings, validate
from palladio_ray.config.settings import Settings

__all__ = ["Settings", "load_settings", "validate"]
