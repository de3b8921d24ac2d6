"""Each time that a kind of thing comes into view, from the tracks."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import compress
from weakref import WeakKeyDictionary

from emdb.config import names as config
from emdb.config.tracks import SURE_LABEL
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.crops import crop_vectors, crops, match
from emdb.query.memory.names import detector_labels, known_names, named
from emdb.query.memory.tracks import followed_objects
from emdb.schemas.footage import Floats, Picture
from emdb.schemas.results import Detection

_KIND_VECTORS: WeakKeyDictionary[Library, Floats] = WeakKeyDictionary()  # they take a second to make


@dataclass(frozen=True)
class Visit:
    """One object's stay in view. Nobody is recognised, so whoever leaves and returns makes two."""

    span: Span
    label: str
    time_s: float  # of its best view
    box: Detection  # in that view
    crop: Picture = field(repr=False)  # of that box
    needs_look: bool = False  # the subject says more than its kind, which the embedder checks only roughly


@dataclass(frozen=True)
class _Kind:
    labels: frozenset[str]
    is_described: bool  # the subject says more than the labels do, such as a colour


def find_visits(library: Library, footage: Footage, subject: str, span: Span) -> list[Visit] | None:
    """In order of their start, and drawn from the span alone. The detector is not run.

    None where the tracks cannot tell: the objects stage has not read the video, the detector does not look
    for such things and none was found, or none of them looks as the subject describes.
    """
    video = footage.video
    if "objects" not in video.stages or not video.has_picture or not library.models.name("detector"):
        return None
    if (kind := _kind_of(library, subject)) is None:
        return None
    labels = kind.labels
    parts = (followed.between(span.start_s, span.reach_s) for followed in followed_objects(library, footage))
    # People keep their label and nothing else gains it, which spares naming the rest.
    objects = [part for part in parts if part and (part.label == SURE_LABEL) == (SURE_LABEL in labels)]
    objects = [followed for followed in named(library, video, objects) if followed.label in labels]
    if not objects:
        return [] if labels & set(detector_labels(library)) else None
    pictures = crops(library, video.content_hash, [(it.time_s, it.box) for it in objects])
    visits = [
        Visit(Span(it.start_s, it.end_s), it.label, it.time_s, replace(it.box, label=it.label), picture)
        for it, picture in zip(objects, pictures, strict=True)
    ]
    return _as_described(library, visits, subject) if kind.is_described else visits


def _kind_of(library: Library, subject: str) -> _Kind | None:
    """The name or group that is nearest in meaning to the subject, or to one of its words."""
    names = known_names(library)
    groups = {group: frozenset(members) & set(names) for group, members in config.GROUPS.items()}
    kinds = {name: frozenset([name]) for name in names} | {name: own for name, own in groups.items() if own}
    ordered, embedder = tuple(kinds), library.models.text_embedder
    if library not in _KIND_VECTORS:
        _KIND_VECTORS[library] = embedder.embed(ordered)
    whole, *words = embedder.embed([subject, *subject.split()]) @ _KIND_VECTORS[library].T
    in_words = [int(word.argmax()) for word in words if word.max() >= config.SAME_WORD_SIMILARITY]
    if in_words and SURE_LABEL in kinds[ordered[in_words[0]]]:
        best = in_words[0]  # as a whole, "a man with a bag" is nearest to "bag"
    elif whole.max() >= config.KIND_SIMILARITY:
        best = int(whole.argmax())
    elif in_words:
        best = max(in_words, key=whole.__getitem__)
    else:
        return None
    is_described = whole[best] < config.SAME_WORD_SIMILARITY or ordered[best] in config.DESCRIBED_PEOPLE
    return _Kind(kinds[ordered[best]], bool(is_described))


def _as_described(library: Library, visits: list[Visit], subject: str) -> list[Visit] | None:
    """Each crop is scored against its own label, which cancels how clear it is."""
    vectors = crop_vectors(library, [visit.crop for visit in visits])
    odds = match(library, vectors, [subject, *(f"a {visit.label}" for visit in visits)])
    fits = odds[:, 0] - odds[:, 1:].diagonal()
    if fits.max() < config.LEAST_FIT:
        return None
    is_kept = fits >= fits.max() - config.FIT_MARGIN
    return [replace(visit, needs_look=True) for visit in compress(visits, is_kept)]
