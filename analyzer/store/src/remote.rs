//! A store in Redis, for a team.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use pathlens_solver::{STORE_FORMAT, Shelf};
use redis::{Client, Connection, ErrorKind, RedisError, RedisResult, cmd};

use crate::backend::{Address, Backend, Entry, Pool};
use crate::{Contents, Failure, RedisUrl};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const ANSWER_TIMEOUT: Duration = Duration::from_millis(500);

/// Keys in one command.
const BATCH: usize = 1000;

/// For a URL that has no password.
const PASSWORD_VARIABLE: &str = "PATHLENS_REDIS_PASSWORD";

pub(crate) struct Redis {
    url: RedisUrl,
    connections: Pool<Connection>,
}

impl Redis {
    pub(crate) fn new(mut url: RedisUrl) -> Self {
        if let (None, Ok(password)) = (url.0.password(), std::env::var(PASSWORD_VARIABLE)) {
            // This fails only for a URL with no host.
            let _ = url.0.set_password(Some(&password.replace('%', "%25")));
        }
        Self { url, connections: Pool::new() }
    }

    /// A server drops connections that sit idle, which shows only when one is next used.
    fn with<R>(&self, mut work: impl FnMut(&mut Connection) -> RedisResult<R>) -> Result<R, Failure> {
        let mut attempt = || self.connections.with(|| self.connect(), |connection| Ok(work(connection)?));
        match attempt() {
            Err(Failure::Unreachable(_)) => {
                self.connections.clear();
                attempt()
            }
            outcome => outcome,
        }
    }

    /// On a thread of its own, since no timeout covers looking up a name.
    fn connect(&self) -> Result<Connection, Failure> {
        let (url, (sender, receiver)) = (self.url.0.clone(), mpsc::channel());
        let connect = move || -> Result<Connection, Failure> {
            if url.scheme() == "rediss" {
                // This fails only if there is a provider already.
                #[allow(
                    deprecated,
                    reason = "the provider with post-quantum key exchange is a large C library"
                )]
                let _ = rustls::crypto::ring::default_provider().install_default();
            }
            let mut connection = Client::open(url.as_str())?.get_connection_with_timeout(CONNECT_TIMEOUT)?;
            connection.set_read_timeout(Some(ANSWER_TIMEOUT))?;
            connection.set_write_timeout(Some(ANSWER_TIMEOUT))?;
            // A server may not let this user ask, and then a cluster shows by its redirections.
            match cmd("INFO").arg("cluster").query::<String>(&mut connection) {
                Ok(info) if info.contains("cluster_enabled:1") => Err(Failure::Cluster),
                Err(error) if error.is_io_error() => Err(error.into()),
                _ => Ok(connection),
            }
        };
        thread::Builder::new().spawn(move || drop(sender.send(connect())))?;
        receiver.recv_timeout(CONNECT_TIMEOUT).or(Err(Failure::Slow))?
    }

    /// Hands over the keys that start with `prefix`, some at a time.
    fn scan(
        &self,
        prefix: &str,
        mut visit: impl FnMut(&mut Connection, Vec<Vec<u8>>) -> RedisResult<()>,
    ) -> Result<(), Failure> {
        let (mut cursor, pattern) = (0u64, format!("{prefix}*"));
        self.with(|connection| {
            loop {
                let (next, keys): (u64, Vec<Vec<u8>>) =
                    cmd("SCAN").arg((cursor, "MATCH", &pattern, "COUNT", BATCH)).query(connection)?;
                if !keys.is_empty() {
                    visit(connection, keys)?;
                }
                cursor = next;
                if cursor == 0 {
                    return Ok(());
                }
            }
        })
    }
}

impl Backend for Redis {
    fn get(&self, address: Address) -> Result<Option<Vec<u8>>, Failure> {
        self.with(|connection| cmd("GET").arg(name(address)).query(connection))
    }

    fn put(&self, entries: &[Entry]) -> Result<(), Failure> {
        entries.chunks(BATCH).try_for_each(|batch| {
            let pairs: Vec<_> = batch.iter().map(|(address, value)| (name(*address), &value[..])).collect();
            self.with(|connection| cmd("MSET").arg(&pairs).exec(connection))
        })
    }

    fn contents(&self) -> Result<Contents, Failure> {
        let mut contents = Contents::default();
        for (count, shelf) in contents.entries.iter_mut().zip(Shelf::ALL) {
            self.scan(&prefix(shelf), |_, keys| {
                *count += keys.len() as u64;
                Ok(())
            })?;
        }
        Ok(contents)
    }

    fn clear(&self) -> Result<(), Failure> {
        self.scan("pathlens:", |connection, keys| cmd("DEL").arg(keys).exec(connection))
    }
}

/// With the format in each name, versions of pathlens can share a server.
fn prefix(shelf: Shelf) -> String {
    format!("pathlens:{STORE_FORMAT}:{}:", shelf as u8)
}

fn name((shelf, key): Address) -> String {
    format!("{}{key:032x}", prefix(shelf))
}

/// A server's own words are left out, since they may quote the password.
impl From<RedisError> for Failure {
    fn from(error: RedisError) -> Self {
        match error.code() {
            Some("NOAUTH" | "WRONGPASS") => Self::Refused,
            Some("READONLY") => Self::ReadOnly,
            Some("OOM") => Self::Full,
            Some("MOVED" | "ASK" | "CROSSSLOT" | "CLUSTERDOWN") => Self::Cluster,
            _ if error.to_string().contains("in cluster mode") => Self::Cluster,
            Some(code) => Self::Other(format!("it answers {code:.20}")),
            None if error.kind() == ErrorKind::AuthenticationFailed => Self::Refused,
            None if error.is_timeout() => Self::Slow,
            None if error.is_io_error() => Self::Unreachable(error.to_string()),
            None => Self::Other(error.category().to_owned()),
        }
    }
}
