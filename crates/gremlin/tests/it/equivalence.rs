//! Random traversals give the same results, in the same order, or the same error, whatever the batch size, the
//! rewrites and the cache.

use fastrand::Rng;
use yanus_gremlin::Rewrites;

use crate::support::{Db, Kind};

/// Steps from vertices to vertices. Each `@` stands for a child traversal of the same kind, and `identity()` keeps a
/// loop from taking the next one's modulators.
const MOVES: &[&str] = &[
    "out()",
    "out('x')",
    "in()",
    "both('y')",
    "both()",
    "outE().has('w', gt(0)).inV()",
    "bothE('x').otherV()",
    "has('n', gte(2))",
    "has('s', within('s0', 's1'))",
    "hasLabel('a')",
    "hasNot('n')",
    "hasId(1, 2, 3, 5, 8, 13)",
    "dedup()",
    "dedup().by('s')",
    "limit(3)",
    "limit(0)",
    "range(1, 5)",
    "skip(2)",
    "tail(3)",
    "barrier()",
    "order().by('n', desc)",
    "order().by('s').limit(4)",
    "order().by(@.count())",
    "fold().unfold()",
    "as('p').out().where(neq('p'))",
    "as('q').@.select('q')",
    "where(@)",
    "not(@)",
    "or(@, @)",
    "and(@, @)",
    "where(@.count().is(gt(1)))",
    "union(@, @)",
    "coalesce(@, @)",
    "optional(@)",
    "local(@)",
    "flatMap(@)",
    "map(@)",
    "choose(@, @, @)",
    "choose(values('n')).option(1, @).option(gt(3), @)",
    "repeat(out()).times(2).identity()",
    "emit().repeat(out('x').limit(2)).times(2).identity()",
    "repeat(both('y').dedup()).emit().identity()",
    "until(has('n', 1).or().loops().is(3)).repeat(in('x')).identity()",
    "V().has('n', 3)",
    "filter(values('mixed').sum(local))",
    "aggregate('all')",
    "local(aggregate('all'))",
    "where(without('all'))",
    "store('all')",
    "aggregate('bag').where(out().where(within('bag')))",
    "has('n', is(gt(1)))",
    "sack(sum).by('n')",
    "where(sack().is(lt(5)))",
    "barrier(normSack)",
    "coin(0.6)",
    "sample(3)",
    "sample(2).by('n')",
    "order().by(shuffle)",
    "fold().sample(local, 4).unfold()",
    "fold().order(local).by(shuffle).reverse().unfold()",
    "match(as('m').@.as('o'), as('o').in().as('r'), where('m', neq('r'))).select('r')",
    "match(as('s').both().as('t'), or(as('t').@, as('s').has('n', 1))).select('t')",
    "where(math('6 / _').by('n').is(gt(1)))",
    "where(values('mixed').toUpper())",
    "where(values('s').concat(@.label()).substring(1).is(neq('0a')))",
    "where(out().fold().intersect(@.fold()).unfold())",
    "where(out().values('n').fold().all(gt(1)))",
    "properties('n').element()",
    "outE().subgraph('part').inV()",
];

const WRITES: &[&str] = &[
    "property('n', 2)",
    "property('s', 's0')",
    "sideEffect(outE('x').limit(1).drop())",
    "addE('x').to(V(0)).outV()",
    "sideEffect(addV('a').property('n', 3))",
    "sideEffect(has('n', 5).hasId(gt(0)).drop())",
    "mergeV([(T.label): 'a', n: 2, s: 's1']).option(onMatch, [mixed: 1])",
    "as('u').mergeE([(T.label): 'y', (OUT): outV, (IN): 0]).option(outV, select('u')).outV()",
];

/// Every query has a seed too, so that chance has one answer.
const SOURCES: &[&str] = &[
    "withSack(1)",
    "withSack(1)",
    "withSack(1)",
    "withSack(1, sum)",
    "withSack(1, max).withBulk(false)",
    "withSack(1).withStrategies(ProductiveByStrategy)",
    "withSack(1).withStrategies(SubgraphStrategy(vertices: has('s', neq('s3')), edges: values('w').is(lt(3))))",
    "withSack(1).withStrategies(PartitionStrategy(partitionKey: 's', writePartition: 's0', readPartitions: ['s0', 's1', 's2']))",
];

const STARTS: &[&str] = &["V()", "V()", "V(1)", "V(4, 2, 4)", "V().hasLabel('b')", "V().has('n', lt(3))"];

const ENDS: &[&str] = &[
    "id()",
    "id()",
    "count()",
    "count()",
    "dedup().count()",
    "groupCount().by('s')",
    "values('n').sum()",
    "limit(5).id()",
    "simplePath().path().by(id)",
    "group().by(label).by(@.count())",
    "project('i', 'c').by(id).by(@.id().fold())",
    "out().out().count()",
    "out().in().both().dedup().id()",
    "values('mixed').sum(local).limit(4)",
    "sack()",
    "tree().by('s')",
    "format('%{s}/%{n}/%{_}').by(@.count())",
    "values('mixed').asNumber().limit(3)",
];

fn fill(template: &str, random: &mut Rng, depth: u32) -> String {
    let mut parts = template.split('@');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| {
        // `__.` is needed where a child starts, and wrong where the chain only goes on.
        let prefix = if text.ends_with('.') { "" } else { "__." };
        format!("{text}{prefix}{}{rest}", chain(random, depth + 1, &[]))
    })
}

fn chain(random: &mut Rng, depth: u32, writes: &[&str]) -> String {
    let moves: Vec<&str> = MOVES.iter().copied().filter(|step| depth < 2 || !step.contains('@')).collect();
    let step = |_| {
        let from = if !writes.is_empty() && random.u8(..3) == 0 { writes } else { &moves };
        fill(from[random.usize(..from.len())], random, depth)
    };
    let length = if depth == 0 { 3 } else { 2 };
    (0..length).map(step).collect::<Vec<_>>().join(".")
}

fn traversal(seed: u64, writes: &[&str]) -> String {
    let random = &mut Rng::with_seed(seed);
    let (start, end) = (STARTS[random.usize(..STARTS.len())], ENDS[random.usize(..ENDS.len())]);
    let source = format!("{}.withStrategies(SeedStrategy(seed: {seed}))", SOURCES[random.usize(..SOURCES.len())]);
    format!("g.{source}.withSideEffect('all', []).{start}.{}.{}", chain(random, 0, writes), fill(end, random, 1))
}

/// The first is the plainest way to run a traversal, and is the reference.
fn settings() -> [(Kind, usize, Rewrites); 5] {
    let (all, none) = (Rewrites::all(), Rewrites::empty());
    [
        (Kind::Cached, 1, none),
        (Kind::Cached, 4096, all),
        (Kind::TinyCache, 3, all),
        (Kind::Remote, 4096, all),
        (Kind::MegabyteCache, 2, none),
    ]
}

/// `YANUS_TEST_SEEDS` makes a run longer.
pub fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("YANUS_TEST_SEEDS").map_or(default, |count| count.parse().unwrap())
}

#[tokio::test]
async fn reads_agree() {
    let mut dbs = Vec::new();
    for (kind, batch_size, rewrites) in settings() {
        dbs.push(Db::random(kind, 1, 14, 2).await.with(batch_size, rewrites));
    }
    let mut informative = 0;
    for seed in seeds(150) {
        let query = traversal(seed, &[]);
        let expected = dbs[0].show(&query).await;
        informative += u64::from(expected.len() > "[0]".len() && !expected.starts_with("error"));
        for (db, setting) in dbs.iter().zip(settings()).skip(1) {
            assert_eq!(db.show(&query).await, expected, "seed {seed}, {setting:?}: {query}");
        }
    }
    assert!(informative > seeds(150).end / 3, "only {informative} traversals had results");
}

#[tokio::test]
async fn writes_agree() {
    const CONTENTS: &str = "g.V().project('label', 'values', 'out', 'in').by(label).by(valueMap()).by(out().id().fold()).by(__.in().count())";
    for seed in seeds(60) {
        let (query, mut expected) = (traversal(seed, WRITES), None);
        for setting @ (kind, batch_size, rewrites) in settings() {
            let db = Db::random(kind, seed, 8, 2).await.with(batch_size, rewrites);
            // Fills the cache, so that the write has to keep it current.
            db.show(CONTENTS).await;
            let outcome = [db.show(&query).await, db.show(CONTENTS).await].map(hide_generated_ids);
            assert_eq!(&outcome, expected.get_or_insert(outcome.clone()), "seed {seed}, {setting:?}: {query}");
        }
    }
}

/// A remote graph takes numbers in larger steps, so its generated ids differ.
fn hide_generated_ids(text: String) -> String {
    regex::Regex::new(r"\d{16}").unwrap().replace_all(&text, "new").into_owned()
}
