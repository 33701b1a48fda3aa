//! Bad text gets an error that names the cause and the place.

use yanus_gremlin_lang::{MAX_NESTING, Parameters, SyntaxError, parse};

fn error(text: &str) -> SyntaxError {
    parse(text, &Parameters::from([("vertexId".into(), 1.into())])).expect_err(text)
}

#[test]
fn the_caret_is_under_the_fault() {
    assert_eq!(
        error("g.V()\n\t.has('é', 1).vales('name')\n.count()").to_string(),
        "syntax error at line 2, column 15: unknown step `vales`; did you mean `values`?\n   \
         .has('é', 1).vales('name')\n                ^"
    );
}

#[test]
fn a_long_line_is_cut_around_the_fault() {
    let hops = ".out()".repeat(10_000);
    let shown = error(&format!("g.V(){hops}.?{hops}")).to_string();
    let [_, line, caret] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
    assert!(line.len() < 140, "{line}");
    assert_eq!(line.find('?'), caret.find('^'));
}

#[test]
fn each_fault_says_what_was_expected() {
    let cases = [
        ("", 1, "expected a query that starts with `g`, found the end of the query"),
        ("g.V(1", 6, "expected `,` or `)`, found the end of the query"),
        ("g.V(1,)", 7, "expected an argument, found `)`"),
        ("g.V().out", 10, "expected `(`"),
        ("g.V())", 6, "expected `.` or the end of the query, found `)`"),
        ("g.V(); g.E()", 8, "expected only one query"),
        ("g.v()", 3, "did you mean `V`?"),
        ("g.out()", 3, "expected a step that starts a traversal"),
        ("g.V().haslabel('a')", 7, "did you mean `hasLabel`?"),
        ("g.V().limit()", 7, "expected 1 to 2 arguments for `limit`, found 0"),
        ("g.V(vertexid)", 5, "unknown parameter `vertexid`; did you mean `vertexId`?"),
        ("g.V().has('name', marko)", 19, "put it in quotes"),
        ("g.V().is(withn(1))", 10, "did you mean `within`?"),
        ("g.V().is(P.gt(1).out())", 18, "expected `and`, `or` or `negate`"),
        ("g.V().is(P.not(1))", 12, "expected a predicate"),
        ("g.V().order().by(Order.dsc)", 24, "did you mean `desc`?"),
        ("g.V().count(Scop.local)", 13, "did you mean `Scope`?"),
        ("g.V().map{ it.get() }", 10, "a lambda cannot run here"),
        ("g.V().where(g.V())", 13, "expected `__`"),
        ("g.V().is(g.V().next())", 10, "pass its result as a parameter"),
        ("g.V().next().id()", 13, "expected the query to end after `next()`"),
        ("g.V('abc)", 5, "this string never ends"),
        (r"g.V('a\d')", 7, "expected an escape"),
        (r"g.V('\ud83d')", 6, "expected an escape"),
        ("g.V() /* so", 7, "a comment that never ends"),
        ("g.V(128b)", 5, "does not fit in a byte"),
        ("g.V(12x)", 5, "is not a number"),
        ("g.V(09)", 5, "is not a number"),
        ("g.V(1e999999999m)", 5, "too large an exponent"),
        ("g.V(datetime('2024-13-01'))", 14, "expected a date"),
        ("g.V([a: 1, 2])", 13, "expected `:`"),
        ("g.V([out()])", 6, "expected a plain value"),
        ("g.V(0..600000, 0..600000)", 16, "a million items at most"),
    ];
    for (text, column, message) in cases {
        let error = error(text);
        assert!(error.column == column && error.message.contains(message), "{error}");
    }
}

#[test]
fn every_kind_of_nesting_is_limited() {
    let nested = |open: &str, close: &str, depth| format!("g.V().is({}1{})", open.repeat(depth), close.repeat(depth));
    for (open, close) in [("is(", ")"), ("[", "]"), ("{", "}"), ("[a:", "]"), ("[(", "):1]"), ("set(", ")")] {
        parse(&nested(open, close, MAX_NESTING - 1), &Parameters::new()).unwrap();
        assert!(error(&nested(open, close, 100_000)).message.contains("nest 64 levels"));
    }
    let chain = |link: &str| format!("g.V().is(eq(1){})", link.repeat(1000));
    parse(&chain(".or(eq(2))"), &Parameters::new()).unwrap();
    for deepening in [".negate()", ".or(eq(2)).and(eq(3))"] {
        assert!(error(&chain(deepening)).message.contains("nest 64 levels"));
    }
}

#[test]
fn mangled_queries_never_panic() {
    let query: Vec<char> = r#"g.withSack(1.5e3f).V(0x1F, 'é\u00e9\101', "a".."c").has(T.id, P.gt(-1L).or(not(eq({1}))))
        /* c */.where(__.out().is([a: 1..3, (label): datetime('2024-05-17T09:30Z')])).next(2) // d"#
        .chars()
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut mangled = query.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..mangled.len());
            match random.u8(..8) {
                0 => mangled.truncate(at + 3),
                1..4 if at > 0 => drop(mangled.remove(at)),
                _ => mangled.insert(at, query[random.usize(..query.len())]),
            }
        }
        let text = String::from_iter(mangled);
        match parse(&text, &Parameters::new()) {
            Ok(_) => accepted += crate::parsed(&text).steps.len().min(1),
            Err(error) => assert!(error.line <= text.lines().count() + 1, "{error}"),
        }
    }
    assert!(accepted > 100, "only {accepted} mangled queries reached the end of the parser");
}
