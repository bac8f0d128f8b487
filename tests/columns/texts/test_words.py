import numpy as np
import pytest

from probkern.columns.column_types import ColumnType, column_type
from probkern.columns.frames import read_cells
from probkern.columns.texts.words import normalised, tokens_of, words_of


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Top-up  FAILED, £20!", ["top", "up", "failed", "20"]),
        ("हिन्दी में किताबें।", ["हिन्दी", "में", "किताबें"]),
        ("தமிழ் மொழி", ["தமிழ்", "மொழி"]),
        ("كَتَبَ الوَلَدُ", ["كَتَبَ", "الوَلَدُ"]),
        ("很好，ＯＫ吃👍", ["很", "好", "ok", "吃", "👍"]),
        ("กินดี", ["กิ", "น", "ดี"]),
        ("cafe\u0301 noir", ["café", "noir"]),
    ],
)
def test_a_word_does_not_break_at_a_mark(text, tokens):
    assert tokens_of(normalised(text)) == tokens


def test_codes_are_no_words():
    assert words_of("P-12 x 3f9a box") == {"box"}


@pytest.mark.parametrize(
    ("words", "gap"),
    [
        ("की के को से ने में है था", " "),
        ("กิน ข้าว น้ำ ดี มาก ไป มา รถ", ""),
        ("很 好 吃 快 慢 送 水 量", ""),
    ],
)
def test_free_text_is_found_in_any_script(words, gap):
    rng = np.random.default_rng(0)
    texts = [gap.join(rng.choice(words.split(), 5)) for _ in range(150)]
    assert column_type("note", read_cells(texts, "note")) is ColumnType.FREE_TEXT
