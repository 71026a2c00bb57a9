"""The settings of `read`."""

from nmakit.settings.reading import DIRECTIONS, FIRST_VS_SECOND, SECOND_VS_FIRST
from nmakit.settings.reading import ReadOptions as Options

__all__ = ["DIRECTIONS", "FIRST_VS_SECOND", "SECOND_VS_FIRST", "Options"]
