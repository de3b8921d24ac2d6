from emdb.store.disk.files import flushing


def test_all_that_a_commit_adds_is_flushed_with_its_manifest_last(tmp_path, monkeypatch):
    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()

    flushed = []
    monkeypatch.setattr(
        "emdb.store.disk.files.flush", lambda path: flushed.append(path.relative_to(tmp_path))
    )
    write("t/data/old", "t/_versions/old", "t/_indices/old/file")
    with flushing(tmp_path / "t"):
        write("t/data/new", "t/_versions/new", "t/_indices/new/file", "t/_deletions/new")
    names = [path.as_posix() for path in flushed]
    assert names[-2:] == ["t/_versions/new", "t/_versions"]
    assert set(names[:-2]) == {
        *("t/data/new", "t/_indices/new/file", "t/_deletions/new"),
        *("t/data", "t/_indices/new", "t/_indices", "t/_deletions", "t"),
    }
