//! What one request gets back.

use futures::SinkExt;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use yanus_graph_codec::{Value, Vertex};
use yanus_graph_io::graphbinary::MIME_TYPE;
use yanus_graph_io::message::{Request, Response, Status};
use yanus_server::ServerOptions;

use crate::harness::*;

fn shape(responses: &[Response]) -> Vec<(u16, usize)> {
    responses.iter().map(|response| (response.head.status.0, response.results.len())).collect()
}

#[tokio::test]
async fn bytecode_and_scripts_write_and_read_one_graph() {
    let (_server, mut client) = serve(options()).await;
    client.values(bytecode("g.addV('person').property('name', 'Ada')")).await;
    let query = with(script("g.V().has('name', who).label()"), "bindings", Value::map([("who", "Ada")]));
    assert_eq!(client.values(query).await, ["person".into()]);
    assert_eq!(client.values(script("''")).await, ["".into()]);
}

#[tokio::test]
async fn results_come_in_batches_and_the_last_says_so() {
    let (_server, mut client) = serve(options()).await;
    assert_eq!(shape(&client.ask(bytecode("g.V()")).await), [(204, 0)]);
    assert_eq!(shape(&client.ask(bytecode("g.inject(1..130).unfold()")).await), [(206, 64), (206, 64), (200, 2)]);
    assert_eq!(shape(&client.ask(with(script("g.inject(1, 2, 3, 4)"), "batchSize", 2)).await), [(206, 2), (200, 2)]);
    assert_eq!(shape(&client.ask(script("g.with('batchSize', 1).inject(1, 2)")).await), [(206, 1), (200, 1)]);

    let long = with(script("g.inject(1, 2, 3).constant(x)"), "bindings", Value::map([("x", "x".repeat(600_000))]));
    assert_eq!(shape(&client.ask(long).await), [(206, 2), (200, 1)]);
}

#[tokio::test]
async fn a_script_gets_each_unit_of_a_bulk() {
    let (_server, mut client) = serve(options()).await;
    let responses = client.ask(script("g.inject(7, 7, 7).barrier()")).await;
    assert_eq!(responses[0].results, vec![(7.into(), 1); 3]);
    assert_eq!(client.values(bytecode("g.inject(7, 7, 7).barrier()")).await, vec![7.into(); 3]);
}

#[tokio::test]
async fn elements_carry_properties_unless_only_tokens_are_wanted() {
    let (_server, mut client) = serve(options()).await;
    client.values(bytecode("g.addV().property('name', 'Ada')")).await;
    for (request, properties) in
        [(bytecode("g.V()"), 1), (with(bytecode("g.V()"), "materializeProperties", "tokens"), 0)]
    {
        let vertex = Vertex::try_from(client.values(request).await.remove(0)).unwrap();
        assert_eq!(vertex.properties.len(), properties);
    }
}

#[tokio::test]
async fn each_graph_answers_to_its_own_name() {
    let graphs = vec![("g".into(), graph().await), ("other".into(), graph().await)];
    let (_server, mut client) = serve_graphs(options(), graphs).await;
    client.values(on("other", script("g.addV()"))).await;
    assert_eq!(client.values(on("other", bytecode("g.V().count()"))).await, [1i64.into()]);
    assert_eq!(client.values(bytecode("g.V().count()")).await, [0i64.into()]);
}

#[tokio::test]
async fn dates_follow_the_driver_of_each_connection() {
    let (server, mut current) = serve(options()).await;
    let mut old =
        Client::connect(&server, &[("user-agent", "app Gremlin-Python.3.7.3 3.12 Linux x86_64")]).await.unwrap();
    let query = || script("g.inject(DateTime('2020-01-02T03:04:05+01:00'))");
    assert_eq!(current.values(query()).await[0].to_string(), "2020-01-02T03:04:05+01:00");
    assert!(matches!(old.values(query()).await[0], Value::Date(time) if time.timestamp() == 1_577_930_645));
}

#[tokio::test]
async fn each_fault_has_its_status_and_the_connection_lives_on() {
    let (_server, mut client) = serve(options()).await;
    let endless = "g.inject(1).repeat(identity()).until(is(2))";
    let cases = [
        (script("g.V().oops()"), Status::EVALUATION_ERROR, "oops"),
        (script("g.inject(1).out()"), Status::EVALUATION_ERROR, "takes a vertex"),
        (bytecode("g.inject(1).out()"), Status::SERVER_ERROR, "takes a vertex"),
        (bytecode("g.addV().fail('no further')"), Status::FAIL_STEP, "no further"),
        (with(bytecode(endless), "evaluationTimeout", 20), Status::TIMEOUT, "20"),
        (on("absent", script("g.V()")), Status::INVALID_ARGUMENTS, "no traversal source `absent`; the server has: g"),
        (with(script("g.V()"), "aliases", Value::map([("h", "g")])), Status::INVALID_ARGUMENTS, "aliases"),
        (with(script("g.V()"), "batchSize", 0), Status::INVALID_ARGUMENTS, "batchSize"),
        (with(script("g.V()"), "evaluationTimeout", -1), Status::INVALID_ARGUMENTS, "evaluationTimeout"),
        (with(script("g.V()"), "materializeProperties", "some"), Status::INVALID_ARGUMENTS, "`all` or `tokens`"),
        (with(script("g.V()"), "bindings", 1), Status::INVALID_ARGUMENTS, "bindings"),
        (with(script("g.V()"), "language", "cypher"), Status::INVALID_ARGUMENTS, "cypher"),
        (Request { args: Vec::new(), ..script("") }, Status::INVALID_ARGUMENTS, "gremlin"),
        (Request { processor: "session".into(), ..script("g.addV()") }, Status::INVALID_ARGUMENTS, "`session`"),
        (Request { op: "dance".into(), ..script("") }, Status::MALFORMED_REQUEST, "no operation `dance`"),
    ];
    for (request, status, cause) in cases {
        let head = client.ask(request).await.remove(0).head;
        assert!(head.status == status && head.message.contains(cause), "expected {status:?} and {cause}: {head:?}");
        assert_eq!(head.attributes.contains_key(&Value::from("failStepMessage")), status == Status::FAIL_STEP);
    }
    assert_eq!(client.values(with(script("g.V().count()"), "evaluationTimeout", i64::MAX)).await, [0i64.into()]);
}

#[tokio::test]
async fn frames_that_cannot_be_read_are_answered_under_their_id() {
    let (_server, mut client) = serve(options()).await;
    let request = script("g.addV()");
    let whole = frame(MIME_TYPE, &request);
    let cases = [
        (whole[..whole.len() - 1].to_vec(), Some(request.id), "does not fit"),
        (frame("application/vnd.graphbinary-v4.0", &request), Some(request.id), "is not supported"),
        (vec![200, 1], None, "is not supported"),
        (Vec::new(), None, "is not supported"),
    ];
    for (bytes, id, cause) in cases {
        client.0.send(Message::binary(bytes)).await.unwrap();
        let head = client.response().await.head;
        assert!(
            (head.request_id, head.status) == (id, Status::MALFORMED_REQUEST) && head.message.contains(cause),
            "{head:?}"
        );
    }

    client.0.send(Message::text(format!(r#"{{"requestId":"{}"}}"#, request.id))).await.unwrap();
    let refusal: serde_json::Value = serde_json::from_slice(&client.message().await.into_data()).unwrap();
    assert_eq!((&refusal["requestId"], &refusal["status"]["code"]), (&request.id.to_string().into(), &498.into()));
}

#[tokio::test]
async fn the_console_of_tinkerpop_gets_strings() {
    let (_server, mut client) = serve(options()).await;
    let request = frame("application/vnd.graphbinary-v1.0-stringd", &script("g.addV().property(id, 7).path()"));
    client.0.send(Message::binary(request)).await.unwrap();
    assert_eq!(client.response().await.results, [("path[v[7]]".into(), 1)]);
}

#[tokio::test]
async fn a_request_past_the_limit_closes_the_connection_with_the_reason() {
    let (_server, mut client) = serve(ServerOptions { max_request_bytes: 1000, ..options() }).await;
    client.send(script(&" ".repeat(1000))).await;
    let Message::Close(Some(close)) = client.message().await else { panic!("expected a close frame") };
    assert_eq!((close.code, close.reason.as_str()), (CloseCode::Size, "a request may be at most 1000 bytes long"));
}
