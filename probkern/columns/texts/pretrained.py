"""Open a sentence-embedding model, from a folder or by its name on the Hugging Face Hub."""

import json
import os
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from numpy.typing import ArrayLike

Embed = Callable[[list[str]], ArrayLike]
EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
_EXTRA = ("huggingface_hub", "safetensors", "tokenizers")


def open_model(name: str) -> Embed:
    """Only settings and weights are read: a model's own code is never run."""
    if absent := [module for module in _EXTRA if find_spec(module) is None]:
        raise ValueError(
            f"The embedding model {name!r} needs the package {absent[0]}. Install it with: "
            "pip install 'probkern[embed]'"
        )
    from .bert import Bert, Unsupported

    find = partial(_in_folder if os.path.isdir(name) else _on_hub, name)
    if find("config.json") is None and find("modules.json") is None:
        raise ValueError(
            f"No embedding model was found at {name!r}. `embed` takes a folder that holds a model's "
            f"config.json, or a name on huggingface.co such as {EXAMPLE}. The first use of a name "
            "needs the network: without it, copy the model's folder here."
        )
    try:
        _refuse_own_code(find("modules.json"))
        try:
            return Bert(find)
        except Unsupported as cause:
            if find_spec("sentence_transformers") is not None:
                return _with_torch(name)
            why = cause
    except Exception as error:  # the readers of these files raise bare exceptions
        reason = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"The embedding model {name!r} could not be read: {reason}.") from error
    raise ValueError(
        f"The embedding model {name!r} needs another package, since {why}. Install it with: "
        f"pip install sentence-transformers. Or choose a model that does not, such as {EXAMPLE}."
    )


def _refuse_own_code(modules: Path | None) -> None:
    """From a folder, sentence-transformers imports any step's class, even if told to trust no code."""
    for step in [] if modules is None else json.loads(modules.read_text("utf-8")):
        if not step["type"].startswith("sentence_transformers."):
            raise ValueError(
                f"its step {step['type']} is code of its own, which is never run. If you trust it, "
                "open it in Python and pass a function"
            )


def _in_folder(folder: str, file: str) -> Path | None:
    path = Path(folder, file)
    return path if path.is_file() else None


def _on_hub(name: str, file: str) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HFValidationError

    try:
        return Path(hf_hub_download(name, file))
    except (EntryNotFoundError, HfHubHTTPError, HFValidationError):
        return None


def _with_torch(name: str) -> Embed:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, trust_remote_code=False)
    return partial(model.encode, normalize_embeddings=True, show_progress_bar=False)
