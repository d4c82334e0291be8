"""Converts a small model for the tests' llama-server: make_test_model.py FILE.gguf

llama.cpp's own converter needs PyTorch and its source tree.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def load_json(name):
    return json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())


def load_tensors():
    """NumPy has no BF16, which is the upper half of an F32."""
    data = np.memmap(hf_hub_download(MODEL, "model.safetensors"), mode="r")
    start = 8 + int.from_bytes(bytes(data[:8]), "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            begin, end = entry["data_offsets"]
            halves = np.frombuffer(data[start + begin : start + end], "<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config):
    tokenizer = load_json("tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    added = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if token in added else kinds.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(load_json("tokenizer_config.json")["chat_template"])


def add_tensors(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_rows = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_tensors():
        # llama.cpp rotates neighbouring rows of a head, where transformers pairs its two halves.
        if "q_proj" in name or "k_proj" in name:
            halves = tensor.reshape(-1, 2, head_rows // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        stored = tensor.astype(np.float16 if tensor.ndim == 2 else np.float32)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)


def main(path):
    config = load_json("config.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    for add in (add_shape, add_tokenizer, add_tensors):
        add(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
