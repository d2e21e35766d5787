"""A proxy is found however it is repeated, written or spoilt. All data is simulated."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cvlab.diagnostics.leaks import find_leaks

N = 400
random = np.random.RandomState(888)
X = pd.DataFrame(random.randn(N, 4), columns=list("abcd"))
y = X.a + 2 * random.randn(N)
noisy, other = y.to_numpy() + 0.3 * y.std() * random.randn(2, N)
left = random.rand(N) < 0.3
closed, flagged = left ^ (random.rand(2, N) < 0.03)
WORDS = ["called", "asked", "bill", "plan", "price", "phone", "late", "slow", "moved"]
notes = pd.Series([" ".join(words) for words in random.choice(WORDS, (N, 5))])
sales = pd.DataFrame(random.gamma(4, 20, (N, 3)), columns=["web", "shop", "phone"])
total = sales.sum(axis=1)


def proxies(features, target):
    table = find_leaks(features, target).table
    assert set(table.kind) <= {"target_proxy"}
    return sorted(table.column)


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"p": closed, "q": np.where(closed, "closed", "open")}, left),
        ({"p": closed, "q": flagged}, left),
        ({"p": noisy, "q": 1.1 * noisy}, y),
        ({"p": noisy, "q": other}, y),
        ({"p": noisy, "q": np.exp(y)}, y),
        ({f"p{i}": i * y for i in range(1, 6)}, y),
        ({"p": closed, "q": ~closed}, np.where(left, "c", np.where(X.b > y, "a", "b"))),
    ],
)
def test_proxies_do_not_hide_each_other(columns, target):
    assert proxies(X.assign(**columns), target) == list(columns)


def test_a_copy_of_a_proxy_changes_nothing_where_the_rest_predict_well():
    features = X.assign(a=y + 0.9 * y.std() * X.b, b=X.c**2, p=noisy)
    assert proxies(features, y) == ["p"]
    assert proxies(features.assign(q=-noisy), y) == ["p", "q"]


def test_columns_that_all_give_the_target_are_not_passed():
    leaks = find_leaks(y.to_numpy()[:, None] + 0.1 * np.c_[X, X**2], y)
    assert "target_proxy" in leaks.not_checked


@pytest.mark.parametrize(
    "spoil",
    [
        lambda t: t.assign(web=t.web.mask(t.index == 5)),
        lambda t: t.assign(web=t.web.mask(X.a > 0), shop=t.shop.mask(X.b > 1)),
        lambda t: t.assign(web=t.web.mask(t.index == 5, -9999)),
        lambda t: t.assign(web=t.web.mask(t.index < 8, 0)),
        lambda t: t.join(X.mask(X > -0.5)),
        lambda t: t.assign(web=t.web.map("${:,.4f}".format)),
    ],
)
def test_a_sum_is_found_despite_gaps_and_slips(spoil):
    assert proxies(spoil(sales), total) == sorted(sales)


def test_a_target_that_is_nearly_always_zero_is_no_sum():
    assert not proxies(X, y.where(y.index < 15, 0))


def test_sums_are_not_passed_in_a_wide_table():
    wide = np.random.RandomState(888).randn(60, 30)
    assert "sums of columns" in find_leaks(wide, y[:60]).not_checked


@pytest.mark.parametrize(
    "write",
    [
        str,
        "${:,.2f}".format,
        "{:.2f} %".format,
        lambda v: f"{v:,.2f} €".translate(str.maketrans(",.", ".,")),
    ],
)
def test_numbers_written_as_text_are_read_as_numbers(write):
    tax = pd.Series(900 * noisy).round(2).mask(X.index == 3)
    text = tax.map(write).mask(tax.isna(), "unknown")
    leaks = find_leaks(X.assign(tax=text), y)
    assert leaks.table.column.tolist() == ["tax"]
    assert_frame_equal(leaks.table, find_leaks(X.assign(tax=tax), y).table)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (notes + np.where(left, " Cancelled.", ""), "cancelled"),
        (notes + np.where(left, np.where(X.a > -1, " gone", " quit"), ""), "gone"),
        ([f"{i * 7919 % N}:{'lost' * int(v)}" for i, v in enumerate(left)], "lost"),
        ([f"{'K' * int(v)}{i % 20}" for i, v in enumerate(left)], "k"),
    ],
)
def test_a_word_that_gives_the_target_away_is_named(text, word):
    leaks = find_leaks(X.assign(note=text), left)
    assert leaks.table.column.tolist() == ["note"]
    assert f"such as {word!r}" in leaks.table.evidence[0]


@pytest.mark.parametrize("rows", [40, N])
def test_other_free_text_raises_no_alarm_and_is_listed(rows):
    leaks = find_leaks(X.assign(my_note=notes)[:rows], left[:rows])
    assert leaks.table.empty
    assert "'my_note'" in leaks.not_checked["text with many values"]


def test_a_factor_whose_levels_overlap_is_listed_but_raises_no_alarm():
    dose = np.arange(N) % 3
    leaks = find_leaks(X.assign(dose=dose), 2 * dose + 0.4 * y)
    assert leaks.table.empty and "when column 'dose' is known" in leaks.not_checked


def test_a_column_that_explains_over_half_is_listed():
    leaks = find_leaks(X.assign(days=y + 0.8 * y.std() * X.b, b=0), y)
    assert leaks.table.empty and "when column 'days' is known" in leaks.not_checked


def test_many_classes_are_no_hidden_groups():
    rng, kind = np.random.RandomState(888), np.arange(N) % 20
    traits = rng.randint(3, size=(20, 6))[kind]
    features = np.c_[traits, 3 * rng.randn(20, 5)[kind] + rng.randn(N, 5)]
    assert find_leaks(features, [f"kind {k}" for k in kind]).table.empty


@pytest.mark.parametrize("count", [2, 3, 8])
def test_bands_of_the_target_are_no_factor(count):
    band = pd.qcut(y, count, labels=False)
    band[:8] = band[8:16].to_numpy()
    assert proxies(X.assign(band=band), y) == ["band"]


def test_a_treatment_of_whole_groups_is_a_factor():
    rat = np.arange(N) % 20
    weight = 30 * (rat % 2) + y
    features = X.assign(diet=rat % 2)
    assert find_leaks(features, weight, groups=rat).table.empty


@pytest.mark.parametrize("how", ["mean", "sum"])
@pytest.mark.parametrize("target", [y + 5, pd.Series(left)])
def test_a_groups_own_mean_or_total_of_the_target_is_found(how, target):
    shop = np.random.RandomState(888).randint(40, size=N)
    by_shop = target.groupby(shop)
    features = X.assign(
        own=by_shop.transform(how).round(3), n=by_shop.transform("size")
    )
    assert list(find_leaks(features, target, groups=shop).table.column) == ["own"]
