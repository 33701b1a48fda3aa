//! What the SDK hides or never sends: the parts of a reply, and misuse of sessions and transaction ids.

use futures::TryStreamExt;
use tonic::Request;
use tonic::transport::Channel;
use yanus_ydb_double::{Call, DATABASE, Fault, Status};
use ydb_grpc::ydb_proto::query::execute_query_request::Query;
use ydb_grpc::ydb_proto::query::transaction_control::TxSelector;
use ydb_grpc::ydb_proto::query::transaction_settings::TxMode;
use ydb_grpc::ydb_proto::query::v1::query_service_client::QueryServiceClient;
use ydb_grpc::ydb_proto::query::*;

use crate::harness::{Fixture, until};

const TWO_READS: &str = "SELECT key FROM `/local/t`; SELECT col FROM `/local/t`";

#[derive(Clone)]
struct Session {
    client: QueryServiceClient<Channel>,
    id: String,
}

fn request<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("x-ydb-database", DATABASE.parse().unwrap());
    request
}

fn begin(mode: TxMode) -> TxSelector {
    TxSelector::BeginTx(TransactionSettings { tx_mode: Some(mode) })
}

fn serializable() -> TxSelector {
    begin(TxMode::SerializableReadWrite(SerializableModeSettings {}))
}

impl Session {
    async fn open(db: &Fixture) -> Self {
        let mut client = QueryServiceClient::connect(db.double.endpoint()).await.unwrap();
        let id = client.create_session(request(CreateSessionRequest {})).await.unwrap().into_inner().session_id;
        Self { client, id }
    }

    async fn parts(&self, text: &str, selector: TxSelector, concurrent: bool) -> Vec<ExecuteQueryResponsePart> {
        let message = ExecuteQueryRequest {
            session_id: self.id.clone(),
            exec_mode: ExecMode::Execute.into(),
            tx_control: Some(TransactionControl { commit_tx: false, tx_selector: Some(selector) }),
            query: Some(Query::QueryContent(QueryContent { text: text.into(), ..Default::default() })),
            concurrent_result_sets: concurrent,
            ..Default::default()
        };
        self.client.clone().execute_query(request(message)).await.unwrap().into_inner().try_collect().await.unwrap()
    }

    async fn status(&self, text: &str, selector: TxSelector) -> Status {
        self.parts(text, selector, false).await.last().unwrap().status()
    }

    async fn begin(&self) -> String {
        let tx_settings =
            Some(TransactionSettings { tx_mode: Some(TxMode::SnapshotReadOnly(SnapshotModeSettings {})) });
        let message = BeginTransactionRequest { session_id: self.id.clone(), tx_settings };
        self.client.clone().begin_transaction(request(message)).await.unwrap().into_inner().tx_meta.unwrap().id
    }

    async fn commit(&self, id: &str) -> Status {
        let message = CommitTransactionRequest { session_id: self.id.clone(), tx_id: id.into() };
        self.client.clone().commit_transaction(request(message)).await.unwrap().into_inner().status()
    }
}

#[tokio::test]
async fn results_come_in_parts_and_the_transaction_id_comes_last() {
    let db = Fixture::grid().await;
    let session = Session::open(&db).await;
    for concurrent in [false, true] {
        let parts = session.parts(TWO_READS, serializable(), concurrent).await;
        let (last, rest) = parts.split_last().unwrap();
        assert!(last.tx_meta.is_some() && last.result_set_index == 0 && rest.iter().all(|part| part.tx_meta.is_none()));
        let indexes =
            Vec::from_iter(parts.iter().filter(|part| part.result_set.is_some()).map(|part| part.result_set_index));
        assert!(indexes.len() >= 4 && indexes.is_sorted() != concurrent, "{indexes:?}");
    }
}

#[tokio::test]
async fn a_failure_can_follow_rows() {
    let db = Fixture::grid().await;
    db.double.fail_next(Call::ReadQuery, Fault::FailAfter(Status::Unavailable));
    let parts = Session::open(&db).await.parts(TWO_READS, serializable(), false).await;
    assert_eq!((parts[0].status(), parts[0].result_set.is_some()), (Status::Success, true));
    assert_eq!((parts.last().unwrap().status(), db.double.open_transactions()), (Status::Unavailable, 0));
}

#[tokio::test]
async fn a_transaction_is_gone_after_a_failed_query_or_a_commit() {
    let db = Fixture::grid().await;
    let session = Session::open(&db).await;
    let (failed, committed) = (session.begin().await, session.begin().await);
    assert_eq!(session.status("SELECT", TxSelector::TxId(failed.clone())).await, Status::GenericError);
    assert_eq!(session.status("SELECT 1", TxSelector::TxId(failed)).await, Status::NotFound);
    assert_eq!(
        [session.commit(&committed).await, session.commit(&committed).await],
        [Status::Success, Status::NotFound]
    );
}

#[tokio::test]
async fn stale_and_online_reads_cannot_stay_open() {
    let db = Fixture::grid().await;
    let session = Session::open(&db).await;
    for mode in [TxMode::StaleReadOnly(StaleModeSettings {}), TxMode::OnlineReadOnly(OnlineModeSettings::default())] {
        assert_eq!(session.status("SELECT 1", begin(mode)).await, Status::BadRequest);
    }
}

#[tokio::test]
async fn a_session_runs_one_query_at_a_time_and_holds_ten_transactions() {
    let db = Fixture::grid().await;
    let session = Session::open(&db).await;
    db.double.fail_next(Call::ReadQuery, Fault::Hang);
    let second = async {
        until(|| db.double.held_calls() == 1).await;
        let status = session.status("SELECT 1", serializable()).await;
        db.double.release_held();
        status
    };
    assert_eq!(
        tokio::join!(session.status("SELECT 1", serializable()), second),
        (Status::Success, Status::SessionBusy)
    );
    for _ in 1..10 {
        session.begin().await;
    }
    assert_eq!(session.status("SELECT 1", serializable()).await, Status::BadSession);
}

#[tokio::test]
async fn a_session_ends_with_its_attach_stream() {
    let db = Fixture::empty().await;
    let mut session = Session::open(&db).await;
    let attach = request(AttachSessionRequest { session_id: session.id.clone() });
    let mut states = session.client.attach_session(attach).await.unwrap().into_inner();
    assert_eq!(states.message().await.unwrap().unwrap().status(), Status::Success);
    assert_eq!(session.status("SELECT 1", serializable()).await, Status::Success);
    drop(states);
    until(|| db.double.open_sessions() == 0).await;
    assert_eq!(session.status("SELECT 1", serializable()).await, Status::BadSession);
}

#[tokio::test]
async fn a_node_holds_a_thousand_sessions() {
    let db = Fixture::empty().await;
    let mut client = Session::open(&db).await.client;
    for number in 2..=1_001 {
        let status = client.create_session(request(CreateSessionRequest {})).await.unwrap().into_inner().status();
        assert_eq!(status, if number <= 1_000 { Status::Success } else { Status::Overloaded });
    }
}
