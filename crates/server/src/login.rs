//! Checks credentials, whether they come by SASL PLAIN or by HTTP Basic.
//!
//! Hashing a password is slow by design, and HTTP sends one with every request. So a password that was right is
//! remembered, as a digest under a key that lives only in this process.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use actix_web::HttpRequest;
use actix_web::http::header::AUTHORIZATION;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use ring::hmac;
use ring::rand::SystemRandom;
use tokio::sync::Semaphore;
use yanus_graph_codec::Value;
use yanus_graph_io::message::{Request, Status};
use yanus_gremlin_lang::Arg;

use crate::failure::Failure;
use crate::server::Shared;
use crate::{Role, Users, http};

/// Wrong passwords can keep at most this many threads busy.
const HASHING_THREADS: usize = 1;

/// Who sent a request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    /// Absent on a server without a login.
    pub name: Option<Arc<str>>,
    /// Why the request may not write, if it may not.
    pub read_only: Option<&'static str>,
}

pub(crate) struct Login {
    users: Arc<Users>,
    key: hmac::Key,
    remembered: Mutex<HashMap<String, (hmac::Tag, Role)>>,
    hashing: Arc<Semaphore>,
}

/// The caller of an HTTP request or a WebSocket handshake, unless the server needs credentials and it has none.
pub(crate) async fn offered(request: &HttpRequest, shared: &Shared) -> Result<Option<Caller>, Failure> {
    let Some(login) = &shared.login else { return Ok(Some(Caller::default())) };
    let Some(header) = request.headers().get(AUTHORIZATION) else { return Ok(None) };
    let basic = header.to_str().ok().and_then(|it| it.split_once(' ')).filter(|it| it.0.eq_ignore_ascii_case("basic"));
    let text = basic.and_then(|(_, encoded)| decode(encoded.trim()));
    match text.as_deref().and_then(|text| text.split_once(':')) {
        Some((name, password)) => login.check(name, password, &http::peer(request)).await.map(Some),
        None => Err(refused("the Authorization header must hold HTTP Basic credentials")),
    }
}

pub(crate) async fn required(request: &HttpRequest, shared: &Shared) -> Result<Caller, Failure> {
    offered(request, shared).await?.ok_or_else(|| refused("the server needs a user name and a password"))
}

impl Login {
    pub fn new(users: Users) -> io::Result<Self> {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new())
            .map_err(|_| io::Error::other("the system gave no random bytes"))?;
        let hashing = Arc::new(Semaphore::new(HASHING_THREADS));
        Ok(Self { users: Arc::new(users), key, remembered: Mutex::default(), hashing })
    }

    /// Checks an `authentication` request.
    pub async fn sasl(&self, request: &Request, peer: &str) -> Result<Caller, Failure> {
        let text = request.args.iter().find_map(|(name, arg)| match arg {
            Arg::Value(Value::String(encoded)) if name == "sasl" => decode(encoded),
            _ => None,
        });
        match text.as_deref().unwrap_or_default().splitn(3, '\0').collect::<Vec<_>>()[..] {
            [acting_as, name, password] if acting_as.is_empty() || acting_as == name => {
                self.check(name, password, peer).await
            }
            _ => Err(refused("the server takes a user name and a password by SASL PLAIN only")),
        }
    }

    async fn check(&self, name: &str, password: &str, peer: &str) -> Result<Caller, Failure> {
        let Some(role) = self.role(name, password).await else {
            tracing::warn!(peer, user = format!("{name:.60}"), "refused a login");
            return Err(refused("the user name or the password is wrong"));
        };
        Ok(Caller { name: Some(name.into()), read_only: (role == Role::ReadOnly).then_some("this user may only read") })
    }

    async fn role(&self, name: &str, password: &str) -> Option<Role> {
        if let Some(role) = self.recall(name, password) {
            return Some(role);
        }
        let turn = Arc::clone(&self.hashing).acquire_owned().await;
        // A driver opens its whole pool at once, and only the first connection need wait for the hash.
        if let Some(role) = self.recall(name, password) {
            return Some(role);
        }
        let (users, own_name, own_password) = (Arc::clone(&self.users), name.to_owned(), password.to_owned());
        let verify = move || (users.verify(&own_name, own_password.as_bytes()), turn);
        let (role, _turn) = tokio::task::spawn_blocking(verify).await.ok()?;
        self.remembered.lock().insert(name.to_owned(), (hmac::sign(&self.key, password.as_bytes()), role?));
        role
    }

    fn recall(&self, name: &str, password: &str) -> Option<Role> {
        let (digest, role) = *self.remembered.lock().get(name)?;
        hmac::verify(&self.key, password.as_bytes(), digest.as_ref()).ok().map(|()| role)
    }
}

fn decode(base64: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok()
}

fn refused(message: &str) -> Failure {
    Failure::new(Status::UNAUTHORIZED, message)
}
