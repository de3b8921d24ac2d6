"""Naming a detector's boxes with the embedder, and matching a question's subject to those names."""

_ANIMALS = (
    *("rabbit", "squirrel", "rat", "hamster", "fox", "wolf", "deer", "pig", "goat", "monkey", "lion"),
    *("tiger", "raccoon", "hedgehog", "kangaroo", "camel", "seal", "dolphin", "fish", "turtle", "frog"),
    *("lizard", "snake", "crab", "spider", "butterfly", "bee"),
)
# Everyday things that COCO's 80 classes lack, and that DETR therefore calls by the nearest of those.
FURTHER_NAMES = (
    *_ANIMALS,
    *("tractor", "forklift", "excavator", "scooter", "wheelchair", "stroller", "shopping cart"),
    *("helicopter", "drone", "robot"),
    *("tree", "flower", "rock", "building", "door", "window", "fence", "sign", "street lamp", "trash can"),
    *("shelf", "cabinet", "lamp", "mirror", "pillow", "curtain", "fan", "painting", "whiteboard"),
    *("box", "basket", "bucket", "jar", "tin can", "kettle", "frying pan", "plate", "candle"),
    *("pen", "tablet", "camera", "microphone", "headphones", "loudspeaker", "printer", "wristwatch", "key"),
    *("hat", "helmet", "glasses", "shoe", "toy", "balloon", "flag", "guitar", "piano", "drum"),
    *("hammer", "screwdriver", "drill", "ladder", "broom"),
    *("bread", "egg", "tomato", "potato", "lemon", "strawberry", "grapes", "melon"),
)
UNUSED_LABEL = "N/A"  # DETR's name for the numbers that COCO skips
CAPTION = "a photo of {}."
CROP_MARGIN = 0.05  # of a box's side; with more, the embedder names what is beside the object
LEAST_SIDE_PX = 32  # of a box in the stored frame; the embedder guesses at a smaller one
RENAME_MARGIN = 4.0  # log-odds above the detector's label; with less, right labels are lost

# What a subject can mean besides one name. The nearest in meaning is taken, in any language.
DESCRIBED_PEOPLE = ("man", "woman", "child", "boy", "girl")  # only the picture tells these from other people
_PEOPLE = ("people", "someone", "anyone", "visitor", "guest", "pedestrian", "worker", "customer", "student")
GROUPS = {
    **dict.fromkeys((*_PEOPLE, *DESCRIBED_PEOPLE), ("person",)),
    "van": ("car", "truck"),
    "vehicle": ("car", "truck", "bus", "motorcycle", "tractor", "forklift", "excavator", "scooter"),
    "animal": (
        *("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"),
        *_ANIMALS,
    ),
}
# Cosines of the text embedder.
KIND_SIMILARITY = 0.7  # of a subject to a name; "rain" comes within 0.65 of "umbrella"
SAME_WORD_SIMILARITY = 0.85  # as of a plural; a subject this near its kind describes nothing further
# Log-odds by which a subject fits a crop better than the crop's label does.
FIT_MARGIN = 3.5  # below the best crop's, where one is not as described
LEAST_FIT = -3.0  # of the best crop; below it, the description is of nothing that the embedder can see
