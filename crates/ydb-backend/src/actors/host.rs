//! Private threads for an actix system, so that callers need only a plain tokio runtime.
//!
//! The SDK's spans print every query parameter, which is users' data. Tracing is off on these threads, and the SDK
//! runs nowhere else, so no log filter has to be right for the data to stay private.

use std::io;

use actix::System;
use tokio::sync::oneshot;
use tracing::Dispatch;
use tracing::subscriber::NoSubscriber;

/// Stops the system when dropped.
pub struct Host {
    system: System,
}

impl Host {
    pub async fn start() -> io::Result<Self> {
        let (started, host) = oneshot::channel();
        std::thread::Builder::new().name("yanus-ydb".into()).spawn(move || {
            let silence = Dispatch::new(NoSubscriber::new());
            // The guard is forgotten so that it holds while the thread's locals are dropped.
            let mute = move || std::mem::forget(tracing::dispatcher::set_default(&silence));
            mute();
            let mut builder = tokio::runtime::Builder::new_multi_thread();
            match builder.thread_name("yanus-ydb").on_thread_start(mute).enable_all().build() {
                Ok(runtime) => {
                    let runner = System::with_tokio_rt(|| runtime);
                    let _ = started.send(Ok(Self { system: System::current() }));
                    let _ = runner.run();
                }
                Err(error) => drop(started.send(Err(error))),
            }
        })?;
        host.await.map_err(io::Error::other)?
    }

    pub fn arbiter(&self) -> &actix::ArbiterHandle {
        self.system.arbiter()
    }

    /// Drops every actor and connection. The server ends a session when its connection goes.
    pub fn stop(&self) {
        self.system.stop();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stop();
    }
}
