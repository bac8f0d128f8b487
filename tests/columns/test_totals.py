"""The words for a total."""

import pytest

from probkern.columns import totals


@pytest.mark.parametrize(
    "label", ["Total", " TOTAL: ", "Grand  total", "Row total (%)", "Insgesamt", "Итого", "合計"]
)
def test_a_word_for_a_total_surely_names_one(label):
    assert totals.names_total(label)
    assert totals.names_summary(label)
    assert totals.may_name_total(label)


@pytest.mark.parametrize("label", ["All", "Both sexes", "Base", "Mean", "Owned: Total", "Ensemble"])
def test_other_labels_only_may(label):
    assert totals.may_name_total(label)
    assert not totals.names_total(label)


@pytest.mark.parametrize("label", ["Totally agree", "Summer", "Allergy", "No", "Not at all", 3])
def test_ordinary_states_do_not(label):
    assert not totals.may_name_total(label)


def test_subtotals_and_averages_are_told_from_totals():
    assert all(map(totals.names_subtotal, ["Subtotal:", " Sous-total", "GRAND TOTAL", "小計"]))
    assert not any(map(totals.names_subtotal, ["Total", "Sum", "Mean"]))
    assert totals.names_summary("Average")
    assert not totals.names_summary("All")
    assert totals.mentions_total("total_owned")
    assert not totals.mentions_total("All ages")
