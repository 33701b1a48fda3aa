//! Strategies that hide, tag, check or seed.

use crate::answers::check;

/// Checks the cases with `strategy` on each.
async fn check_under(strategy: &str, cases: &[(&str, &str)]) {
    let queries = Vec::from_iter(cases.iter().map(|(query, _)| format!("g.withStrategies({strategy}).{query}")));
    check(&Vec::from_iter(queries.iter().zip(cases).map(|(query, (_, expected))| (query.as_str(), *expected)))).await;
}

#[tokio::test]
async fn a_subgraph_hides_elements_at_any_depth() {
    let cases = [
        ("V().id()", "[1, 2, 3]"),
        ("V(4)", "[]"),
        ("E().id()", "[10, 11]"),
        ("V().as('v').has('moons').map(both().count())", "[1, 1]"),
        ("V(1).repeat(__.in()).emit().id()", "[2, 3]"),
        ("V().match(as('a').inE().as('e')).select('e').id()", "[10, 11]"),
        ("addV('planet').property('name', 'Venus').values('name')", "[Venus]"),
        ("addV('moon').count()", "[0]"),
    ];
    check_under("SubgraphStrategy(vertices: not(hasLabel('moon')), edges: hasLabel('orbits'))", &cases).await;
}

#[tokio::test]
async fn a_subgraph_hides_properties_from_each_step_that_reads_them() {
    let cases = [
        ("V(2).union(values(), valueMap(), elementMap())", "[Earth, {name=[Earth]}, {id=2, label=planet, name=Earth}]"),
        ("V(2).union(project('m').by('moons'), format('%{moons}'))", "[{}]"),
        ("V(2).group().by('name').by('name')", "[{Earth=[Earth]}]"),
        ("E(10).union(values(), project('d').by('days'))", "[365, {d=365}]"),
    ];
    check_under("SubgraphStrategy(vertexProperties: hasKey('name'))", &cases).await;
}

#[tokio::test]
async fn partitions_keep_their_writes_apart() {
    let of = |write: &str, read: &str, query: &str| {
        let settings = format!("partitionKey: 'p', writePartition: '{write}', readPartitions: {read}");
        format!("g.withStrategies(PartitionStrategy({settings}, includeMetaProperties: true)).{query}")
    };
    check(&[
        (&of("a", "['a']", "addV().property(id, 7).property('x', 1).addE('e').to(V(7)).id().count()"), "[1]"),
        (&of("b", "['a', 'b']", "V().property('y', 2).valueMap()"), "[{x=[1], y=[2]}]"),
        (&of("a", "['a']", "V().union(valueMap(), both().id())"), "[{x=[1]}, 7, 7]"),
        (&of("b", "['b']", "union(V(), E())"), "[]"),
        (&of("b", "['b']", "mergeV([x: 1]).hasId(7)"), "[]"),
        (&of("a", "['a']", "addV().property('x', 1).property('p', 'b').count()"), "[1]"),
        ("g.V().has('x', 1).values('p')", "[a, b, a]"),
    ])
    .await;
}

#[tokio::test]
async fn settings_are_checked() {
    check(&[
        (
            "g.withStrategies(SubgraphStrategy(vertex: has('a'))).V()",
            "error: SubgraphStrategy has no setting vertex, only vertices, edges, vertexProperties, checkAdjacentVertices",
        ),
        (
            "g.withStrategies(ReadOnlyStrategy, SubgraphStrategy(vertices: drop())).V()",
            "error: SubgraphStrategy takes a traversal that only reads as vertices",
        ),
        ("g.withStrategies(SubgraphStrategy(vertices: has('a'))).withoutStrategies(SubgraphStrategy).V().count()", "[6]"),
        (
            "g.withStrategies(EdgeLabelVerificationStrategy(throwException: true)).V().out('a').where(inE())",
            "error: The provided traversal contains a vertex step without any specified edge label: inE()",
        ),
        ("g.withStrategies(ReservedKeysVerificationStrategy).V(1).property('id', 1).count()", "[1]"),
        ("g.withStrategies(ProductiveByStrategy).V(1, 2).order().by('moons').project('m').by('moons')", "[{m=null}, {m=1}]"),
    ])
    .await;
}

#[tokio::test]
async fn a_property_stands_in_for_ids() {
    let cases = [
        ("addV().property(id, 'x').values('__id')", "[x]"),
        ("V('x').V().hasId('x').id()", "[x]"),
        ("V('x').addE('e').id().length()", "[36]"),
    ];
    check_under("ElementIdStrategy", &cases).await;
}

/// The answers are TinkerGraph 3.8.1's.
#[tokio::test]
async fn a_seed_gives_the_numbers_that_java_does() {
    let cases = [
        ("inject(1, 1, 2, 3, 4, 2, 5).order().by(shuffle)", "[5, 4, 1, 1, 3, 2, 2]"),
        (
            "inject([1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 2, 3, 4]).order(local).by(shuffle)",
            "[[9, 3, 4, 2, 1, 7, 5, 6, 8], [2, 4, 1, 3]]",
        ),
        ("inject(1, 2, 3, 4, 5, 6, 7, 8).coin(0.5)", "[3, 6, 7]"),
        ("inject(1, 2, 2, 3, 4, 5, 6).sample(3).by(identity())", "[5, 2, 4]"),
        ("inject([1, 2, 3, 4, 5, 6, 7]).sample(local, 3)", "[[4, 3, 1]]"),
        ("inject([1, 2, 3], [4, 5, 6], [7, 8, 9]).map(unfold().sample(1))", "[3, 6, 7]"),
        (
            "inject('pa', 'pb', 'pc', 'ax', 'ay', 'az').group().by(substring(0, 1)).by(sample(1)).select('a', 'p').select(values)",
            "[[az, pc]]",
        ),
    ];
    check_under("SeedStrategy(seed: 7)", &cases).await;
}
