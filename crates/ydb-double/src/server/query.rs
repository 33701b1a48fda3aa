//! The Query service: sessions, transactions and `ExecuteQuery`.

use std::collections::HashMap;
use std::sync::Arc;

use futures::{StreamExt, stream};
use prost::Message;
use ydb_grpc::ydb_proto::TypedValue;
use ydb_grpc::ydb_proto::query::execute_query_request::Query;
use ydb_grpc::ydb_proto::query::transaction_control::TxSelector;
use ydb_grpc::ydb_proto::query::transaction_settings::TxMode;
use ydb_grpc::ydb_proto::query::*;

use super::call::Claim;
use super::parts::{Answer, into_parts};
use super::routes::{Reply, single};
use super::{Node, wire};
use crate::counts::Link;
use crate::engine::{Parameters, change_schema};
use crate::failure::{Result, failure, require};
use crate::store::{Mode, Transaction};
use crate::yql::{self, Script};
use crate::{Call, limits};

/// As large as YDB's compile cache.
const COMPILED_TEXTS: usize = 1_000;

pub async fn create_session(node: Arc<Node>, _: CreateSessionRequest) -> Reply<CreateSessionResponse> {
    let create = |claim: &mut Claim| claim.node.sessions.lock().create(claim.node.now());
    let outcome = node.perform(Call::CreateSession, Ok(Claim::new(&node)), create).await?;
    let (status, issues) = outcome.status();
    single(CreateSessionResponse { status, issues, session_id: outcome.value.unwrap_or_default(), node_id: 1 })
}

pub async fn attach_session(node: Arc<Node>, request: AttachSessionRequest) -> Reply<SessionState> {
    let attach = move |claim: &mut Claim| {
        let end = claim.node.sessions.lock().attach(&request.session_id)?;
        Ok((end, Attachment { node: claim.node.clone(), session: request.session_id }))
    };
    let outcome = node.perform(Call::AttachSession, Ok(Claim::new(&node)), attach).await?;
    let (status, issues) = outcome.status();
    let attached = outcome.value.filter(|_| outcome.failure.is_none());
    let until_closed = stream::iter(attached).filter_map(|(end, attachment)| async move {
        end.await.ok();
        drop(attachment);
        None
    });
    Ok(stream::iter([Ok(SessionState { status, issues, session_hint: None })]).chain(until_closed).boxed())
}

/// Kills a session when its attach stream ends.
struct Attachment {
    node: Arc<Node>,
    session: String,
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.node.sessions.lock().remove(&self.session);
    }
}

pub async fn delete_session(node: Arc<Node>, request: DeleteSessionRequest) -> Reply<DeleteSessionResponse> {
    let delete = move |claim: &mut Claim| {
        let mut sessions = claim.node.sessions.lock();
        sessions.check(&request.session_id).map(|()| sessions.remove(&request.session_id))
    };
    let (status, issues) = node.perform(Call::DeleteSession, Ok(Claim::new(&node)), delete).await?.status();
    single(DeleteSessionResponse { status, issues })
}

pub async fn begin(node: Arc<Node>, request: BeginTransactionRequest) -> Reply<BeginTransactionResponse> {
    let claim = Claim::session(&node, &request.session_id, None);
    let begin = move |claim: &mut Claim| {
        let transaction = Transaction::new(mode(&request.tx_settings.unwrap_or_default(), false)?);
        let id = claim.node.sessions.lock().new_transaction_id(&request.session_id)?;
        claim.transaction = Some((id.clone(), transaction));
        Ok(TransactionMeta { id })
    };
    let outcome = node.perform(Call::BeginTransaction, claim, begin).await?;
    let (status, issues) = outcome.status();
    single(BeginTransactionResponse { status, issues, tx_meta: outcome.value })
}

pub async fn commit(node: Arc<Node>, request: CommitTransactionRequest) -> Reply<CommitTransactionResponse> {
    let claim = Claim::session(&node, &request.session_id, Some(&request.tx_id));
    let commit = |claim: &mut Claim| {
        let transaction = claim.transaction.take();
        transaction.map_or(Ok(()), |(_, transaction)| claim.node.commit(&mut claim.node.database(), transaction))
    };
    let (status, issues) = node.perform(Call::CommitTransaction, claim, commit).await?.status();
    single(CommitTransactionResponse { status, issues })
}

pub async fn rollback(node: Arc<Node>, request: RollbackTransactionRequest) -> Reply<RollbackTransactionResponse> {
    let claim = Claim::session(&node, &request.session_id, Some(&request.tx_id));
    let rollback = |claim: &mut Claim| {
        claim.transaction = None;
        Ok(())
    };
    let (status, issues) = node.perform(Call::RollbackTransaction, claim, rollback).await?.status();
    single(RollbackTransactionResponse { status, issues })
}

pub async fn execute(node: Arc<Node>, request: ExecuteQueryRequest) -> Reply<ExecuteQueryResponsePart> {
    let text = request.query.as_ref().map_or("", |Query::QueryContent(content)| &content.text);
    let _in_flight = InFlight { link: node.meter.lock().query_arrived(text), node: &node };
    let script = compile(&node, text);
    let claim = claim(&node, &request, script.as_deref().ok());
    let call = kind(&request, script.as_deref().ok(), claim.as_ref().ok());
    let size = request.encoded_len();
    node.meter.lock().received(size);
    let (parameter_bytes, interleave) = (size - text.len(), request.concurrent_result_sets);
    let run = move |claim: &mut Claim| {
        let limit = limits::PARAMETER_BYTES;
        require!(
            parameter_bytes <= limit,
            BadRequest,
            "parameters take {parameter_bytes} bytes, over the limit of {limit}"
        );
        run(claim, &*script?, request)
    };
    let outcome = node.perform(call, claim, run).await?;
    Ok(stream::iter(into_parts(&node, outcome, interleave).map(Ok)).boxed())
}

struct InFlight<'a> {
    node: &'a Node,
    link: Link,
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.node.meter.lock().query_answered(&self.link);
    }
}

fn compile(node: &Node, text: &str) -> Result<Arc<Script>> {
    let mut compiled = node.compiled.lock();
    if let Some(script) = compiled.get(text) {
        return Ok(script.clone());
    }
    if compiled.len() == COMPILED_TEXTS {
        compiled.clear();
    }
    let script = Arc::new(yql::parse(text)?);
    compiled.insert(text.to_owned(), script.clone());
    Ok(script)
}

fn claim(node: &Arc<Node>, request: &ExecuteQueryRequest, script: Option<&Script>) -> Result<Claim> {
    let claim = match selector(request) {
        Some(TxSelector::TxId(id)) => Claim::session(node, &request.session_id, Some(id))?,
        // A query that leaves nothing open may come without a session.
        _ if request.session_id.is_empty() && commits(request) => Claim::new(node),
        _ => Claim::session(node, &request.session_id, None)?,
    };
    script.iter().flat_map(|script| &script.schema).try_fold(claim, |claim, statement| claim.with_path(&statement.path))
}

fn kind(request: &ExecuteQueryRequest, script: Option<&Script>, claim: Option<&Claim>) -> Call {
    let has_written = claim.and_then(|claim| claim.transaction.as_ref()).is_some_and(|(_, open)| open.has_writes());
    match script {
        Some(script) if !script.schema.is_empty() => Call::SchemaQuery,
        Some(script) if commits(request) && (script.writes() || has_written) => Call::CommitQuery,
        Some(script) if script.writes() => Call::WriteQuery,
        _ => Call::ReadQuery,
    }
}

fn run(claim: &mut Claim, script: &Script, request: ExecuteQueryRequest) -> Result<Answer> {
    let node = claim.node.clone();
    require!(request.exec_mode() == ExecMode::Execute, Unsupported, "the double can only execute queries");
    let postgres = matches!(&request.query, Some(Query::QueryContent(content)) if content.syntax() == Syntax::Pg);
    require!(!postgres, Unsupported, "the double knows only YQL");
    if !script.schema.is_empty() {
        require!(selector(&request).is_none(), PreconditionFailed, "schema statements cannot run in a transaction");
        let mut database = node.database();
        script.schema.iter().try_for_each(|statement| change_schema(&mut database, statement))?;
        return Ok(Answer::default());
    }
    let commits = commits(&request);
    let (id, mut transaction) = match (claim.transaction.take(), selector(&request)) {
        (Some(open), _) => open,
        (None, Some(TxSelector::BeginTx(settings))) => {
            let id =
                if commits { String::new() } else { node.sessions.lock().new_transaction_id(&request.session_id)? };
            (id, Transaction::new(mode(settings, commits)?))
        }
        (None, _) => {
            require!(request.tx_control.is_none(), BadRequest, "tx_control names no transaction");
            (String::new(), Transaction::new(Mode::Serializable))
        }
    };
    let parameters = decode(request.parameters)?;
    let mut database = node.database();
    let results = node.execute(&mut database, &mut transaction, &parameters, |execution| execution.run(script))?;
    if commits {
        node.commit(&mut database, transaction)?;
        return Ok(Answer { results, transaction: None });
    }
    transaction.validate(&database)?;
    claim.transaction = Some((id.clone(), transaction));
    Ok(Answer { results, transaction: Some(TransactionMeta { id }) })
}

fn decode(parameters: HashMap<String, TypedValue>) -> Result<Parameters> {
    let decode = |(name, value): (String, TypedValue)| match wire::decode(value) {
        Ok(decoded) => Ok((name, decoded)),
        Err(failure) => Err(failure!(BadRequest, "parameter {name}: {}", failure.message)),
    };
    parameters.into_iter().map(decode).collect()
}

fn selector(request: &ExecuteQueryRequest) -> Option<&TxSelector> {
    request.tx_control.as_ref()?.tx_selector.as_ref()
}

fn commits(request: &ExecuteQueryRequest) -> bool {
    request.tx_control.as_ref().is_none_or(|control| control.commit_tx)
}

fn mode(settings: &TransactionSettings, commits: bool) -> Result<Mode> {
    let mode = match settings.tx_mode.as_ref().ok_or_else(|| failure!(BadRequest, "the transaction has no mode"))? {
        TxMode::SerializableReadWrite(_) => Mode::Serializable,
        TxMode::SnapshotReadWrite(_) => Mode::SnapshotReadWrite,
        TxMode::SnapshotReadOnly(_) => Mode::SnapshotReadOnly,
        TxMode::StaleReadOnly(_) => Mode::StaleReadOnly,
        TxMode::OnlineReadOnly(_) => Mode::OnlineReadOnly,
    };
    let one_shot = matches!(mode, Mode::StaleReadOnly | Mode::OnlineReadOnly);
    require!(commits || !one_shot, BadRequest, "a {mode:?} transaction must commit with its only query");
    Ok(mode)
}
