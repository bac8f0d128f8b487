"""Random damage to bytes, text, zip members, JSON values and arrays."""

import io
import json
import re
import zipfile

import numpy as np

PIECES = [
    *" \t\n\r,;|\"'#/\\_=:%-.01é\0\x0c\x85\u00a0\u200b\u2028\ufeff。猫¾²٣\u0301",
    *("", "\n\n", "\r\n", "Total", "All", "n", "count", "share_low", "share_high", "sep=;\n"),
    *("1e999", "1e-999", "-1", "1.440", "1,5", "nan", "inf", "$5", "(3 kg)", "1-2", "1.1", "3-1"),
    *("9" * 30, "9" * 5_000, "1-" + "9" * 5_000, "0." + "0" * 400 + "1", "a" * 300, "." * 300),
    *("pk_y_status", "pk_y_guess", "filled", "SpaceAfter=No", "PkUpos=X", "y=1", "a \\ y"),
]
NUMBERS = [0, 1, -1, 2, 7, 255, 2**15, 2**20, 2**31 - 1, 2**32 - 1, 10**12, 2**63, 10**400]
VALUES = [
    *NUMBERS,
    *(None, True, 0.5, -1e308, "", "x", [], [[]], [0, 0], {}, {"tuple": []}, {"dict": []}),
    *({"array": 0}, {"array": 1}, {"array": 99}, {"float": "nan"}, {"float": "inf"}),
    *({"range": [0, 10**12, 1]}, {"fraction": "1e999999999"}, {"decimal": "1e999999999"}),
    *({"scalar": ["<U500000000", "x"]}, {"scalar": ["(99999,99999)f8", 0]}, {"date": "x"}),
    *({"tuple": {"range": [0, 10**12, 1]}}, {"objects": [[1], {"range": [0, 10**12, 1]}]}),
    {"object": {"kind": "Normal"}},
]
_WORD = re.compile(r"[^\s,;|/<>\"]+|.", re.DOTALL)


def in_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        i, n = rng.randrange(len(data) + 1), rng.choice([1, 1, 2, 4, 30])
        new = rng.choice([rng.randbytes(n), b"\xff" * n, b"\0" * n])
        head, tail = data[:i], data[i + n :]
        data = rng.choice([head + new + tail] * 5 + [head + new + data[i:], head + tail, head])
    return data


def in_text(text, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        lines = rng.random() < 0.25
        parts = (text.splitlines(keepends=True) if lines else _WORD.findall(text)) or [""]
        i, piece = rng.randrange(len(parts)), rng.choice(PIECES)
        own = rng.choice([piece, piece, parts[i] + piece, "", parts[i] * 2, rng.choice(parts)])
        if rng.random() < 0.1:
            parts = [own if part == parts[i] else part for part in parts]
        text = "".join([*parts[:i], own, *parts[i + 1 :]])[:50_000]
    return text


def in_xml(data, rng):
    """Another value for an attribute or a cell, or one tag fewer."""
    text = data.decode()
    spots = list(re.finditer(r'(?<==")[^"]*(?=")|(?<=>)[^<]+|<[^>]*>| \w+="[^"]*"', text))
    spots += re.finditer(r'(?<==")[A-Z]*\d+(:\w+)?(?=")', text)
    spot = rng.choice(spots)
    cells = ["A0", "A1", "C2", "XFD1048576", "ZZZZZZZZ1", "A4000000000", "B9:A1", "A1:XFD1048576"]
    new = rng.choice(rng.choice([NUMBERS, cells, PIECES, ["", "s", "b", "e", "d", "str", "1e308"]]))
    return f"{text[: spot.start()]}{new}{text[spot.end() :]}".encode()


def in_json(data, rng):
    """One value replaced, removed, repeated, wrapped in a list or taken from another place."""
    document, places = json.loads(data), []

    def walk(holder):
        for key in list(holder) if isinstance(holder, dict) else range(min(len(holder), 4)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                walk(holder[key])

    walk(document)
    (holder, key), (other, other_key) = rng.choices(places, k=2)
    match rng.randrange(8):
        case 0:
            del holder[key]
        case 1:
            holder[key] = holder[key] * 2 if isinstance(holder[key], list) else [holder[key]]
        case 2:
            holder[key] = json.loads(json.dumps(other[other_key]))
        case _:
            holder[key] = rng.choice(VALUES)
    return json.dumps(document).encode()


def in_array(data, rng):
    """A broken header, or a well-formed array of another shape, type or content."""
    if rng.random() < 0.2:
        return in_bytes(data[:128], rng) + data[128:]
    if rng.random() < 0.2:
        header = in_text(data[10:128].decode(), rng).encode()[:60_000]
        return data[:8] + len(header).to_bytes(2, "little") + header + data[128:]
    array = np.atleast_1d(np.load(io.BytesIO(data)))
    if rng.random() < 0.4 and array.size and array.dtype.kind in "iuf":
        with np.errstate(all="ignore"):
            number = np.array(rng.choice(NUMBERS[:-2])).astype(array.dtype)
        array.flat[rng.randrange(array.size)] = number
    elif rng.random() < 0.3 and array.dtype.kind in "iuf":
        with np.errstate(all="ignore"):
            array = array.astype(rng.choice(["?", "i1", "u8", "f2", "f8", "c16", "U3", ">i4"]))
    else:
        shorter = [array[:0], array[1:], array[..., :0], array[..., 1:]]
        array = rng.choice([*shorter, array.T, array[None], array.ravel(), np.r_[array, array]])
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    """With right checksums, so that the damage gets past them."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
