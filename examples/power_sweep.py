"""
Text generation for `joules bench` to sweep, to find the limit with the fewest joules per token:

    sudo -E env "PATH=$PATH" "LD_LIBRARY_PATH=$LD_LIBRARY_PATH" \\
        joules bench --power-limits 200:400:50 --window generate \\
        --warmup 1 -o sweep --html sweep.html -- python examples/power_sweep.py
"""

import argparse

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import joules
from joules.huggingface import count_generated_tokens

parser = argparse.ArgumentParser(description="Generates text in the window 'generate'.")
parser.add_argument("--model", default="distilbert/distilgpt2")
parser.add_argument("--batches", type=int, default=10)
parser.add_argument("--batch-size", type=int, default=256, help="enough to keep the GPU busy")
parser.add_argument("--tokens", type=int, default=128, help="for each prompt")
options = parser.parse_args()

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained(options.model)
model = AutoModelForCausalLM.from_pretrained(options.model).to(device)
prompts = ["The quickest way to boil water is to"] * options.batch_size
inputs = tokenizer(prompts, return_tensors="pt").to(device)
# A fixed length makes every run do the same work.
length = {"min_new_tokens": options.tokens, "max_new_tokens": options.tokens}

model.generate(**inputs, **length)  # the first call loads kernels, so it stays outside the window
with joules.Monitor() as monitor:
    for _ in range(options.batches):
        with monitor.window("generate") as window:
            output = model.generate(**inputs, **length)
            window.add(tokens=count_generated_tokens(model, inputs.input_ids, output))

print(tokenizer.decode(output[0], skip_special_tokens=True))
