package drivers;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import org.apache.tinkerpop.gremlin.util.MessageSerializer;
import org.apache.tinkerpop.gremlin.util.ser.GraphBinaryMessageSerializerV1;
import org.apache.tinkerpop.gremlin.util.ser.GraphSONMessageSerializerV3;
import org.janusgraph.core.attribute.Geoshape;
import org.janusgraph.graphdb.relations.RelationIdentifier;
import org.janusgraph.graphdb.tinkerpop.JanusGraphIoRegistry;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The driver with JanusGraph's own types registered. */
class JanusGraphTest {
    static List<MessageSerializer<?>> serializers() {
        return List.of(new GraphBinaryMessageSerializerV1(), new GraphSONMessageSerializerV3());
    }

    @ParameterizedTest
    @MethodSource("serializers")
    void customTypesAreUnderstood(MessageSerializer<?> serializer) {
        serializer.configure(Map.of("ioRegistries", List.of(JanusGraphIoRegistry.class.getName())), null);
        var connection = Connection.open("reader", serializer);
        var g = connection.g();
        Map<Object, String> texts = Map.of(
                RelationIdentifier.parse("4qp-360-7x1-Smary"), "4qp-360-7x1-Smary",
                Geoshape.point(37.5, 23.25), "POINT (23.25 37.5)",
                Geoshape.circle(1, 2, 0.5), "BUFFER (POINT (2 1), " + 0.5 / (6371.0087714 * Math.PI / 180) + ")",
                Geoshape.line(List.of(new double[] {1, 2}, new double[] {3, 4})), "LINESTRING (1 2, 3 4)");
        texts.forEach((value, text) -> assertEquals(text, g.inject(value).next()));
        connection.cluster().closeAsync();
    }
}
