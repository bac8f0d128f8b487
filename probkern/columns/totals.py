"""The words for a total, in many languages: those that surely name one, and those that may."""

import re

from .spelling import fold


def _words(text: str) -> frozenset[str]:
    return frozenset(fold(word) for word in text.split(","))


# A total of a part, or of other totals. None of these is also an ordinary value.
_SUBTOTALS = _words(
    """subtotal, subtotals, sub-total, sub total, grand total, zwischensumme, teilsumme,
    gesamtsumme, gesamtergebnis, sous-total, sous total, total général, total general, total geral,
    subtotale, totale complessivo, totale generale, subtotaal, eindtotaal, delsumma, delsum,
    välisumma, mezisoučet, celkový součet, suma końcowa, részösszeg, végösszeg, ara toplam,
    genel toplam, подытог, общий итог, 小計, 小计, 総計, 總計, 总计, 소계, 총계"""
)
_TOTALS = _SUBTOTALS | _words(
    """total, totals, sum, summe, gesamt, insgesamt, totale, totali, totales, totaux, totais,
    totaal, totalt, i alt, summa, samtals, yhteensä, kokku, kopā, iš viso, razem, ogółem, celkem,
    spolu, skupaj, ukupno, összesen, gjithsej, toplam, cyfanswm, iomlán, guztira, jumlah, tổng số,
    tổng cộng, σύνολο, итого, всего, усього, всього, разом, общо, укупно, вкупно, المجموع,
    الإجمالي, סה"כ, סך הכל, कुल, รวม, 合計, 合计, 総数, 总数, 總數, 합계"""
)
# These head totals too, but they are also answers, as in "none, some, all".
_WHOLES = _words(
    """all, overall, both, base, n, any, everyone, combined, net, persons, alle, beide, zusammen,
    tous, toutes, tout, ensemble, todos, todas, ambos, ambas, suma, soma, somme, tutti, tutte,
    alla, samtliga, båda, begge, kaikki, wszystkie, все, оба, 計, 全体, 全體, 全部, 계, 전체"""
)
_AVERAGES = _words("average, mean, mittelwert, durchschnitt, moyenne, promedio, gemiddelde, 平均")


def _any_of(words: frozenset[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"


_TOTAL = re.compile(rf"(?:(?:row|column|col) )?{_any_of(_TOTALS)}(?: \(?[n%]\)?)?")
_MENTION = re.compile(
    rf"(?<![^\W_])(?:(?:row|column|col|grand)totals?|{_any_of(_TOTALS)})(?![^\W_])"
    r"|^gesamt|[計计]$"  # compounds, which these languages write without a space
)
_WHOLE = re.compile(rf"(?!n/){_any_of(_WHOLES | _AVERAGES)}(?![^\W_])")
_WORD = re.compile(r"[^\W_]+")
_FIRST_WORDS = frozenset(_WORD.findall(words)[0] for words in _TOTALS | _WHOLES | _AVERAGES)
_COMPOUND = re.compile("total|gesamt")


def _key(label: str) -> str:
    return fold(label).rstrip(": ")


def names_total(label: object) -> bool:
    """Whether a label says "total" or "subtotal", and nothing else."""
    return isinstance(label, str) and _TOTAL.fullmatch(_key(label)) is not None


def names_summary(label: str) -> bool:
    """Whether a label says "total" or "average", as the lines under a table of data do."""
    return names_total(label) or _key(label) in _AVERAGES


def names_subtotal(label: str) -> bool:
    """Whether a label says "subtotal" or "grand total". It is quick enough for every row."""
    return label.strip().rstrip(": ").casefold() in _SUBTOTALS


def mentions_total(label: object) -> bool:
    """Whether a word for a total is in a label, as in "Owned: Total", but also in "Total loss"."""
    return isinstance(label, str) and _MENTION.search(_key(label)) is not None


def may_name_total(label: object) -> bool:
    """Whether a label could name a total, as "All" or "Base" could. Only numbers can show it."""
    if not isinstance(label, str):
        return False
    if label.isascii():  # most labels can be ruled out by their words, which is far quicker
        text = label.lower()
        if _FIRST_WORDS.isdisjoint(_WORD.findall(text)) and not _COMPOUND.search(text):
            return False
    return mentions_total(label) or _WHOLE.match(_key(label)) is not None
