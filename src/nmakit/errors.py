"""The errors that nmakit raises on purpose."""


class NmakitError(Exception):
    """Base of every error whose message is written for the user."""


class DataError(NmakitError):
    """The data are unreadable, impossible or ambiguous."""


class ModelError(NmakitError):
    """The request makes no sense for these data, or cannot be met."""
