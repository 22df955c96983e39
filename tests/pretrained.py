"""The default encoders' real models, and tiny ones that need no network."""

from functools import cache
from string import ascii_lowercase

import pytest

from skweak_pairs.encoders import ImageEncoder, TextEncoder

TINY = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}


@cache
def work_offline_if_need_be():
    """Ask the hub once, as its client would try again for minutes at each file."""
    try:
        import huggingface_hub as hub
    except ImportError:
        return
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(TextEncoder().model, "config.json"))
    except Exception:  # each release of the client has its own kinds
        hub.constants.HF_HUB_OFFLINE = True


@cache
def _why_not(kind):
    try:
        encoder = {"text": TextEncoder, "image": ImageEncoder}[kind]().fit()
        encoder.get_feature_names_out()
    except (ImportError, OSError) as error:
        return f"the default {kind} model cannot be had: {error}"


def need_model(kind):
    if reason := _why_not(kind):
        pytest.skip(reason)


def _libraries(seed):
    pytest.importorskip("diskcache", reason="needs the encoders extra")
    library = pytest.importorskip("transformers", reason="needs the encoders extra")
    library.set_seed(seed)
    return library


def save_text_model(folder, seed=0):
    """Save a random BERT that reads 20 tokens, each a letter."""
    library = _libraries(seed)
    letters = [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    folder.mkdir(exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(tokens))
    tokenizer = library.BertTokenizerFast.from_pretrained(folder, model_max_length=20)
    tokenizer.save_pretrained(folder)
    config = library.BertConfig(vocab_size=len(tokens), hidden_size=8, **TINY)
    library.BertModel(config).save_pretrained(folder)
    return folder


def save_image_model(folder, seed=0):
    """Save a random vision transformer for 16 pixels square."""
    library = _libraries(seed)
    config = library.ViTConfig(image_size=16, patch_size=4, hidden_size=8, **TINY)
    library.ViTModel(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": 16}'
    )
    return folder
