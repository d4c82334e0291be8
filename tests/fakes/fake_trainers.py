"""A tiny model under the real trainers. Each part of the training loads the fake GPUs in its way.

An epoch is four batches of 2 x 3 tokens, in two optimiser steps, then an evaluation of two data
sets and a checkpoint. HuggingFace and Lightning have the same methods, and need PyTorch.
"""

import csv
import importlib
import os
import time
import warnings
from pathlib import Path

import torch
from fake_nvml import set_load

import joules

WORLD_SIZE = int(os.environ.get("WORLD_SIZE", 1))
IDLE_W = 60
# Watts and seconds. A checkpoint is written once an epoch, and a batch has two items of data.
PARTS = {
    "data": (100, 0.011),
    "forward": (400, 0.023),
    "backward": (600, 0.041),
    "optimizer": (250, 0.017),
    "evaluation": (350, 0.1),
    "checkpoint": (300, 0.4),
}
spans = []


def work(part):
    watts, seconds = PARTS[part]
    begin_s = time.time()
    set_load(watts)
    time.sleep(seconds)
    set_load(IDLE_W)
    spans.append((part, begin_s, time.time()))


class Data(torch.utils.data.Dataset):
    def __init__(self, length, is_slow):
        self.length, self.is_slow = length, is_slow

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        if self.is_slow:
            work("data")
        mask = torch.tensor([1, 1, 1, 0])
        return {"input_ids": torch.arange(4), "attention_mask": mask, "labels": torch.arange(4)}


class Optimizer(torch.optim.SGD):
    def step(self, closure=None):
        super().step(closure)
        work("optimizer")


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(4, 1)
        self.batches_until_failure = -1

    def forward(self, input_ids, attention_mask, labels):
        work("forward" if self.training else "evaluation")
        loss = self.embedding(input_ids).square().mean()
        if self.training:
            loss.register_hook(lambda _: work("backward"))
            self.batches_until_failure -= 1
            if self.batches_until_failure == 0:
                raise ZeroDivisionError
        return {"loss": loss}


class Training:
    def run(self, resume=None):
        """What a reporter got, and when. `saved_s` is when each checkpoint took its state."""
        self.report = report = {"logs": [], "saved_s": [], "failed": False}
        spans.clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", joules.JoulesWarning)
            try:
                self.train(resume)
            except ZeroDivisionError:
                report["failed"] = True
        report["warnings"] = [str(w.message) for w in caught if w.category is joules.JoulesWarning]
        return {**report, "spans": list(spans), "stored": self.stored()}

    def note_log(self, entries):
        if any("energy" in key for key in entries):
            self.report["logs"].append({**entries, "unix_s": self.report.get("end_s", time.time())})


class HuggingFace(Training):
    def __init__(self, folder, callback, epochs=2, **settings):
        import transformers

        outer = self

        class Reporter(transformers.TrainerCallback):
            def on_train_begin(self, *args, **kwargs):
                outer.report["begin_s"] = time.time()

            def on_log(self, args, state, control, logs, **kwargs):
                outer.note_log(logs)

            def on_epoch_end(self, args, state, control, **kwargs):
                control.should_save = True  # after the energy callback has had its turn

        class Trainer(transformers.Trainer):
            def _save_rng_state(self, folder):
                super()._save_rng_state(folder)
                work("checkpoint")
                outer.report["saved_s"].append(time.time())

        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=epochs,
            per_device_train_batch_size=2,
            gradient_accumulation_steps=2,
            logging_steps=1,
            eval_strategy="epoch",
            save_strategy="no",
            report_to="none",
            use_cpu=True,
            disable_tqdm=True,
            **settings,
        )
        self.model = Model()
        self.trainer = Trainer(
            self.model,
            arguments,
            train_dataset=Data(8, True),
            eval_dataset={"a": Data(2, False), "b": Data(2, False)},
            optimizers=(Optimizer(self.model.parameters()), None),
            callbacks=[Reporter(), *filter(None, [callback])],
        )

    @staticmethod
    def callback(*args, **options):
        from joules.huggingface import EnergyCallback

        return EnergyCallback(*args, **options)

    @staticmethod
    def checkpoint(folder, epochs):
        return f"{folder}/checkpoint-{2 * epochs // WORLD_SIZE}"

    def train(self, resume):
        self.trainer.train(resume)

    def evaluate(self):
        self.trainer.evaluate()

    def stored(self):
        return list(self.trainer.state.log_history)


class Lightning(Training):
    package = "lightning.pytorch"

    def __init__(self, folder, callback, epochs=2, manual=False, **settings):
        outer, pl = self, importlib.import_module(self.package)

        class Reporter(pl.loggers.CSVLogger):
            def log_metrics(self, metrics, step=None):
                super().log_metrics(metrics, step)
                outer.note_log(metrics)

        class Module(pl.LightningModule):
            def __init__(self):
                super().__init__()
                self.model, self.automatic_optimization = outer.model, not manual

            def configure_optimizers(self):
                return Optimizer(self.parameters())

            def training_step(self, batch):
                if not manual:
                    return self.model(**batch)
                for _ in range(2):  # as a GAN does
                    self.manual_backward(self.model(**batch)["loss"])
                    self.optimizers().step()
                return None

            def validation_step(self, batch, batch_idx, dataloader_idx):
                self.model(**batch)

            def on_fit_start(self):
                outer.report["begin_s"] = time.time()

            def on_train_end(self):
                outer.report["end_s"] = (
                    time.time()
                )  # the last log comes once the monitor has closed

            def on_save_checkpoint(self, checkpoint):
                outer.report["saved_s"].append(time.time())
                work("checkpoint")

        self.model = Model()
        self.module = Module()
        saver = pl.callbacks.ModelCheckpoint(folder, "{epoch}", save_top_k=-1)
        self.trainer = pl.Trainer(
            accelerator="cpu",
            devices=WORLD_SIZE,
            max_epochs=epochs,
            accumulate_grad_batches=1 if manual else 2,
            log_every_n_steps=1,
            logger=Reporter(folder),
            enable_progress_bar=False,
            enable_model_summary=False,
            callbacks=[saver, *filter(None, [callback])],
            **{"num_sanity_val_steps": 0, **settings},
        )
        self.loader = torch.utils.data.DataLoader(Data(8, True), 2)
        self.evaluation_loaders = [torch.utils.data.DataLoader(Data(2, False), 2)] * 2

    @staticmethod
    def callback(*args, **options):
        from joules.lightning import EnergyCallback

        return EnergyCallback(*args, **options)

    @staticmethod
    def checkpoint(folder, epochs):
        return f"{folder}/epoch={epochs - 1}.ckpt"

    def train(self, resume):
        self.trainer.fit(self.module, self.loader, self.evaluation_loaders, ckpt_path=resume)

    def evaluate(self):
        self.trainer.validate(self.module, self.evaluation_loaders)

    def stored(self):
        path = Path(self.trainer.logger.log_dir, "metrics.csv")
        rows = csv.DictReader(path.read_text().splitlines() if path.exists() else [])
        return [{key: float(value) for key, value in row.items() if value} for row in rows]


class PytorchLightning(Lightning):
    package = "pytorch_lightning"
