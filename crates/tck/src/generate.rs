//! Seeded graphs, changes and traversals, for comparing one way of answering with another.

use fastrand::Rng;

/// Its vertices, and its edges, have ids from 0 in their order.
pub struct RandomGraph {
    pub vertices: Vec<Vertex>,
    pub edges: Vec<Edge>,
}

pub struct Vertex {
    pub label: &'static str,
    pub n: Option<i32>,
    pub s: String,
    /// A number, or else the string `text`.
    pub mixed: Option<i64>,
}

pub struct Edge {
    pub label: &'static str,
    pub from: usize,
    pub to: usize,
    pub w: i32,
}

impl RandomGraph {
    /// Vertices are labelled `a` or `b`, and have `degree` edges labelled `x` or `y` out of each.
    pub fn new(seed: u64, size: usize, degree: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let vertices = Vec::from_iter((0..size).map(|_| Vertex {
            label: ["a", "b"][random.usize(..2)],
            n: (random.u8(..5) != 0).then(|| random.i32(0..6)),
            mixed: (random.u8(..6) != 0).then(|| random.i64(0..4)),
            s: format!("s{}", random.u8(..4)),
        }));
        let edges = Vec::from_iter((0..size * degree).map(|id| Edge {
            label: ["x", "y"][random.usize(..2)],
            from: id % size,
            to: random.usize(..size),
            w: random.i32(0..4),
        }));
        Self { vertices, edges }
    }

    /// The traversals that write it.
    pub fn statements(&self) -> Vec<String> {
        let vertices = self.vertices.iter().enumerate().map(|(id, Vertex { label, n, s, mixed })| {
            let n = n.map(|n| format!(".property('n', {n})")).unwrap_or_default();
            let mixed = mixed.map_or("'text'".into(), |number| format!("{number}L"));
            format!("g.addV('{label}').property(id, {id}){n}.property('s', '{s}').property('mixed', {mixed})")
        });
        let edges = self.edges.iter().enumerate().map(|(id, Edge { label, from, to, w })| {
            format!("g.V({from}).addE('{label}').to(V({to})).property(id, {id}).property('w', {w})")
        });
        vertices.chain(edges).collect()
    }
}

/// Parameters for `yanus.createIndex`.
pub const INDEXES: &[&str] = &[
    "name: 'n', keys: 'n'",
    "name: 's_n', keys: ['s', 'n']",
    "name: 'mixed', keys: 'mixed'",
    "name: 'b_s', label: 'b', keys: 's'",
    "name: 'w', on: 'edge', keys: 'w'",
    "name: 'x_w', on: 'edge', label: 'x', direction: 'both', keys: 'w'",
    "name: 'y_w', on: 'edge', label: 'y', direction: 'out', keys: ['w', 'n']",
];

/// Shapes on which optimizers are known to go wrong. Each `?` is a random filter on vertices, and `!` on edges.
///
/// Where Gremlin leaves open which elements come, the second part leads on to what it does specify.
pub const SHAPES: &[(&str, &str)] = &[
    ("V().?", ""),
    ("V().?.?", ""),
    ("V().hasLabel('b').?", ""),
    ("V().or(?, ?).or(?, ?)", ""),
    ("V().hasId(1, 2, 3, 4, 5).or(?, ?)", ""),
    ("V().or(?, ?.?).as('v').out().select('v')", ""),
    ("V().or(?, and(?, ?))", ""),
    ("V().has('missing', neq(1))", ""),
    ("V().?.limit(3).count()", ""),
    ("V().?.limit(2)", ".count()"),
    ("V().hasId(1).limit(0)", ""),
    ("V().?.range(1, -1)", ".count()"),
    ("V().order().by('n').limit(4)", ".values('n')"),
    ("V().?.order().by('n', desc).limit(2)", ".values('n')"),
    ("V().has('s', 's1').order().by('n').by('mixed').limit(2)", ".values('n')"),
    ("V().order().by('mixed', desc).range(1, 4)", ".values('mixed')"),
    ("V().order().by('missing').limit(1)", ".values('missing')"),
    ("V().where(out().?.count().is(gt(0).and(lt(2)).or(eq(3))))", ""),
    ("V(1, 2).V().?", ""),
    ("V().not(?)", ""),
    ("V().?.count()", ""),
    ("V().?.groupCount().by(label)", ""),
    ("V().hasLabel('a').count()", ""),
    ("E().!", ""),
    ("E().hasLabel('x').!.!", ""),
    ("E().order().by('w', desc).limit(3)", ".values('w')"),
    ("V().outE('x').!", ""),
    ("V().bothE('x').or(!, !).otherV()", ""),
    ("V().outE('y').!.has('n', gt(0))", ""),
    ("V().local(outE('x', 'y').order().by('w', desc).limit(1))", ".values('w')"),
    ("V(1, 2, 3).inE('x').!.order().by('w').limit(2)", ".values('w')"),
    ("V().?.outE('y').!.count()", ""),
];

/// Each `#` is a random digit.
pub const CHANGES: &[&str] = &[
    "V(#).property('n', #)",
    "V(#).property(list, 'mixed', #L).property(list, 'mixed', 'text')",
    "V(#).properties('s').drop()",
    "V(#).drop()",
    "V(#).outE().property('w', #.5)",
    "V(#).outE('y').property('n', #)",
    "V(#).inE().properties().drop()",
    "addV('b').property(id, 10#).property('s', 's1')",
];

fn filter(random: &mut Rng, keys: &[&str]) -> String {
    let key = keys[random.usize(..keys.len())];
    let mut value = || match (key, random.u8(..8)) {
        ("s", _) => format!("'s{}'", random.u8(..5)),
        (_, 0) => ["'text'", "NaN", "null", "2.5", "-0.0"][random.usize(..5)].to_owned(),
        _ => format!("{}{}", random.u8(..6), ["", "L", "b", ".0", "m", "n"][random.usize(..6)]),
    };
    let (a, b) = (value(), value());
    let tests = [
        "A",
        "A",
        "neq(A)",
        "lt(A)",
        "lte(A)",
        "gt(A)",
        "gte(A)",
        "within(A, B)",
        "between(A, B)",
        "outside(A, B)",
        "gt(A).or(eq(B))",
        "startingWith('s')",
    ];
    format!("has('{key}', {})", tests[random.usize(..tests.len())].replace('A', &a).replace('B', &b))
}

/// The traversal that a shape or a change stands for.
pub fn expand(template: &str, random: &mut Rng) -> String {
    let piece = |symbol| match symbol {
        '?' => filter(random, &["n", "n", "s", "mixed"]),
        '!' => filter(random, &["w"]),
        '#' => random.u8(..9).to_string(),
        plain => plain.to_string(),
    };
    format!("g.{}", template.chars().map(piece).collect::<String>())
}
