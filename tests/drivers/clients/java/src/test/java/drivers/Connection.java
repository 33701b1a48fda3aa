package drivers;

import java.net.URI;
import org.apache.tinkerpop.gremlin.driver.Cluster;
import org.apache.tinkerpop.gremlin.driver.remote.DriverRemoteConnection;
import org.apache.tinkerpop.gremlin.process.traversal.AnonymousTraversalSource;
import org.apache.tinkerpop.gremlin.process.traversal.dsl.graph.GraphTraversalSource;
import org.apache.tinkerpop.gremlin.util.MessageSerializer;

/** A login to the server that the environment names. */
record Connection(Cluster cluster, GraphTraversalSource g) {
    @SuppressWarnings("deprecation") // 3.8 prefers a name that 3.7 lacks.
    static Connection open(String user, MessageSerializer<?> serializer) {
        URI url = URI.create(System.getenv("YANUS_URL"));
        Cluster cluster = Cluster.build(url.getHost()).port(url.getPort()).serializer(serializer)
                .credentials(user, System.getenv("YANUS_PASSWORD")).create();
        return new Connection(cluster, AnonymousTraversalSource.traversal().withRemote(DriverRemoteConnection.using(cluster)));
    }
}
