"""Real transformers and real small models on the CPU, beside a fake GPU."""

import pytest
from fake_nvml import Gpu

pytestmark = pytest.mark.heavy
TIMEOUT_S = 900  # the first run downloads the model


def test_generated_tokens_leave_out_the_prompt_and_the_padding(torch_python):
    def program():
        from transformers import AutoModelForCausalLM, AutoTokenizer

        from joules.huggingface import count_generated_tokens

        name = "distilbert/distilgpt2"
        tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        tokenizer.pad_token = tokenizer.eos_token
        model = AutoModelForCausalLM.from_pretrained(name)
        inputs = tokenizer(["One", "One two three", "A b"], padding=True, return_tensors="pt")
        start, end, word, stop, pad = inputs.input_ids.shape[1], tokenizer.eos_token_id, 11, 13, 0

        def count(lengths, last, **options):
            """Steers each sequence to end with the token `last` at the given length."""

            def allowed(row, tokens):
                return [last if len(tokens) - start + 1 == lengths[row] else word]

            ids = {key: value for key, value in options.items() if key.endswith("token_id")}
            output = model.generate(
                **inputs, max_new_tokens=6, prefix_allowed_tokens_fn=allowed, **options
            )
            return count_generated_tokens(model, inputs.input_ids, output, **ids)

        stop_string = {"stop_strings": ".", "tokenizer": tokenizer}
        embeddings = model.get_input_embeddings()(inputs.input_ids[1:2])
        from_embeddings = model.generate(inputs_embeds=embeddings, max_new_tokens=3)
        return {
            "pad is end": count([1, 4, 99], end),
            "pad differs": count([1, 4, 99], end, pad_token_id=pad),
            "two ends": count([2, 3, 6], stop, eos_token_id=[end, stop], pad_token_id=end),
            "as a dict": count([2, 2, 3], end, return_dict_in_generate=True),
            "sampled twice": count([1, 2, 3] * 2, end, do_sample=True, num_return_sequences=2),
            "stop string": count([2, 3, 5], stop, pad_token_id=pad, **stop_string),
            "embeddings": count_generated_tokens(model, None, from_embeddings),
        }

    assert torch_python.call(program, timeout=TIMEOUT_S) == {
        "pad is end": 1 + 4 + 6,
        "pad differs": 1 + 4 + 6,
        "two ends": 2 + 3 + 6,
        "as a dict": 2 + 2 + 3,
        "sampled twice": 2 * (1 + 2 + 3),
        "stop string": 2 + 3 + 5,
        "embeddings": 3,
    }


def test_an_encoder_decoders_tokens_match_those_of_each_prompt_alone(torch_python):
    def program():
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        from joules.huggingface import count_generated_tokens

        tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
        model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
        texts = ["Yes.", "The house is small and the garden is large."]
        prompts = [f"translate English to German: {text}" for text in texts]
        counts = []
        for beams in (1, 2):
            options = {"max_new_tokens": 30, "num_beams": beams}
            alone = [
                model.generate(**tokenizer(p, return_tensors="pt"), **options) for p in prompts
            ]
            inputs = tokenizer(prompts, padding=True, return_tensors="pt")
            counted = count_generated_tokens(
                model, inputs.input_ids, model.generate(**inputs, **options)
            )
            counts.append([counted, [output.shape[1] - 1 for output in alone]])
        return counts

    for counted, (short, long) in torch_python.call(program, timeout=TIMEOUT_S):
        assert short < long
        assert counted == short + long


def train(settings):
    """Three epochs of four sequences, with 5 + 8 + 3 + 4 tokens and padding to 8."""
    import transformers

    import joules
    from joules.huggingface import EnergyCallback

    def forbidden(*args, **kwargs):
        raise AssertionError("the callback asked for a window's result, which waits")

    joules.Window.result = forbidden
    reported = []

    class Reporter(transformers.TrainerCallback):
        def on_log(self, args, state, control, logs, **kwargs):
            reported.append(dict(logs))

    ids = list(range(100, 108))
    data = [
        {"input_ids": ids, "labels": ids, "attention_mask": [1] * n + [0] * (8 - n)}
        for n in (5, 8, 3, 4)
    ]
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    model.requires_grad_(False).transformer.ln_f.requires_grad_(True)
    arguments = transformers.TrainingArguments(
        "out",
        num_train_epochs=3,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        logging_steps=1,
        eval_strategy="epoch",
        save_strategy="no",
        report_to="none",
        use_cpu=True,
        **settings,
    )
    trainer = transformers.Trainer(
        model, arguments, train_dataset=data, eval_dataset=data, callbacks=[Reporter()]
    )
    callback = EnergyCallback().add_to(trainer)
    trainer.train()
    assert callback.monitor.closed
    assert not model._forward_pre_hooks
    return reported, trainer.state.log_history, callback.monitor.summary()["windows"]


@pytest.mark.parametrize("settings", [{}, {"include_num_input_tokens_seen": "non_padding"}])
def test_the_callback_logs_energy_per_token(torch_python, nvml, settings):
    nvml(Gpu(load_w=300))
    reported, history, (steps, evaluations) = torch_python.call(train, settings, timeout=TIMEOUT_S)
    assert (evaluations["name"], evaluations["count"]) == ("evaluation", 3)
    assert (steps["name"], steps["count"], steps["work"]) == ("step", 3, {"tokens": 60})
    for logs in (reported, history):
        assert not any("energy_j" in log for log in logs if "eval_loss" in log)
        training = [log for log in logs if "eval_loss" not in log]
        assert len(training) == 4
        for log, tokens in zip(training, (20, 40, 60, 60)):
            assert log["joules_per_token"] == pytest.approx(log["energy_j"] / tokens)
            assert log["joules_per_token"] * log["tokens_per_second"] == pytest.approx(
                300, rel=0.02
            )
        assert training[-1]["energy_j"] == pytest.approx(300 * steps["duration_s"], rel=0.02)


def test_the_callback_calls_an_estimate_an_estimate(torch_python):
    reported, _, _ = torch_python.call(train, {}, timeout=TIMEOUT_S)
    assert reported[-1]["estimated_energy_j"] > 0
    assert reported[-1]["estimated_run_energy_j"] > reported[-1]["estimated_energy_j"]
    assert not reported[-1].keys() & {
        "energy_j",
        "run_energy_j",
        "joules_per_token",
        "mean_power_w",
    }


def test_one_rank_of_many_divides_its_own_gpus_energy_by_its_own_tokens(torch_python, nvml):
    def program():
        import os
        import time
        from types import SimpleNamespace

        import torch

        from joules.huggingface import EnergyCallback

        def logs_on(device, rank=1, on_node=2):
            os.environ["LOCAL_WORLD_SIZE"] = str(on_node)
            args = SimpleNamespace(
                world_size=2, device=torch.device(device), include_num_input_tokens_seen="all"
            )
            args.process_index = rank
            state = SimpleNamespace(num_input_tokens_seen=0, log_history=[])
            callback, logs = EnergyCallback(), {"loss": 1}
            callback.on_train_begin(args, state, None)
            callback.on_step_begin(args, state, None, model=None)
            time.sleep(0.5)
            state.num_input_tokens_seen += 100
            callback.on_step_end(args, state, None)
            callback.on_log(args, state, None, logs)
            return logs

        first = [logs_on("cuda:0", 0), logs_on("cuda:0", 0, on_node=1)]
        return first + [logs_on(device) for device in ("cuda:1", "cpu", "cuda:3")]

    nvml(Gpu(load_w=100), Gpu(load_w=300), Gpu(load_w=700))
    first, of_two_nodes, own_gpu, no_gpu, unknown_gpu = torch_python.call(
        program, timeout=TIMEOUT_S
    )
    assert first["run_energy_j"] / first["energy_j"] == pytest.approx(400 / 100, rel=0.2)
    assert "partial_run_energy_j" in of_two_nodes
    assert "run_energy_j" not in {**of_two_nodes, **own_gpu}
    assert own_gpu["mean_power_w"] == pytest.approx(300, rel=0.02)
    assert own_gpu["joules_per_token"] == pytest.approx(own_gpu["energy_j"] / 50)
    assert "joules_per_token" not in no_gpu
    assert unknown_gpu == {"loss": 1}
