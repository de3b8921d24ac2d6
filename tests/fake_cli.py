"""The command line on fake models: python -m tests.fake_cli ARGS."""

from unittest.mock import patch

from emdb.cli import main
from tests.fakes import FakeModels

if __name__ == "__main__":
    with patch("emdb.models.registry.Models", FakeModels):
        main()
