import io
import pickle

import numpy as np
import pytest

from emdb.models.runtime.checkpoints import read_checkpoint


@pytest.mark.parametrize("is_zip", [True, False])
def test_what_torch_saved_is_read_as_arrays(is_zip):
    torch = pytest.importorskip("torch")
    table = torch.arange(24.0).reshape(4, 6)
    tensors = {"view": table[1:, 2:].T, "half": table.half(), "brain": table.bfloat16(), "one": table[2, 3]}
    file = io.BytesIO()
    torch.save({"step": 7, "state": tensors}, file, _use_new_zipfile_serialization=is_zip)
    file.seek(0)
    saved = read_checkpoint(file)
    assert saved["step"] == 7
    for key, tensor in tensors.items():
        np.testing.assert_array_equal(saved["state"][key].astype(np.float32), tensor.float().numpy())


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path):
    class Intruder:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    with pytest.raises(pickle.UnpicklingError, match="more than weights"):
        read_checkpoint(io.BytesIO(pickle.dumps(Intruder())))
    assert not (tmp_path / "made").exists()
