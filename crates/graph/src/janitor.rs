//! The actor that does a graph's background work: index builds, folding counts, reclaiming what expired, and
//! tending the change log.
//!
//! It starts, on a thread of its own, when there first is such work. Every job is a series of short transactions whose
//! progress is stored, so nothing is lost when it stops, and several servers' janitors can share a graph.

use std::sync::{Arc, Weak};
use std::time::Duration;

use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message, ResponseFuture, System};
use yanus_kv_spi::KvError;

use crate::graph::Shared;
use crate::index::{LiveIndex, OnProgress};
use crate::{Graph, GraphError, Result};

/// How often to look for expired data and for logged commits, in a graph that can have any.
const ROUND: Duration = Duration::from_secs(5);

pub(crate) struct Janitor(Addr<Worker>);

impl Janitor {
    fn start(graph: Weak<Shared>) -> Result<Self> {
        let (sender, receiver) = actix::dev::channel::channel(16);
        let run = move || {
            System::new().block_on(async { Context::with_receiver(receiver).into_future(Worker { graph }).await })
        };
        std::thread::Builder::new()
            .name("yanus-janitor".into())
            .spawn(run)
            .map_err(|error| KvError::Permanent(error.into()))?;
        Ok(Self(Addr::new(sender)))
    }

    pub(crate) async fn build(&self, index: Arc<LiveIndex>, progress: OnProgress) -> Result<()> {
        self.0.send(Build { index, progress }).await.map_err(|_| KvError::Closed)?
    }

    pub(crate) fn tidy_soon(&self) {
        self.0.do_send(Tidy);
    }

    /// Goes on with the builds and deletions that an earlier process left.
    pub(crate) fn resume(&self) {
        self.0.do_send(Resume);
    }
}

impl Graph {
    pub(crate) fn janitor(&self) -> Result<&Janitor> {
        match self.janitor.get() {
            Some(janitor) => Ok(janitor),
            None => Janitor::start(self.downgrade()).map(|started| self.janitor.get_or_init(|| started)),
        }
    }

    /// Does now what is otherwise done in the background: sequences and trims the change log, folds counts, and
    /// reclaims the space of what has expired.
    pub async fn tidy(&self) -> Result<()> {
        let _turn = self.tidying.lock().await;
        self.tend_change_log().await?;
        self.fold_counts().await?;
        self.catch_up_vectors().await?;
        self.reclaim_expired().await
    }

    async fn finish_schema_work(&self) -> Result<()> {
        let silent: OnProgress = Arc::new(|_| {});
        for index in self.latest_rules().await?.indexes.iter().filter(|index| !index.is_enabled()) {
            self.build(index, &silent).await?;
        }
        self.purge_discarded().await
    }
}

/// Holds the graph only while a job runs, so that dropping the last handle still closes it.
struct Worker {
    graph: Weak<Shared>,
}

impl Worker {
    fn run<F>(&self, job: &'static str, work: impl FnOnce(Graph) -> F) -> ResponseFuture<()>
    where
        F: Future<Output = Result<()>> + 'static,
    {
        let work = Graph::upgrade(&self.graph).map(work);
        Box::pin(async move {
            match if let Some(work) = work { work.await } else { Ok(()) } {
                Ok(()) | Err(GraphError::Fenced | GraphError::Storage(KvError::Closed)) => {}
                Err(error) => tracing::warn!("{job} failed: {error}"),
            }
        })
    }
}

impl Actor for Worker {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(ROUND, |worker, context| match Graph::upgrade(&worker.graph) {
            None => context.stop(),
            Some(graph) if graph.rules.try_read().is_ok_and(|rules| rules.stored.needs_rounds()) => {
                context.notify(Tidy)
            }
            Some(_) => {}
        });
    }
}

struct Build {
    index: Arc<LiveIndex>,
    progress: OnProgress,
}

impl Message for Build {
    type Result = Result<()>;
}

impl Handler<Build> for Worker {
    type Result = ResponseFuture<Result<()>>;

    fn handle(&mut self, Build { index, progress }: Build, _: &mut Context<Self>) -> Self::Result {
        let graph = Graph::upgrade(&self.graph);
        Box::pin(async move { graph.ok_or(KvError::Closed)?.build(&index, &progress).await })
    }
}

struct Tidy;

impl Message for Tidy {
    type Result = ();
}

impl Handler<Tidy> for Worker {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Tidy, _: &mut Context<Self>) -> Self::Result {
        self.run("tidying", |graph| async move {
            if graph.tidying.try_lock().is_ok() { graph.tidy().await } else { Ok(()) }
        })
    }
}

struct Resume;

impl Message for Resume {
    type Result = ();
}

impl Handler<Resume> for Worker {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Resume, _: &mut Context<Self>) -> Self::Result {
        self.run("an index build", |graph| async move { graph.finish_schema_work().await })
    }
}
