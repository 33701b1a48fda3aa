//! `mergeV` and `mergeE`.

use crate::answers::check;

#[tokio::test]
async fn a_vertex_is_matched_or_made() {
    let venus = "g.mergeV([(T.label): 'planet', name: 'Venus']).option(onCreate, [(T.id): 6, moons: 0])
        .option(onMatch, [seen: true]).elementMap()";
    check(&[
        (venus, "[{id=6, label=planet, name=Venus, moons=0}]"),
        (venus, "[{id=6, label=planet, name=Venus, moons=0, seen=true}]"),
        ("g.mergeV([(T.label): 'moon']).id()", "[4, 5, deimos]"),
        ("g.mergeV([moons: 2L]).id()", "[3]"),
        ("g.mergeV([(T.id): 3]).option(onMatch, [name: Cardinality.list('Ares')]).values('name')", "[Mars, Ares]"),
        ("g.mergeV([(T.id): 2]).option(onMatch, project('copy').by('name')).values('copy')", "[Earth]"),
        ("g.inject([name: 'Io'], [name: 'Io']).mergeV().dedup().count()", "[1]"),
        ("g.mergeV([(T.id): 2, name: 'Terra'])", "error: Vertex with id already exists: 2"),
        (
            "g.mergeV([name: 'a']).option(onCreate, [name: 'b'])",
            "error: option(onCreate) cannot override values from merge() argument: name",
        ),
        ("g.V(1).mergeV()", "error: mergeV() takes a map, but got Vertex"),
    ])
    .await;
}

#[tokio::test]
async fn an_edge_is_found_from_whatever_is_known_of_it() {
    check(&[
        ("g.mergeE([(T.label): 'near', (OUT): 2, (IN): 3]).id()", "[15]"),
        ("g.mergeE([(OUT): 2, (IN): 1]).id()", "[10]"),
        ("g.mergeE([(T.label): 'orbits', (IN): 3]).id()", "[13, 14]"),
        ("g.mergeE([days: 27]).option(onMatch, [days: 28]).values('days')", "[28]"),
        ("g.mergeE([(T.id): 11, (OUT): 3]).id()", "[11]"),
        (
            "g.V(3).mergeE([(T.label): 'near', (OUT): outV, (IN): inV]).option(outV, identity())
                .option(inV, [name: 'Earth']).option(onCreate, [(T.id): 16])",
            "[e[16][3-near->2]]",
        ),
        ("g.mergeE([(OUT): 2, (IN): 99])", "error: Vertex id could not be resolved from mergeE: 99"),
        ("g.mergeE([(OUT): 1])", "error: In Vertex not specified in onCreate - edge cannot be created"),
    ])
    .await;
}
