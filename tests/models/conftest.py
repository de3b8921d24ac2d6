from functools import cache

import pytest

from emdb.config.profiles import Choices
from emdb.models.registry import Models


@pytest.fixture(scope="session")
def model_name(tmp_path_factory):
    """A hub name as it is; for a builder in tiny.py, the folder that it fills."""

    @cache
    def name_of(name):
        from tests.models import tiny

        return getattr(tiny, name)(tmp_path_factory.mktemp(name)) if hasattr(tiny, name) else name

    return name_of


@pytest.fixture(scope="module")
def load_chat(model_name):
    """The adapter for transformers, which a text model gets only on a GPU that has room for it."""
    from emdb.models.language.chat import ChatModel

    return cache(lambda name: ChatModel(model_name(name)))


@pytest.fixture(scope="module")
def load(model_name):
    """A role's adapter, picked as a user's choice of model would pick it."""
    return cache(lambda role, name: getattr(Models(Choices("cpu", {role: model_name(name)})), role))
