package peer;

import static org.apache.tinkerpop.gremlin.process.traversal.P.gt;

import java.util.function.LongFunction;
import org.apache.tinkerpop.gremlin.process.traversal.Traversal;
import org.apache.tinkerpop.gremlin.process.traversal.dsl.graph.GraphTraversalSource;

/** The benchmark's reads as native traversals, so that no parsing is timed. Their twins are in workloads.rs. */
final class Workloads {
    private Workloads() {}

    static LongFunction<Traversal<?, ?>> named(String name, GraphTraversalSource g) {
        return switch (name) {
            case "by-id" -> id -> g.V(id).valueMap();
            case "by-name" -> id -> g.V().has("name", "person" + id).id();
            case "one-hop" -> id -> g.V(id).out("knows").values("name");
            case "two-hops" -> id -> g.V(id).out("knows").out("knows").count();
            case "two-hops-filtered" -> id -> g.V(id).out("knows").out("knows").has("age", gt(50)).dedup().count();
            case "three-hops" -> id -> g.V(id).out("knows").out("knows").out("knows").dedup().count();
            case "over-age" -> age -> g.V().has("age", gt((int) age)).count();
            case "by-city" -> unused -> g.V().groupCount().by("city");
            case "all-two-hops" -> unused -> g.V().out("knows").out("knows").count();
            default -> throw new IllegalArgumentException("unknown workload " + name);
        };
    }
}
