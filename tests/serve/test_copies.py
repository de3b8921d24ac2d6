from contextlib import closing

from emdb.media.probe import probe
from emdb.serve.copies import PlayableCopies
from tests.footage import make_video


def test_a_copy_is_reused_until_its_source_grows(db, tmp_path):
    file = make_video(tmp_path / "live.ts")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    db.ingest(file, only="frames")
    with closing(PlayableCopies(db)) as copies:
        short = copies.get(db.video("live"), file)
        assert copies.get(db.video("live"), file) == short and probe(short).duration_s < 12
        file.write_bytes(whole)
        db.ingest(file, only="frames")
        assert round(probe(copies.get(db.video("live"), file)).duration_s) == 18
