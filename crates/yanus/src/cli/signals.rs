//! Requests to stop: Ctrl-C, and on Unix SIGTERM too.

use std::io;

use tokio::sync::oneshot;

use super::tell;

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Listens from now on. The future ends at the first request, and a second one ends the process.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let (mut signals, (announce, first)) = (Signals::new()?, oneshot::channel());
    tokio::spawn(async move {
        signals.next().await;
        tell("Stopping; interrupt again to quit at once");
        _ = announce.send(());
        signals.next().await;
        std::process::exit(INTERRUPTED);
    });
    Ok(async { _ = first.await })
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
