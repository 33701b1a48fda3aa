//! Steps on strings, lists, dates and numbers, at the edges where Java's behaviour is the rule.

use crate::answers::check;

#[tokio::test]
async fn strings() {
    check(&[
        ("g.inject('a,,b,', ',a', '').split(',')", "[[a, b, ], [a], []]"),
        ("g.inject(' a  b ').split(null)", "[[a, b]]"),
        ("g.inject('hello').union(substring(-2), substring(1, -1), substring(9), substring(3, 1))", "[lo, ell, , ]"),
        ("g.inject('a😀b').union(length(), reverse(), substring(3))", "[4, b😀a, b]"),
        ("g.inject('\u{3000}a\u{A0}').trim().length()", "[2]"),
        ("g.inject(['a', null]).toUpper(local)", "[[A, null]]"),
        ("g.inject('a', 1).toUpper().limit(1)", "[A]"),
        ("g.inject(null).union(concat(null), concat('a'))", "[null, a]"),
        ("g.E(12).fold().asString()", "[[e[12][4-orbits->2]]]"),
        ("g.V().as('v').format('%{v} %{name}:%{moons} %%{x} %{_}').by(label).limit(1)", "[v[2] Earth:1 %%{x} planet]"),
    ])
    .await;
}

#[tokio::test]
async fn lists() {
    check(&[
        ("g.inject([1, 2, 2]).union(intersect([2, 3]), disjunct([2, 3]), difference([2L]))", "[[2], [1, 3], [1, 2]]"),
        ("g.inject([1, 2]).union(product(['a']), combine([1]), merge([1]))", "[[[1, a], [2, a]], [1, 2, 1], [1, 2]]"),
        ("g.inject([a: 1, b: 2]).merge([a: 3])", "[{a=3, b=2}]"),
        ("g.V(1, 2).fold().conjoin('-')", "[v[1]-v[2]]"),
        ("g.inject(['a']).union(index(), index().with(WithOptions.indexer, WithOptions.map))", "[[[a, 0]], {0=a}]"),
        ("g.inject([1, 2], [], 3).union(all(gt(1)), any(gt(1)), none(gt(1)))", "[[1, 2], [], []]"),
    ])
    .await;
}

#[tokio::test]
async fn conversions_and_dates() {
    check(&[
        ("g.inject('010', '-0x1F', '1L', '1e3', ' 8 ').asNumber()", "[8, -31, 1, 1000.0, 8]"),
        ("g.inject('1.5', '1.123456789').asNumber().is(typeOf(GType.FLOAT))", "[1.5]"),
        ("g.inject('09').asNumber()", "error: Can't parse string '09' as number."),
        ("g.inject(1.9d, -1.9f).asNumber(GType.BYTE)", "[1, -1]"),
        ("g.inject(0.1f).union(asNumber(GType.DOUBLE), asNumber(GType.BIGDECIMAL))", "[0.1, 0.1]"),
        ("g.inject(0.1f, 1m).sum()", "[1.1]"),
        ("g.inject(NaN).asNumber(GType.INT)", "error: Can't convert NaN to Integer."),
        ("g.inject(' TRUE ', 0, NaN).asBool()", "[true, false, false]"),
        ("g.inject('2020-03', 5).asDate()", "[2020-03-01T00:00Z, 1970-01-01T00:00:00.005Z]"),
        ("g.inject(datetime('2020-03-01T00:00+02:00')).dateAdd(DT.day, -1)", "[2020-02-29T00:00+02:00]"),
        ("g.inject(datetime('2020-03-01T00:00+02:00')).dateDiff(datetime('2020-03-01'))", "[-7200000]"),
        ("g.inject(0).asDate().dateAdd(DT.day, 2000000000)", "error: dateAdd() gives a date that is out of range"),
    ])
    .await;
}

#[tokio::test]
async fn equations() {
    check(&[
        (
            "g.inject(2).union(math('-_^2'), math('2^3^_'), math('2^-_ * 3'), math('7 % _ - -1'))",
            "[-4.0, 512.0, 0.75, 2.0]",
        ),
        ("g.inject(9).union(math('sqrt _ + 7'), math('sqrt(_) + 7'), math('1e-1 * 10'))", "[4.0, 10.0, 1.0]"),
        ("g.V().as('a').out('near').math('a * 10 + _').by('moons')", "[12.0]"),
        ("g.V().math('_').by('moons')", "[1.0, 2.0]"),
        ("g.inject(2).math('1 / (_ - 2)')", "error: Division by zero!"),
        ("g.inject(2).math('2 _')", "error: math() cannot read the equation `2 _` at `_`"),
        ("g.inject(2).math('(_')", "error: math() cannot read the equation `(_` at its end"),
    ])
    .await;
}
