"""Each real architecture, built tiny with random weights."""

import json
from string import ascii_lowercase

import torch
import transformers as hf

from benchmarks import random_models as build

_ENCODER = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
_WORDS = {**_ENCODER, "vocab_size": 1100}
_PICTURES = {**_ENCODER, "image_size": 32, "patch_size": 8}
_DETECTOR = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "num_queries": 10}
_DETECTOR |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
# A wide spread of weights, or the reply would hardly depend on the prompt.
_DECODER = {**_ENCODER, "num_key_value_heads": 2, "initializer_range": 0.3, "max_position_embeddings": 2048}
_ROPE = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
_EYES = {"depth": 2, "hidden_size": 32, "intermediate_size": 64, "num_heads": 2, "out_hidden_size": 32}

# The form of Qwen3's templates, with tools.
_TOOLS_TEMPLATE = (
    "{% if tools %}<|im_start|>system\n<tools>{{ tools | tojson }}</tools><|im_end|>\n{% endif %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}{% endif %}"
    "{% for call in message.tool_calls %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
    "<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)


def siglip(folder):
    return build.siglip(folder, text_config=_WORDS, vision_config=_PICTURES)


def clip(folder):
    text = {**_WORDS, "bos_token_id": 101, "eos_token_id": 102}
    config = hf.CLIPConfig(text_config=text, vision_config=_PICTURES, projection_dim=16)
    processor = hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    return build.save(folder, hf.AutoModel, config, processor, build.word_tokenizer())


def open_clip(folder):
    from open_clip import CLIP
    from safetensors.torch import save_file

    vision = {"image_size": 32, "patch_size": 8, "width": 32, "head_width": 16, "layers": 1}
    config = {"embed_dim": 16, "vision_cfg": vision, "text_cfg": {"width": 32, "heads": 2, "layers": 1}}
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    torch.manual_seed(0)
    save_file(CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")
    return str(folder)


def dinov2(folder):
    return build.dinov2(folder, hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=56)


def detr(folder):
    backbone = hf.ResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    return build.detr(folder, backbone_config=backbone, **_DETECTOR)


def grounding_dino(folder):
    backbone = hf.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_indices=[2, 3, 4])
    return build.grounding_dino(folder, backbone_config=backbone, text_config=_WORDS, **_DETECTOR)


def bert(folder):
    return build.save(folder, hf.AutoModel, hf.BertConfig(**_WORDS), build.word_tokenizer())


def cross_encoder(folder):
    config = hf.BertConfig(num_labels=1, initializer_range=0.3, **_WORDS)
    return build.save(folder, hf.AutoModelForSequenceClassification, config, build.word_tokenizer())


def roberta_cross_encoder(folder):
    config = hf.XLMRobertaConfig(
        num_labels=1, initializer_range=0.3, pad_token_id=0, type_vocab_size=1, **_WORDS
    )
    return build.save(folder, hf.AutoModelForSequenceClassification, config, build.word_tokenizer())


def distilbert(folder):
    config = hf.DistilBertConfig(dim=32, hidden_dim=64, n_layers=1, n_heads=2, vocab_size=1100)
    return build.save(folder, hf.AutoModel, config, build.word_tokenizer())


def qwen3(folder):
    tokenizer = build.chat_tokenizer()
    config = hf.Qwen3Config(vocab_size=len(tokenizer), head_dim=16, **_DECODER)
    return build.save(folder, hf.AutoModelForCausalLM, config, tokenizer)


def qwen3_vl(folder):
    text = {**_DECODER, "head_dim": 16, "rope_parameters": {**_ROPE, "mrope_interleaved": True}}
    return build.qwen_vl(folder, "Qwen3VL", text, {**_EYES, "deepstack_visual_indexes": [0]})


def qwen3_with_tools(folder):
    return _with_template(qwen3, folder, _TOOLS_TEMPLATE)


def qwen3_vl_with_tools(folder):
    return _with_template(qwen3_vl, folder, _TOOLS_TEMPLATE)


def qwen3_always_thinking(folder):
    return _with_template(qwen3, folder, _TOOLS_TEMPLATE + "<think>\n{{ '' }}")


def _with_template(builder, folder, template):
    name = builder(folder)
    (folder / "chat_template.jinja").write_text(template)
    return name


def qwen25_vl(folder):
    text = {**_DECODER, "rope_parameters": _ROPE}
    return build.qwen_vl(folder, "Qwen2_5_VL", text, {**_EYES, "fullatt_block_indexes": [1]})


def smolvlm(folder):
    tokenizer = build.chat_tokenizer()
    markers = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"]
    tokenizer.add_tokens(markers, special_tokens=True)
    text = {**_DECODER, "model_type": "llama", "vocab_size": len(tokenizer), "num_key_value_heads": 1}
    config = hf.SmolVLMConfig(
        text_config=text,
        vision_config=_PICTURES,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )
    return build.save(folder, hf.AutoModelForImageTextToText, config, tokenizer)


def whisper(folder):
    marks = ["endoftext", "startoftranscript", "en", "es", "translate", "transcribe", "startofprev"]
    ids = {mark: 26 + place for place, mark in enumerate([*marks, "nospeech", "notimestamps"])}
    tokenizer = hf.WhisperTokenizer(vocab={c: place for place, c in enumerate(ascii_lowercase)}, merges=[])
    tokenizer.add_special_tokens({"additional_special_tokens": [f"<|{mark}|>" for mark in ids]})
    tokens = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], ids["endoftext"])
    tokens["decoder_start_token_id"] = ids["startoftranscript"]
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = hf.WhisperConfig(
        vocab_size=len(tokenizer) + 1501,  # and a token for each 20 ms
        d_model=32,
        begin_suppress_tokens=None,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
        **tokens,
    )
    generation = hf.GenerationConfig(
        is_multilingual=True,
        lang_to_id={f"<|{language}|>": ids[language] for language in ("en", "es")},
        task_to_id={task: ids[task] for task in ("translate", "transcribe")},
        no_timestamps_token_id=ids["notimestamps"],
        max_initial_timestamp_index=50,
        suppress_tokens=list(ids.values())[1:],
        **tokens,
    )
    processor = hf.WhisperProcessor(hf.WhisperFeatureExtractor(), tokenizer)
    return build.save(folder, hf.AutoModelForSpeechSeq2Seq, config, processor, generation)
