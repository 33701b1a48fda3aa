package drivers;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.tinkerpop.gremlin.driver.Client;
import org.apache.tinkerpop.gremlin.driver.exception.ResponseException;
import org.apache.tinkerpop.gremlin.process.traversal.Order;
import org.apache.tinkerpop.gremlin.process.traversal.P;
import org.apache.tinkerpop.gremlin.process.traversal.Path;
import org.apache.tinkerpop.gremlin.process.traversal.dsl.graph.GraphTraversalSource;
import org.apache.tinkerpop.gremlin.process.traversal.dsl.graph.__;
import org.apache.tinkerpop.gremlin.process.traversal.strategy.verification.ReadOnlyStrategy;
import org.apache.tinkerpop.gremlin.structure.Edge;
import org.apache.tinkerpop.gremlin.structure.Transaction;
import org.apache.tinkerpop.gremlin.structure.Vertex;
import org.apache.tinkerpop.gremlin.util.MessageSerializer;
import org.apache.tinkerpop.gremlin.util.ser.GraphBinaryMessageSerializerV1;
import org.apache.tinkerpop.gremlin.util.ser.GraphSONMessageSerializerV2;
import org.apache.tinkerpop.gremlin.util.ser.GraphSONMessageSerializerV3;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.function.Executable;

/** The same checks in each format. */
class DriverTest {
    @Nested
    class GraphBinary extends Checks {
        GraphBinary() {
            super(new GraphBinaryMessageSerializerV1());
        }
    }

    @Nested
    class GraphSon3 extends Checks {
        GraphSon3() {
            super(new GraphSONMessageSerializerV3());
        }
    }

    @Nested
    class GraphSon2 extends Checks {
        GraphSon2() {
            super(new GraphSONMessageSerializerV2());
        }
    }

    @Test
    void theConsoleGetsStrings() throws Exception {
        var serializer = new GraphBinaryMessageSerializerV1();
        serializer.configure(Map.of("serializeResultToString", true), null);
        var cluster = Connection.open("reader", serializer).cluster();
        assertEquals("v[1]", cluster.connect().submit("g.V(1)").all().get().get(0).getObject());
        cluster.closeAsync();
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Checks {
        private final Connection connection;
        private final GraphTraversalSource g;

        Checks(MessageSerializer<?> serializer) {
            connection = Connection.open("writer", serializer);
            g = connection.g();
        }

        @AfterAll
        void close() {
            connection.cluster().closeAsync();
        }

        @Test
        void predicatesEnumsAndChildren() {
            var people = g.V().has("born", P.between(1700, 1800).or(P.within(1815))).where(__.both("knows"));
            assertEquals(List.of(1L, 2L, 3L), people.order().by("born", Order.desc).id().toList());
        }

        @Test
        void elementsAndPaths() {
            Path path = g.V(1).as("a").outE().as("e").inV().path().next();
            assertEquals("Ada", g.V(path.<Vertex>get("a")).next().value("name"));
            assertEquals(1833, g.E(11).next().<Integer>value("since"));
            assertEquals("knows", g.E(path.<Edge>get("e")).label().next());
            assertEquals(0, g.with("materializeProperties", "tokens").V(1).next().keys().size());
        }

        @Test
        void values() {
            List<Object> values = List.of((byte) 1, (short) 2, 3, 4L, 0.1f, Double.NaN, 'c', "é", UUID.randomUUID(),
                    BigInteger.TEN.pow(30), new BigDecimal("0.123456789012345678901234567891"), new Date(1234),
                    Instant.ofEpochSecond(1, 2), Duration.ofMillis(-1500), List.of(1, Map.of("a", true)));
            assertEquals(values, g.inject(values.toArray()).toList());
        }

        @Test
        void aScriptInSeveralBatches() throws Exception {
            Client client = connection.cluster().connect();
            assertEquals(150, client.submit("g.inject(1..200).unfold().is(gt(x))", Map.of("x", 50)).all().get().size());
        }

        @Test
        void aSessionKeepsItsVariables() throws Exception {
            Client client = connection.cluster().connect(UUID.randomUUID().toString());
            client.submit("ada = g.V(1).next()").all().get();
            assertEquals("Ada", client.submit("g.V(ada).values('name')").all().get().get(0).getString());
            client.close();
        }

        @Test
        void ofTwoTransactionsThatConflictTheSecondIsToldToRetry() {
            String label = UUID.randomUUID().toString();
            Object id = g.addV(label).id().next();
            Transaction first = g.tx();
            Transaction second = g.tx();
            for (Transaction each : List.of(first, second)) {
                each.<GraphTraversalSource>begin().V(id).hasNot("owner").property("owner", each == first).iterate();
            }
            first.commit();
            assertEquals(596, status(second::commit));
            assertEquals(List.of(true), g.V(id).values("owner").toList());
        }

        @Test
        void refusals() {
            assertEquals(595, status(() -> g.inject(1).fail("no further").iterate()));
            assertEquals(500, status(() -> g.withStrategies(ReadOnlyStrategy.instance()).addV().iterate()));
        }

        private static int status(Executable request) {
            Exception thrown = assertThrows(Exception.class, request);
            return ExceptionUtils.throwableOfType(thrown, ResponseException.class).getResponseStatusCode().getValue();
        }
    }
}
