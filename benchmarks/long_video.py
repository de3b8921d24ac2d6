"""How ingest's time and peak memory grow with a video's length.

    python benchmarks/long_video.py VIDEO [--loops 10] [--only STAGES]

The video is played once and `--loops` times, each loop shifted and tinted so that no frame repeats.
Both are encoded alike, at one frame a second, with sound.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ingest_runs import ALL_STAGES, measure_ingest


def write_loops(source: Path, output: Path, loops: int) -> None:
    import av
    import numpy as np

    from emdb.config.media import SPEECH_RATE_HZ
    from emdb.media.audio import read_audio
    from emdb.media.pictures.frames import FrameReader

    sound = np.concatenate([np.zeros(0, np.float32), *read_audio(source)])
    with av.open(str(output), "w") as container:
        video = container.add_stream("libx264", rate=1, options={"preset": "veryfast"})
        audio = container.add_stream("aac", rate=SPEECH_RATE_HZ, layout="mono")
        second = 0
        for loop in range(loops):
            tint = np.random.default_rng(loop).uniform(0.85, 1.0, 3).astype(np.float32)
            for frame in FrameReader(source):
                pixels = (np.roll(frame.pixels, 2 * loop, axis=1) * tint).astype(np.uint8)
                if second == 0:
                    video.height, video.width = (side // 2 * 2 for side in pixels.shape[:2])
                picture = av.VideoFrame.from_ndarray(pixels, format="rgb24")
                heard = sound[int(frame.time_s) * SPEECH_RATE_HZ :][:SPEECH_RATE_HZ]
                samples = np.pad(heard, (0, SPEECH_RATE_HZ - len(heard)))[None]
                block = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
                picture.pts, block.pts, block.sample_rate = second, second * SPEECH_RATE_HZ, SPEECH_RATE_HZ
                container.mux([*video.encode(picture), *audio.encode(block)])
                second += 1
        container.mux([*video.encode(None), *audio.encode(None)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--loops", type=int, default=10)
    parser.add_argument("--only", default=ALL_STAGES)
    args = parser.parse_args()

    costs = []
    print("| loops | seconds | ratio | peak MB | ratio |\n|---|---|---|---|---|")
    for loops in (1, args.loops):
        with tempfile.TemporaryDirectory() as folder:
            looped = Path(folder, "looped.mp4")
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
                pool.submit(write_loops, args.video.absolute(), looped, loops).result()
            costs.append(cost := measure_ingest(Path(folder, "db"), looped, args.only))
        print(
            f"| {loops} | {cost.wall_s:.0f} | {cost.wall_s / costs[0].wall_s:.1f} "
            f"| {cost.peak_mb:.0f} | {cost.peak_mb / costs[0].peak_mb:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
