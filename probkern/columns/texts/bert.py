"""Run a sentence-transformers model of the BERT family from its own files, without torch.

That family has the usual small models: MiniLM, E5, BGE and GTE. See Devlin et al. (2019), and
Reimers and Gurevych (2019).
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy import special
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

from ..._run.blocks import map_blocks

# The path of one of a model's files, or None if it has no such file.
FindFile = Callable[[str], Path | None]
_TOKENS_PER_BLOCK = 1_024


class Unsupported(Exception):
    """The model is of another kind than this module can run."""


def _needed(find: FindFile, name: str) -> Path:
    path = find(name)
    if path is None:
        raise Unsupported(f"it has no {name}")
    return path


def _settings(path: Path | None) -> dict:
    return {} if path is None else json.loads(path.read_text("utf-8"))


def _pools_by_mean(find: FindFile) -> bool:
    """Whether a text's vector is the mean of its tokens', and not its first token's."""
    modules = _settings(find("modules.json"))
    steps = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    if steps.get("Transformer") or steps.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise Unsupported(f"its steps are {', '.join(steps)}")
    if "Pooling" not in steps:
        return True
    pooling = _settings(_needed(find, f"{steps['Pooling']}/config.json"))
    modes = [key for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    mode = pooling.get("pooling_mode") or " and ".join(modes)
    if mode not in ("mean", "pooling_mode_mean_tokens", "cls", "pooling_mode_cls_token"):
        raise Unsupported(f"it pools by {mode}")
    return mode in ("mean", "pooling_mode_mean_tokens")


def _tokenizer(find: FindFile, longest: int) -> Callable[[str], list[int]]:
    """It pads nothing, and cuts a text at `longest` tokens."""
    truncation = {
        "direction": "Right",
        "max_length": longest,
        "strategy": "LongestFirst",
        "stride": 0,
    }
    settings = _settings(_needed(find, "tokenizer.json")) | {
        "padding": None,
        "truncation": truncation,
    }
    tokenizer = Tokenizer.from_str(json.dumps(settings))
    # Version 1 of tokenizers needs `compile`. Earlier ones, which sentence-transformers may pin, lack it.
    compiled: Any = getattr(tokenizer, "compile", lambda: tokenizer)()
    return lambda text: compiled.encode(text).ids


class Bert:
    def __init__(self, find: FindFile) -> None:
        config = _settings(_needed(find, "config.json"))
        if config.get("model_type") != "bert":
            raise Unsupported(f"its type is {config.get('model_type')!r}")
        positions = config.get("position_embedding_type", "absolute")
        if config["hidden_act"] != "gelu" or positions != "absolute":
            raise Unsupported("its layers differ from BERT's")
        self.n_layers, self.n_heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.pools_by_mean = _pools_by_mean(find)

        reading = _settings(find("sentence_bert_config.json"))
        self.lowers_case = reading.get("do_lower_case", False)
        longest = reading.get("max_seq_length")
        if not longest:
            longest = _settings(find("tokenizer_config.json")).get("model_max_length", math.inf)
        self.token_ids = _tokenizer(find, min(longest, config["max_position_embeddings"]))

        self.weights = {}
        for name, array in load_file(_needed(find, "model.safetensors")).items():
            name = name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")
            self.weights[name] = array.astype(np.float32, copy=False)

    def __call__(self, texts: list[str]) -> np.ndarray:
        """A vector of length 1 for each text."""
        # A text that was cut inside an emoji has half of it, which the tokenizer refuses.
        texts = [text.encode(errors="replace").decode() for text in texts]
        if self.lowers_case:
            texts = [text.lower() for text in texts]
        tokens = [self.token_ids(text) for text in texts]
        # Texts of one length go together, so that none needs padding.
        lengths = np.array([len(ids) for ids in tokens])
        blocks = []
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            n_blocks = math.ceil(rows.size * length / _TOKENS_PER_BLOCK)
            blocks += np.array_split(rows, min(n_blocks, rows.size))
        found = map_blocks(lambda rows: self._embed(np.array([tokens[i] for i in rows])), blocks)
        return normalize(np.concatenate(found))[np.argsort(np.concatenate(blocks))]

    def _embed(self, ids: np.ndarray) -> np.ndarray:
        n_texts, length = ids.shape
        x = self.weights["embeddings.word_embeddings.weight"][ids]
        x += self.weights["embeddings.position_embeddings.weight"][:length]
        x += self.weights["embeddings.token_type_embeddings.weight"][0]
        x = self._normalised(x.reshape(ids.size, -1), "embeddings")
        for i in range(self.n_layers):
            layer = f"encoder.layer.{i}"
            attended = self._attend(x, f"{layer}.attention.self", n_texts)
            x += self._linear(attended, f"{layer}.attention.output.dense")
            x = self._normalised(x, f"{layer}.attention.output")
            hidden = self._linear(x, f"{layer}.intermediate.dense")
            hidden *= special.ndtr(hidden)  # GELU
            x += self._linear(hidden, f"{layer}.output.dense")
            x = self._normalised(x, f"{layer}.output")
        x = x.reshape(n_texts, length, -1)
        return x.mean(axis=1) if self.pools_by_mean else x[:, 0]

    def _attend(self, x: np.ndarray, part: str, n_texts: int) -> np.ndarray:
        size = x.shape[1] // self.n_heads
        queries, keys, values = (
            self._linear(x, f"{part}.{role}")
            .reshape(n_texts, -1, self.n_heads, size)
            .swapaxes(1, 2)
            for role in ("query", "key", "value")
        )
        shares = special.softmax(queries @ keys.swapaxes(2, 3) / math.sqrt(size), axis=3)
        return (shares @ values).swapaxes(1, 2).reshape(x.shape)

    def _linear(self, x: np.ndarray, part: str) -> np.ndarray:
        return x @ self.weights[f"{part}.weight"].T + self.weights[f"{part}.bias"]

    def _normalised(self, x: np.ndarray, part: str) -> np.ndarray:
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=1, keepdims=True) + self.epsilon)
        return x * self.weights[f"{part}.LayerNorm.weight"] + self.weights[f"{part}.LayerNorm.bias"]
