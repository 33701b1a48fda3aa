//! The names that a script may call, so that one which calls any other is refused before it starts.

use yanus_gremlin_lang::syntax::{PREDICATES, SOURCES, STEPS, TERMINALS, unknown};

/// These take a closure, and nothing else does.
pub(super) const WITH_CLOSURE: &[&str] =
    &["each", "forEach", "forEachRemaining", "collect", "findAll", "orElseGet", "ifPresent"];

/// Beside Gremlin's own: those of values, elements, the graph, strategies, and management.
const METHODS: &str = "\
    size isEmpty contains containsKey get getAt getKey getValue keySet first last join equals startsWith endsWith \
    toUpperCase toLowerCase capitalize iterator isPresent orElse negate single list set datetime DateTime UUID \
    randomUUID fromString currentTimeMillis now point println print asList of valueOf \
    ofMillis ofSeconds ofMinutes ofHours ofDays \
    keys remove addEdge edges vertices inVertex outVertex \
    traversal addVertex tx begin open isOpen commit rollback close getOpenTransactions \
    indexQuery nearest offset vertexStream edgeStream getElement getScore \
    instance build create vertexProperties checkAdjacentVertices partitionKey writePartition readPartitions \
    includeMetaProperties seed \
    openManagement makePropertyKey makeVertexLabel makeEdgeLabel dataType cardinality multiplicity unidirected \
    directed setStatic partition signature make name getName isStatic isPartitioned isUnidirected isDirected \
    getPropertyKey getVertexLabel getEdgeLabel getRelationType getGraphIndex getRelationIndex getOrCreatePropertyKey \
    getOrCreateVertexLabel getOrCreateEdgeLabel getVertexLabels getRelationTypes getGraphIndexes getRelationIndexes \
    containsPropertyKey containsVertexLabel containsEdgeLabel containsRelationType containsGraphIndex \
    containsRelationIndex buildIndex addKey addInlinePropertyKey indexOnly unique buildCompositeIndex buildMixedIndex \
    addIndexKey asParameter customParameterName buildEdgeIndex buildPropertyIndex getIndexStatus getFieldKeys isUnique \
    isCompositeIndex isMixedIndex getBackingIndex getIndexedElement updateIndex isDone awaitGraphIndexStatus \
    awaitRelationIndexStatus status timeout pollInterval getSucceeded getActualStatus getIndexName setTTL getTTL \
    setConsistency getConsistency addProperties addConnection mappedProperties changeName printSchema \
    printVertexLabels printEdgeLabels printPropertyKeys printIndexes printJson getOpenInstances \
    forceCloseInstance initializeSchemaFromString";

/// Groovy's and Java's words that mean nothing here.
const KEYWORDS: &str = "\
    as assert break case catch class continue do enum finally instanceof interface package switch synchronized this \
    throw trait try while";

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

pub(super) fn may_write(method: &str) -> bool {
    let of_gremlin = matches!(method, "addV" | "addE" | "property" | "drop" | "mergeV" | "mergeE" | "call" | "io");
    of_gremlin || matches!(method, "addVertex" | "addEdge" | "remove" | "openManagement" | "initializeSchemaFromString")
}

/// `kind` is what the error calls an unknown name.
pub(super) fn check_method(kind: &str, name: &str) -> Result<(), String> {
    let listed = [STEPS, SOURCES, PREDICATES, TERMINALS, WITH_CLOSURE].into_iter().flatten().copied();
    let known = listed.chain(METHODS.split(' '));
    if known.clone().any(|known| known == name) { Ok(()) } else { Err(unknown(kind, name, known)) }
}
