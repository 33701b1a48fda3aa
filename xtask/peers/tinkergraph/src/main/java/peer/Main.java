package peer;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import org.apache.tinkerpop.gremlin.language.grammar.GremlinAntlrToJava;
import org.apache.tinkerpop.gremlin.language.grammar.GremlinQueryParser;
import org.apache.tinkerpop.gremlin.process.traversal.Traversal;
import org.apache.tinkerpop.gremlin.process.traversal.dsl.graph.GraphTraversalSource;
import org.apache.tinkerpop.gremlin.structure.Vertex;
import org.apache.tinkerpop.gremlin.tinkergraph.structure.TinkerGraph;

/**
 * Holds one TinkerGraph and answers requests on standard input, a line each, with tabs between the fields:
 *
 * <pre>
 * load   VERTICES.csv  EDGES.csv
 * index  KEY
 * query  GREMLIN
 * run    WORKLOAD  PARAMETER...
 * </pre>
 *
 * A reply is one line: the nanoseconds that the work took, a tab, and the answer as a Gremlin literal. After an
 * exception it is "error", a tab, and the message.
 */
public final class Main {
    private final TinkerGraph graph = CsvGraph.empty();
    private final GraphTraversalSource g = graph.traversal();

    private Main() {}

    public static void main(String[] args) throws IOException {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var replies = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        var peer = new Main();
        for (String request; (request = requests.readLine()) != null; ) {
            try {
                replies.println(peer.reply(request.split("\t")));
            } catch (IOException | RuntimeException failure) {
                replies.println("error\t" + failure.toString().replaceAll("\\R", " "));
            }
        }
    }

    private String reply(String[] request) throws IOException {
        var answer = new ArrayList<Object>();
        long start = System.nanoTime();
        switch (request[0]) {
            case "load" -> CsvGraph.load(graph, Path.of(request[1]), Path.of(request[2]));
            case "index" -> graph.createIndex(request[1], Vertex.class);
            case "query" -> answer.addAll(query(request[1]));
            case "run" -> {
                LongFunction<Traversal<?, ?>> workload = Workloads.named(request[1], g);
                long[] parameters = Arrays.stream(request).skip(2).mapToLong(Long::parseLong).toArray();
                answer.ensureCapacity(parameters.length);
                start = System.nanoTime();
                for (long parameter : parameters) {
                    answer.add(workload.apply(parameter).toList());
                }
            }
            default -> throw new IllegalArgumentException("unknown request " + request[0]);
        }
        long elapsed = System.nanoTime() - start;
        return elapsed + "\t" + Literal.of(answer);
    }

    private List<?> query(String gremlin) {
        return ((Traversal<?, ?>) GremlinQueryParser.parse(gremlin, new GremlinAntlrToJava(g))).toList();
    }
}
