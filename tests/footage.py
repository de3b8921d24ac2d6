"""Real encoded video for tests."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import ImageColor

SCENES = (("red", 6), ("green", 6), ("blue", 6))
SOUND_RATE = 48_000


def make_video(path, scenes=SCENES, *, fps=5, size=(96, 64), sound=False, moving=True, **encoding):
    """Each scene is a plain colour for that many seconds, with a small white square on it."""
    width, height = size
    side = max(2, height // 8)
    colours = [ImageColor.getrgb(name) for name, seconds in scenes for _ in range(round(seconds * fps))]

    def picture(index):
        pixels = np.full((height, width, 3), colours[index], np.uint8)
        left = int(index / fps * side / 2) % (width - side) if moving else 0
        pixels[side : 2 * side, left : left + side] = 255
        return pixels

    samples = tone(len(colours) / fps) if sound else None
    return write_video(path, map(picture, range(len(colours))), fps=fps, samples=samples, **encoding)


def make_sound(path, duration_s, codec=None):
    """A tone, with no picture."""
    with av.open(f"file:{path}", "w") as container:
        audio = container.add_stream(codec or container.default_audio_codec, rate=SOUND_RATE, layout="mono")
        block = av.AudioFrame.from_ndarray(tone(duration_s)[None], format="fltp", layout="mono")
        block.sample_rate, block.pts = SOUND_RATE, 0
        container.mux([*audio.encode(block), *audio.encode(None)])
    return path


def tone(duration_s, spans_s=None):
    """440 Hz, throughout or over the given spans only."""
    times_s = np.arange(round(duration_s * SOUND_RATE)) / SOUND_RATE
    heard = sum((start <= times_s) & (times_s < end) for start, end in spans_s or [(0, duration_s)])
    return (0.5 * heard * np.sin(2 * np.pi * 440 * times_s)).astype(np.float32)


def write_video(
    path,
    pictures,
    *,
    fps=5,
    samples=None,
    codec="libx264",
    pix_fmt="yuv420p",
    codec_options=None,
    container_options=None,
    prepare=None,
    tags=None,
    chapters=(),
):
    """Encode RGB arrays, a keyframe a second. `prepare` is handed the video stream before the first one."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", container_options=container_options) as container:
        container.metadata.update(tags or {})
        container.set_chapters(
            [
                {
                    "id": n,
                    "start": start_s,
                    "end": end_s,
                    "time_base": Fraction(1),
                    "metadata": {"title": title},
                }
                for n, (start_s, end_s, title) in enumerate(chapters, 1)
            ]
        )
        video = container.add_stream(codec, rate=Fraction(fps).limit_denominator(1001), options=codec_options)
        encoder = video.codec_context
        encoder.pix_fmt, encoder.gop_size, encoder.thread_count = pix_fmt, max(1, round(fps)), 1
        audio = None if samples is None else container.add_stream("aac", rate=SOUND_RATE, layout="mono")
        for index, pixels in enumerate(pictures):
            if index == 0:
                encoder.height, encoder.width = pixels.shape[:2]
                if prepare:
                    prepare(video)
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = index
            container.mux(video.encode(frame))
            if audio:
                first, last = (round(edge / fps * SOUND_RATE) for edge in (index, index + 1))
                block = av.AudioFrame.from_ndarray(samples[None, first:last], format="fltp", layout="mono")
                block.sample_rate, block.pts = SOUND_RATE, first
                container.mux(audio.encode(block))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path
