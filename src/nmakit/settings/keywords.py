"""The check of a dataclass's fields."""

from nmakit.settings.declarations import check_fields as check_fields
