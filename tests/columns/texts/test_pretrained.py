"""Models are made here, with random weights, so nothing is downloaded."""

import json
import math

import numpy as np
import pytest

import probkern as pk
from probkern.columns.texts import pretrained

tokenizers = pytest.importorskip("tokenizers")
safetensors = pytest.importorskip("safetensors.numpy")
hub = pytest.importorskip("huggingface_hub")

WORDS = ["[UNK]", "rail", "taxi", "hotel", "cafe", "bakery", "grocer", "paid", "east", "west"]
SIZE, LONGEST = 8, 5


def write_model(folder, seed=0, pooling="mean_tokens", **changes):
    rng = np.random.default_rng(seed)
    shapes = {
        f"embeddings.{kind}_embeddings": (n, SIZE)
        for kind, n in {"word": len(WORDS), "position": 9, "token_type": 2}.items()
    }
    shapes["embeddings.LayerNorm"] = (SIZE,)
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{part}"] = (SIZE, SIZE)
        shapes |= {f"{layer}.intermediate.dense": (12, SIZE), f"{layer}.output.dense": (SIZE, 12)}
        shapes |= {f"{layer}.{at}output.LayerNorm": (SIZE,) for at in ("", "attention.")}
    weights = {f"{name}.weight": rng.normal(size=shape) / 2 for name, shape in shapes.items()}
    weights |= {f"{name}.bias": rng.normal(size=shape[0]) / 9 for name, shape in shapes.items()}
    (folder / "pool").mkdir(parents=True, exist_ok=True)
    safetensors.save_file(weights, folder / "model.safetensors")
    vocabulary = {word: i for i, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 9}
    files = {
        "config.json": config | changes,
        "sentence_bert_config.json": {"max_seq_length": LONGEST},
        "modules.json": [
            {"type": "sentence_transformers.models.Transformer", "path": ""},
            {"type": "sentence_transformers.models.Pooling", "path": "pool"},
        ],
        "pool/config.json": {f"pooling_mode_{pooling}": True},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return weights


def token_by_token(w, text):
    """The paper's equations, for one token and one head at a time."""

    def linear(part, x):
        return w[f"{part}.weight"] @ x + w[f"{part}.bias"]

    def norm(part, x):
        return (x - x.mean()) / x.std() * w[f"{part}.LayerNorm.weight"] + w[
            f"{part}.LayerNorm.bias"
        ]

    def after(layer, x, xs):
        heads = []
        for head in (slice(4), slice(4, 8)):
            query = linear(f"{layer}.attention.self.query", x)[head]
            odds = np.exp([query @ linear(f"{layer}.attention.self.key", o)[head] / 2 for o in xs])
            values = [linear(f"{layer}.attention.self.value", o)[head] for o in xs]
            heads += list(np.average(values, axis=0, weights=odds))
        x = norm(f"{layer}.attention.output", x + linear(f"{layer}.attention.output.dense", heads))
        hidden = [
            h * (1 + math.erf(h / 2**0.5)) / 2 for h in linear(f"{layer}.intermediate.dense", x)
        ]
        return norm(f"{layer}.output", x + linear(f"{layer}.output.dense", hidden))

    word, place, kind = (
        w[f"embeddings.{k}_embeddings.weight"] for k in ("word", "position", "token_type")
    )
    ids = map(WORDS.index, text.split()[:LONGEST])
    xs = [norm("embeddings", word[token] + place[i] + kind[0]) for i, token in enumerate(ids)]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        xs = [after(layer, x, xs) for x in xs]
    return np.array(xs)


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
def test_bert_follows_its_equations(tmp_path, pooling):
    weights = write_model(tmp_path, pooling=pooling)
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS[1:], n)) for n in (3, 1, 8, 3, 2)]
    each = [token_by_token(weights, text) for text in texts]
    expected = np.array([x.mean(axis=0) if pooling == "mean_tokens" else x[0] for x in each])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(pretrained.open_model(str(tmp_path))(texts), expected, atol=1e-5)


def test_a_stored_labeller_opens_its_model_only_to_label_and_checks_it(tmp_path):
    folder, rng = tmp_path / "model", np.random.default_rng(0)
    write_model(folder)
    y = rng.integers(2, size=60)
    X = {"text": [f"paid {WORDS[1 + 3 * k + i % 3]} {i}" for i, k in enumerate(y)]}
    model = pk.Labeller(0.8, embed=folder).fit(X, y)
    pk.save(model, tmp_path / "labeller.pk")
    new = {"text": ["paid taxi east", None, "cafe"]}
    found = pk.load(tmp_path / "labeller.pk").predict_proba(new)
    np.testing.assert_allclose(found, model.predict_proba(new), atol=1e-6)

    write_model(folder, seed=1)
    stored = pk.load(tmp_path / "labeller.pk")
    with pytest.raises(ValueError, match="is not the one that this labeller was fitted with"):
        stored.label(new)


def test_a_name_is_looked_up_on_the_hub(tmp_path, monkeypatch):
    def download(name, file):
        if name != "maker/tiny" or not (tmp_path / file).exists():
            raise hub.errors.LocalEntryNotFoundError(file)
        return tmp_path / file

    write_model(tmp_path)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert pretrained.open_model("maker/tiny")(["taxi"]).shape == (1, SIZE)
    with pytest.raises(ValueError, match="No embedding model was found at 'maker/other'"):
        pretrained.open_model("maker/other")


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    def without(package):
        monkeypatch.setattr(pretrained, "find_spec", lambda name: name != package or None)

    write_model(tmp_path, model_type="mpnet")
    without("tokenizers")
    with pytest.raises(ValueError, match=r"pip install 'probkern\[embed\]'"):
        pretrained.open_model(str(tmp_path))
    without("sentence_transformers")
    with pytest.raises(ValueError, match=r"'mpnet'.*pip install sentence-transformers"):
        pretrained.open_model(str(tmp_path))
    write_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="could not be read"):
        pretrained.open_model(str(tmp_path))


@pytest.mark.parametrize("model_type", ["bert", "mpnet"])
def test_a_model_with_code_of_its_own_is_refused(tmp_path, model_type):
    write_model(tmp_path, model_type=model_type)
    (tmp_path / "modules.json").write_text('[{"type": "custom_st.Transformer", "path": ""}]')
    with pytest.raises(ValueError, match=r"custom_st\.Transformer is code of its own"):
        pretrained.open_model(str(tmp_path))


def test_half_an_emoji_is_an_unknown_token(tmp_path):
    write_model(tmp_path)
    cut, unknown = pretrained.open_model(str(tmp_path))(["taxi \ud83d", "taxi ?"])
    np.testing.assert_allclose(cut, unknown, atol=1e-6)
