"""The energy of each token that a language model generates: text_generation.py [MODEL]"""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import joules
from joules.huggingface import count_generated_tokens

name = sys.argv[1] if len(sys.argv) > 1 else "distilbert/distilgpt2"
device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
model = AutoModelForCausalLM.from_pretrained(name).to(device)
model.generation_config.pad_token_id = tokenizer.pad_token_id

prompts = ["A joule is", "The quickest way to boil water is to"]
inputs = tokenizer(prompts, padding=True, return_tensors="pt").to(device)

with joules.Monitor() as monitor, monitor.window("generate") as window:
    output = model.generate(**inputs, max_new_tokens=16)
    window.add(tokens=count_generated_tokens(model, inputs.input_ids, output))

print(*tokenizer.batch_decode(output, skip_special_tokens=True), sep="\n")
print(window.result())
