"""Failures that a user can mend. Each message is one line and says what to do next."""


class EmdbError(Exception):
    """Base of every error that emdb reports without a traceback."""


class InputError(EmdbError):
    """An argument, query or text file is wrong, or past a limit."""


class MediaError(EmdbError):
    """A file cannot be read as video."""


class ModelError(EmdbError):
    """A model cannot be fetched, loaded or reached."""


class StoreError(EmdbError):
    """The database cannot be opened or written."""
