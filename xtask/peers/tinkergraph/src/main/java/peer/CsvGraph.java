package peer;

import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.NamedCsvRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.configuration2.BaseConfiguration;
import org.apache.tinkerpop.gremlin.structure.T;
import org.apache.tinkerpop.gremlin.tinkergraph.structure.TinkerGraph;

/** Gremlin CSV files with integer ids, read into a TinkerGraph. */
final class CsvGraph {
    private CsvGraph() {}

    /** Its ids are longs, as in Yanus; by default TinkerGraph tells 1 from 1L. */
    static TinkerGraph empty() {
        var settings = new BaseConfiguration();
        settings.setProperty(TinkerGraph.GREMLIN_TINKERGRAPH_VERTEX_ID_MANAGER, "LONG");
        settings.setProperty(TinkerGraph.GREMLIN_TINKERGRAPH_EDGE_ID_MANAGER, "LONG");
        return TinkerGraph.open(settings);
    }

    static void load(TinkerGraph graph, Path vertices, Path edges) throws IOException {
        forEachRow(vertices, row -> {
            List<Object> fields = idAndProperties(row);
            fields.addAll(List.of(T.label, row.getField("~label").intern()));
            graph.addVertex(fields.toArray());
        });
        forEachRow(edges, row -> {
            var from = graph.vertex(Long.valueOf(row.getField("~from")));
            var to = graph.vertex(Long.valueOf(row.getField("~to")));
            from.addEdge(row.getField("~label").intern(), to, idAndProperties(row).toArray());
        });
    }

    private static void forEachRow(Path file, Consumer<NamedCsvRecord> action) throws IOException {
        try (var rows = CsvReader.builder().ofNamedCsvRecord(file)) {
            rows.forEach(action);
        }
    }

    private static List<Object> idAndProperties(NamedCsvRecord row) {
        var fields = new ArrayList<Object>();
        for (int column = 0; column < row.getFieldCount(); column++) {
            String heading = row.getHeader().get(column);
            String text = row.getField(column);
            if (heading.equals("~id")) {
                fields.addAll(List.of(T.id, Long.valueOf(text)));
            } else if (!heading.startsWith("~") && !text.isEmpty()) {
                String[] nameAndType = heading.split(":");
                // Keys and labels are interned, as they are in a program that names them in its source.
                fields.addAll(List.of(nameAndType[0].intern(), typed(text, nameAndType[1])));
            }
        }
        return fields;
    }

    private static Object typed(String text, String type) {
        return switch (type) {
            case "string" -> text;
            case "int" -> Integer.valueOf(text);
            case "double" -> Double.valueOf(text);
            default -> throw new IllegalArgumentException("unknown column type " + type);
        };
    }
}
