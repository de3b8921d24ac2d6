"""Videos with several sound tracks."""

import av
import numpy as np

RATE = 16_000


def sound_tracks(path, tracks):
    """Each track is samples x channels at 16 kHz, with its tags. The sound is stored without loss."""
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", rate=1, width=32, height=32)
        streams = [
            container.add_stream("pcm_s16le", rate=RATE, layout=f"{samples.shape[1]} channels")
            for samples, _ in tracks
        ]
        for stream, (_, tags) in zip(streams, tracks, strict=True):
            stream.metadata.update(tags)
        for second in range(len(tracks[0][0]) // RATE):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            frame.pts = second
            container.mux(video.encode(frame))
            for stream, (samples, _) in zip(streams, tracks, strict=True):
                part = np.int16(samples[second * RATE :][:RATE] * 32_767).reshape(1, -1)
                block = av.AudioFrame.from_ndarray(part, format="s16", layout=stream.codec_context.layout)
                block.sample_rate, block.pts = RATE, second * RATE
                container.mux(stream.encode(block))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path
