//! Transactions: of a session, and of a script that is a request of its own.

use yanus_gremlin::Options;
use yanus_gremlin_lang::{Parameters, parse};
use yanus_script::{ScriptError, Session};

use crate::{check, graph, once, shown, within};

#[tokio::test]
async fn a_session_keeps_variables_and_writes_until_it_commits() {
    let graph = graph().await;
    let mut session = Session::new(graph.clone());
    assert_eq!(within(&mut session, "label = 'moon'; v = g.addV(label).next(); 1").await, "1");
    assert_eq!(within(&mut session, "g.V(v).hasLabel(label).count()").await, "1");
    assert_eq!(once(&graph, "g.V().count()").await, "0");
    for step in ["g.addV()", "g.tx().commit()", "g.addV()", "g.tx().rollback()"] {
        session.run(&parse(step, &Parameters::new()).unwrap(), &Options::default()).await.unwrap();
    }
    assert!(!session.in_transaction());
    assert_eq!(once(&graph, "g.V().count()").await, "2");
    session.name_source("sky");
    assert_eq!(within(&mut session, "sky.addV().iterate(); graph.tx().commit(); sky.V().count()").await, "3");
}

#[tokio::test]
async fn half_a_write_is_never_committed() {
    let graph = graph().await;
    let mut session = Session::new(graph.clone());
    within(&mut session, "g.addV().property(id, 1).iterate(); g.tx().commit()").await;
    assert!(within(&mut session, "g.addV().property(id, 2).addV().property(id, 1)").await.contains("already exists"));
    assert!(within(&mut session, "g.tx().commit()").await.contains("can only be rolled back"));
    assert_eq!(within(&mut session, "g.V().id()").await, "1");
}

#[tokio::test]
async fn a_lone_script_commits_on_success_and_rolls_back_on_error() {
    let cases = [
        ("graph.addVertex(); graph.addVertex(); null", "null"),
        ("graph.addVertex(); nothing", "error: nothing"),
        (
            "graph.addVertex(); graph.tx().rollback(); tx = g.tx(); gtx = tx.begin(); gtx.addV().iterate(); tx.commit()",
            "null",
        ),
        ("g.V().count()", "3"),
    ];
    check(&graph().await, &cases).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conflict_is_retried_unseen() {
    let graph = graph().await;
    once(&graph, "g.addV().property(id, 1).property('n', 0)").await;
    let clients = (0..4).map(|_| {
        let graph = graph.clone();
        tokio::spawn(async move {
            for _ in 0..25 {
                assert_eq!(once(&graph, "v = g.V(1).next(); v.property('n', v.value('n') + 1); 'done'").await, "done");
            }
        })
    });
    futures::future::try_join_all(clients).await.unwrap();
    assert_eq!(once(&graph, "g.V(1).values('n')").await, "100");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_script_that_has_committed_is_not_run_again() {
    let graph = graph().await;
    once(&graph, "g.addV().property(id, 1).property('n', 0)").await;
    let rival = graph.clone();
    let interfere = move |_: &str| {
        let write = once(&rival, "g.V(1).property('n', 9)");
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(write));
    };
    let script = "graph.addVertex('log'); g.tx().commit(); v = g.V(1).next(); n = v.value('n'); println n; v.property('n', n + 1); 0";
    let session = Session::new(graph.clone()).with_printer(interfere);
    let error = session.eval_once(script, &Parameters::new(), &Options::default()).await.err().unwrap();
    assert!(matches!(error, ScriptError::PartlyCommitted(_)) && !error.is_retryable(), "{error}");
    assert_eq!(once(&graph, "g.V().hasLabel('log').count()").await, "1");
}

#[tokio::test]
async fn a_read_only_session_neither_writes_nor_manages() {
    let graph = graph().await;
    once(&graph, "g.addV().property(id, 1)").await;
    let mut session = Session::new(graph.clone()).read_only(true);
    let scripts = [
        "g.addV()",
        "graph.addVertex()",
        "g.V(1).next().remove()",
        "g.V(1).next().property('a', 1)",
        "graph.openManagement()",
    ];
    for script in scripts {
        let alone = shown(session.eval_once(script, &Parameters::new(), &Options::default()).await).await;
        assert!(alone.contains("may only read"), "{script}: {alone}");
        assert_eq!(within(&mut session, script).await, alone);
    }
    assert_eq!(within(&mut session, "n = g.V().count().next(); n").await, "1");
}
