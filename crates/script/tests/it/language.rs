//! Statements, expressions, traversals and elements, and what is refused.

use std::time::Duration;

use yanus_gremlin::Options;
use yanus_gremlin_lang::Parameters;
use yanus_script::{Script, Session};

use crate::{check, graph, once, shown};

#[tokio::test]
async fn statements_and_operators_mean_what_they_do_in_groovy() {
    let cases = [
        ("1 + 1", "2"),
        ("", "null"),
        ("1 + 2 * 3 - 4 -1", "2"),
        ("'a' + 1 + 2", "a12"),
        ("def x = 2\nlong y = 3 // why not\n/* and */ final String s = 'n'; s + x * y", "n6"),
        ("import static a.b.C.*\nimport a.b.D;\njava.util.List<Map<String, ?>> all = [1, 2,]\nall", "1 | 2"),
        ("x = 5\n[1, 2].each { x += it }\nx", "8"),
        ("x = null; if (x == null) 'none' else 'some'", "none"),
        ("x = 2; if (x == 1) { 'a' } else if (x == 2L && !false) { 'b' }\nelse { 'c' }", "b"),
        ("[0, '', [], [:], null, 'a', 1].collect { it ? 'y' : 'n' }.join('')", "nnnnnyy"),
        ("null ?: 'other'", "other"),
        ("x = null; x != null && x.size() > 0 || x?.size() == null", "true"),
        ("s = ''; for (i in 1..3) s += i; for (String t : ['a', 'b']) { s += t }; for (i in 0..<0) s = ''; s", "123ab"),
        ("s = ''; [a: 1, 'b': String].each { k, v -> s += k + '=' + v }; s", "a=1b=String"),
        ("for (i in [1, 2, 3]) { if (i == 2) return i }; 0", "2"),
        ("n = 0; [1, 2].forEach(i -> { if (i == 1) return; n += i }); n", "2"),
        ("x = 1; if (true) { def x = 2 }; x", "1"),
        ("m = [a: [1, 2]]; [m.a[-1], m['b'], m.size()]", "2 | null | 1"),
        ("[a: 1, b: 2]", "a=1 | b=2"),
        ("[[1, 2], [3]]", "[1, 2] | [3]"),
        ("x = UUID.randomUUID(); g.inject(x, [x]).is(typeOf(UUID).or(typeOf(LIST))).count()", "2"),
        (
            "[UUID.class, Geoshape, SET == Cardinality.set, STRING.asParameter()]",
            "UUID | Geoshape | true | mapping=STRING",
        ),
        ("long n = 1; g.inject(n).is(typeOf(GType.LONG)).hasNext()", "true"),
        (r#"x = "5\$ or $5" + '$y'"#, "5$ or $5$y"),
    ];
    check(&graph().await, &cases).await;
}

#[tokio::test]
async fn traversals_are_built_and_run_by_their_calls() {
    let upsert = "v = g.V().has('name', 'ada').tryNext().orElseGet { g.addV('person').property('name', 'ada').next() }
                  v.value('name')";
    let cases = [
        (upsert, "ada"),
        (upsert, "ada"),
        (
            "g.V().has('name', 'bob').tryNext().orElseGet(() -> graph.addVertex(label, 'person', 'name', 'bob')).label()",
            "person",
        ),
        ("g.V().count().next() + 1", "3"),
        ("t = graph.traversal()\nt.V()\n  .values('name')\n  .order().by(Order.decr)\n  .toList()", "bob | ada"),
        (
            "g.addE('knows').from(g.V().has('name', 'ada').next()).to(g.V().has('name', 'bob').next()).iterate(); g.E().count()",
            "1",
        ),
        (
            "names = ['ada']; g.V().has('name', within(names).or(eq('z'))).where(out().not(has('x'))).as('a').out().values('name')",
            "bob",
        ),
        ("t = g.V(); t.has('name', 'b' + 'ob'); t.values('name')", "bob"),
        (
            "t = g.V().values('name').order(); [t.hasNext(), t.next(), t.next(), t.hasNext()]",
            "true | ada | bob | false",
        ),
        ("if (g.V().has('name', 'eve')) 'found' else 'not'", "not"),
        ("g.V().values('name').order().fold().next()", "ada | bob"),
        ("g.V().has('name', 'eve').next()", "error: found no result"),
        ("r = g.withStrategies(ReadOnlyStrategy.instance()); r.addV().next()", "error: "),
        ("g.addV('a')\ng.addV('b')", "error: never run; end it with `iterate()` (line 1, column 1)"),
        ("[1].each { g.addV('a') }; 0", "error: never run"),
        ("g.V().count()", "2"),
    ];
    check(&graph().await, &cases).await;
}

#[tokio::test]
async fn elements_have_the_structure_api() {
    let cases = [
        (
            "a = graph.addVertex(T.label, 'god', T.id, 1, 'name', 'jupiter'); b = graph.addVertex('titan')
             a.property('age', 5000); b.property(VertexProperty.Cardinality.list, 'nick', 'cronus', 'from', 'greek')
             e = a.addEdge('father', b, 'since', 1); e.property('sure', true)
             [a.id(), a.value('age'), e.inVertex().label, e.value('sure'), b.property('nick').value('from')]",
            "1 | 5000 | titan | true | greek",
        ),
        (
            "v = graph.vertices(1).next(); [v.property('x').isPresent(), v.property('x').orElse(0), v.keys().size()]",
            "false | 0 | 2",
        ),
        (
            "v = g.V(1).next(); v.property('age').remove(); v.edges(Direction.OUT, 'father').each { it.remove() }; v.keys()",
            "name",
        ),
        ("g.E().count()", "0"),
        ("g.V(1).next().value('age')", "error: has no property age"),
        ("graph.addVertex('name', 'x', 'age')", "error: in pairs"),
    ];
    let graph = graph().await;
    check(&graph, &cases).await;

    let script = "v = graph.addVertex(); v.property('n', n); v";
    let bindings = Parameters::from([("n".into(), 7.into())]);
    let results = Session::new(graph).eval_once(script, &bindings, &Options::default()).await.unwrap();
    let vertex: yanus_graph_codec::Vertex = results.to_vec().await.unwrap().remove(0).try_into().unwrap();
    assert_eq!(vertex.value("n"), Some(&7.into()));
}

#[tokio::test]
async fn anything_else_is_refused_by_name_and_place() {
    let cases = [
        ("graph.addVertex(); g.tx().commit()\n  while (true) {}", "error: line 2, column 3: `while` is not supported"),
        ("try { 1 } catch (e) {}", "error: `try` is not supported"),
        ("def f(x) { x }", "error: defining a function is not supported"),
        ("for (int i = 0; i < 3; i++) {}", "error: this form of `for`"),
        ("x = 1; x++", "error: `++` is not supported"),
        ("x = [1] as Set", "error: `as` is not supported"),
        ("new File('notes.txt')", "error: `new File` is not supported"),
        ("graph.addVertex(); g.tx().commit(); 'ls'.execute()", "error: unknown method `execute`"),
        ("x = 1; g.V().otu()", "error: unknown step `otu`; did you mean `out`?"),
        ("g.V().map { it.get() }", "error: a lambda cannot run here"),
        ("g.V().filter(x -> true)", "error: a lambda cannot run here"),
        ("x = 1; \"a${x}\"", "error: column 10: `$` in double quotes"),
        ("total = 1\ntotl", "error: `totl`; did you mean `total`? (line 2, column 1)"),
        ("x = null; x.size()", "error: `size()` cannot be called on"),
        ("ConfiguredGraphFactory.open('a')", "error: `ConfiguredGraphFactory` is not supported"),
        ("g.V().count()", "0"),
    ];
    check(&graph().await, &cases).await;
}

#[tokio::test]
async fn nesting_is_bounded_and_length_is_not() {
    let graph = graph().await;
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("!", ""),
        ("if (true) {", "}"),
        ("[1].each {", "}"),
        ("1 + g.inject(", ").next()"),
        ("1 ? 1 : ", ""),
    ];
    for (open, close) in shapes {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        let deepest = (1..).take_while(|&depth| Script::parse(&nested(depth)).is_ok()).last().unwrap();
        assert!((30..=65).contains(&deepest), "{open} {deepest}");
        assert!(!once(&graph, &nested(deepest)).await.starts_with("error"), "{open}");
        assert!(once(&graph, &nested(100_000)).await.contains("levels deep at most"), "{open}");
    }
    assert_eq!(once(&graph, &format!("0{}", " + 1".repeat(50_000))).await, "50000");
    assert_eq!(once(&graph, &format!("{}1", "if (false) 0 else ".repeat(20_000))).await, "1");
    for grows in ["x = [x]", "x = __.not(x)", "x = [(x): 1].keySet()", "x = not(x)"] {
        let found = once(&graph, &format!("x = 1; for (i in 0..100000) {grows}")).await;
        assert!(found.contains("levels deep at most"), "{grows}: {found}");
    }
}

#[tokio::test]
async fn time_and_memory_are_bounded() {
    let session = Session::new(graph().await);
    let run = async |script, options| shown(session.eval_once(script, &Parameters::new(), &options).await).await;
    let brief = Options { timeout: Some(Duration::from_millis(50)), ..Options::default() };
    assert!(run("r = 0..9999; for (a in r) for (b in r) for (c in r) {}", brief).await.contains("time limit of 50ms"));
    for script in [
        "s = 'ab'; for (i in 0..99) s += s",
        "x = [1]; for (i in 0..50) x = [x, x]",
        "t = g.V(); for (i in 0..999) for (j in 0..999) t.out()",
    ] {
        let found = run(script, Options { memory_budget: 1 << 20, ..Options::default() }).await;
        assert!(found.contains("memory budget"), "{script}: {found}");
    }
}

#[tokio::test]
async fn a_damaged_script_never_panics() {
    let (graph, mut random) = (graph().await, fastrand::Rng::with_seed(5));
    let whole: Vec<char> = crate::management::GUARDED.chars().collect();
    let mut refused = 0;
    for _ in 0..500 {
        let mut damaged = whole.clone();
        let at = random.usize(..damaged.len() - 9);
        damaged.splice(at..at + random.usize(..9), random.choice("(){}[].,:;'\"$<-é\n".chars().collect::<Vec<_>>()));
        refused += usize::from(once(&graph, &String::from_iter(damaged)).await.starts_with("error"));
    }
    assert!(refused > 250, "{refused}");
}
