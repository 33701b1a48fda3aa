package peer;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.commons.text.StringEscapeUtils;
import org.apache.tinkerpop.gremlin.process.traversal.step.util.BulkSet;
import org.apache.tinkerpop.gremlin.structure.Direction;
import org.apache.tinkerpop.gremlin.structure.T;

/** Results as Gremlin literals. A path becomes a list, an entry a map, and an element its usual string. */
final class Literal {
    private Literal() {}

    static String of(Object value) {
        if (value == null || value instanceof Boolean || value instanceof Integer || value instanceof Double) {
            return String.valueOf(value);
        } else if (value instanceof Long) {
            return value + "L";
        } else if (value instanceof T || value instanceof Direction) {
            return value.toString();
        } else if (value instanceof Map<?, ?> map) {
            var entries = map.entrySet().stream().map(Literal::entry);
            return map.isEmpty() ? "[:]" : entries.collect(Collectors.joining(",", "[", "]"));
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return "[" + entry(entry) + "]";
        } else if (value instanceof Iterable<?> items) {
            var literals = StreamSupport.stream(items.spliterator(), false).map(Literal::of);
            String joined = literals.collect(Collectors.joining(","));
            return value instanceof Set && !(value instanceof BulkSet) ? "{" + joined + "}" : "[" + joined + "]";
        }
        return '"' + StringEscapeUtils.escapeJava(value.toString()) + '"';
    }

    private static String entry(Map.Entry<?, ?> entry) {
        return "(" + of(entry.getKey()) + "):" + of(entry.getValue());
    }
}
