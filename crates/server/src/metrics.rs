//! What the server counts, and its text for Prometheus.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use yanus_graph::Graph;
use yanus_graph_io::message::Status;

/// The upper bounds of the histogram's buckets, in seconds.
const BOUNDS: [f64; 10] = [0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 30.0];

#[derive(Default)]
pub(crate) struct Metrics {
    pub connections: Gauge,
    pub running: Gauge,
    pub sessions: Gauge,
    totals: Mutex<Totals>,
}

#[derive(Clone, Default)]
struct Totals {
    by_status: BTreeMap<u16, u64>,
    /// The last is for times past every bound.
    buckets: [u64; BOUNDS.len() + 1],
    time: Duration,
}

/// Counts the [`Entered`] that are alive.
#[derive(Default)]
pub(crate) struct Gauge(Arc<AtomicU64>);

pub(crate) struct Entered(Arc<AtomicU64>);

impl Gauge {
    pub fn enter(&self) -> Entered {
        self.0.fetch_add(1, Relaxed);
        Entered(Arc::clone(&self.0))
    }

    /// Nothing if `limit` are alive already.
    pub fn enter_below(&self, limit: usize) -> Option<Entered> {
        self.0.fetch_update(Relaxed, Relaxed, |count| (count < limit as u64).then_some(count + 1)).ok()?;
        Some(Entered(Arc::clone(&self.0)))
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Metrics {
    pub fn count(&self, status: Status) {
        *self.totals.lock().by_status.entry(status.0).or_default() += 1;
    }

    pub fn time(&self, time: Duration) {
        let mut totals = self.totals.lock();
        totals.buckets[BOUNDS.partition_point(|&bound| bound < time.as_secs_f64())] += 1;
        totals.time += time;
    }
}

/// Prometheus's text format.
pub(crate) struct Exposition<'a>(pub &'a Metrics, pub &'a BTreeMap<String, Graph>);

impl Display for Exposition<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(metrics, graphs) = self;
        let totals = metrics.totals.lock().clone();
        let name = heading(f, "yanus_requests_total", "counter", "Requests answered, by Gremlin status.")?;
        for (status, count) in totals.by_status {
            writeln!(f, "{name}{{status=\"{status}\"}} {count}")?;
        }
        let name = heading(f, "yanus_query_duration_seconds", "histogram", "Time from a query's start to its end.")?;
        let mut count = 0;
        for (bound, more) in BOUNDS.iter().map(f64::to_string).chain(["+Inf".into()]).zip(totals.buckets) {
            count += more;
            writeln!(f, "{name}_bucket{{le=\"{bound}\"}} {count}")?;
        }
        writeln!(f, "{name}_sum {}\n{name}_count {count}", totals.time.as_secs_f64())?;
        for (name, help, gauge) in [
            ("yanus_connections", "Open WebSocket connections.", &metrics.connections),
            ("yanus_running_queries", "Queries under way.", &metrics.running),
            ("yanus_sessions", "Open sessions.", &metrics.sessions),
        ] {
            heading(f, name, "gauge", help)?;
            writeln!(f, "{name} {}", gauge.0.load(Relaxed))?;
        }
        let name = heading(f, "yanus_cache_bytes", "gauge", "Memory in the cache of each graph.")?;
        graphs.iter().try_for_each(|(source, graph)| {
            let source = source.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            writeln!(f, "{name}{{graph=\"{source}\"}} {}", graph.cached_bytes())
        })
    }
}

fn heading<'a>(f: &mut Formatter<'_>, name: &'a str, kind: &str, help: &str) -> Result<&'a str, fmt::Error> {
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}").map(|()| name)
}
