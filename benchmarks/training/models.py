"""The VLAs with random weights, at any size, built without the Hub."""

from pathlib import Path
from types import ModuleType
from typing import Any

SMOLVLM2_500M_TEXT = {
    "hidden_size": 960,
    "intermediate_size": 2560,
    "num_attention_heads": 15,
    "num_key_value_heads": 5,
    "head_dim": 64,
    "num_hidden_layers": 16,  # of 32; SmolVLA drops the rest
    "vocab_size": 49280,
}
SMOLVLM2_500M_VISION = {"hidden_size": 768, "num_attention_heads": 12, "image_size": 512, "patch_size": 16}


def save_tokenizer(folder: Path) -> Any:
    """A token for each word, digit, space before a digit and mark, so that prompts are as long as Gemma's."""
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    images = {
        "image_token": "<image>",
        "fake_image_token": "<fake_token_around_image>",
        "global_image_token": "<global-img>",
    }
    vocabulary = ["<pad>", "<unk>", *images.values(), *"0123456789 ,:;-\n", " cube", " cup"]
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(vocabulary)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r" ?[A-Za-z]+|[^A-Za-z]"), "isolated")
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>", extra_special_tokens=images
    )
    wrapped.save_pretrained(folder)
    return wrapped


def save_smolvlm(
    folder: Path, text: dict[str, Any], vision: dict[str, Any], *, weights: bool = False
) -> None:
    """What SmolVLA takes as `vlm_model_name`. With `weights` it is in bf16, as the real one is loaded."""
    import transformers

    dtype = "bfloat16" if weights else "float32"
    text = {"model_type": "llama", "pad_token_id": 0, "dtype": dtype, **text}
    config = transformers.SmolVLMConfig(
        text_config=text, vision_config=vision, scale_factor=4, pad_token_id=0
    )
    config.save_pretrained(folder)
    if weights:
        transformers.SmolVLMForConditionalGeneration(config).bfloat16().save_pretrained(folder)
    transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(), save_tokenizer(folder), transformers.SmolVLMVideoProcessor()
    ).save_pretrained(folder)


def resize_pi05(modeling: ModuleType, gemma: dict[str, int], vision: dict[str, int]) -> None:
    """Change sizes that LeRobot's `modeling_pi05` has no option for, for the rest of this process."""
    stock_gemma = modeling.get_gemma_config
    stock_vlm = modeling.PaliGemmaForConditionalGenerationWithPiGemma

    def gemma_config(variant: str) -> Any:
        config = stock_gemma(variant)
        vars(config).update(gemma)
        return config

    def vlm(config: Any) -> Any:
        config.vision_config.update(vision | {"projection_dim": config.text_config.hidden_size})
        return stock_vlm(config=config)

    vars(modeling).update(get_gemma_config=gemma_config, PaliGemmaForConditionalGenerationWithPiGemma=vlm)
