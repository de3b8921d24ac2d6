"""How the model adapters run."""

# Items a forward pass, as (CPU, GPU). A CPU's must fit its cache; a GPU's is halved until it fits.
EMBED_BATCH = (2, 256)
FLOW_BATCH = (2, 32)  # RAFT samples pairs x 32 x 56 grids at once, and cuDNN refuses 65,536
DETECT_BATCH = (1, 32)
TEXT_BATCH = (16, 256)
CHAT_BATCH = (2, 16)
PASSAGE_BATCH = 4

APPEARANCE_SIDE_PX = 168  # longest side of the whole frame; it finds the cuts that 224 does, and 112 does not
DIS_SIZE_PX = (128, 224)  # height, width; only the mean motion is kept, which needs no detail
RAFT_SIZE_PX = (256, 448)  # likewise; RAFT works at an eighth of this
DETECT_SIDE_PX = (640, 1333)  # longest side on (CPU, GPU); DETR's own 1333 costs a CPU five times as much
DETECT_MIN_SCORE = 0.7  # DETR's scores are near 1 for real objects; its authors draw from 0.7
GROUNDING_MIN_SCORE = 0.35  # the box threshold of Grounding DINO's own demo
SAME_BOX_SHARE = 0.8  # of its area within another box, for a box to repeat that one or lie in its group
# What an open-vocabulary detector looks for at ingest. A question adds its own objects.
USUAL_LABELS = (
    *("person", "face", "dog", "cat", "bird", "horse", "cow", "fish"),
    *("car", "bus", "truck", "bicycle", "motorcycle", "train", "boat", "airplane"),
    *("building", "tree", "plant", "sign", "door", "window", "table", "chair", "sofa", "bed"),
    *("screen", "laptop", "phone", "book", "bag", "box", "ball", "tool"),
    *("bottle", "cup", "bowl", "plate", "knife", "food"),
)

PASSAGE_TOKENS = 256  # the length that the MiniLM models were trained on
CHAT_IMAGE_SIDE_PX = 1280  # longest side of a close look; a stored frame is half that, or 300 Qwen tokens
CHAT_THINKING_TOKENS = 2048  # room for a local model's thought; one that runs past it replies without
COMPACT_WINDOW_TOKENS = 8192  # of cache for a 4-bit model: 0.3 GB, for a few prompts and their prefixes
COMPACT_STEP_TOKENS = 256  # read in one pass; more adds memory and no speed
COMPACT_SURE_CHANCE = 0.9  # of one label, for the others to share the rest unmeasured, which spares a pass

BYTES_PER_TOKEN = 4  # of English, for estimates where no tokenizer is at hand
PICTURE_TOKENS = 300  # what most models spend on a stored frame; counted where a server reports no usage
FIT_PICTURE_TOKENS = 1024  # a frame's weight when a request must shrink: its cost to Qwen-VL on Ollama
FIT_STEP = 0.7  # of a request that overflowed is sent next; 16 frames fit 4,096 tokens on the fifth try
FIT_LEAST_CHARS = 120  # of a shortened text stay, which is enough to tell what it was

SERVER_KEY_VARIABLE = "OPENAI_API_KEY"
SERVER_CONCURRENCY = 4  # requests in flight; keeps a batching server busy and stays under rate limits
SERVER_MAX_IMAGES = 16  # a request; more than a memory or an answer usually shows
SERVER_TIMEOUT_S = 300.0  # a local server may first have to load its model
SERVER_RETRIES = 4  # with the client's back-off, about 7 s of waiting in all
SERVER_CHECK_TIMEOUT_S = 5.0  # doctor only lists the models
SERVER_TOP_LOGPROBS = 20  # the most that OpenAI and vLLM allow
SERVER_CHOICE_TOKENS = 16  # room for "The answer is B." from a server without log-probabilities
SERVER_THINKING_TOKENS = 4096  # extra room for a model that thinks before it replies
SERVER_SAFE_TOKENS = 1500  # a prompt estimated below this fits even a context of 2,048, and is not checked
OLLAMA_CONTEXT_TOKENS = 32_768  # asked for at first: 16 frames of 1,024 tokens, and as much text
SERVER_TEXT_CONFIDENCE = 0.9  # given to a label read from text, which comes with no probability
CLIP_EVEN_COSINE = 0.28  # CLIP learns no bias; about here its caption is as likely right as wrong
