//! Where a store is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use redis::IntoConnectionInfo;
use url::Url;

use crate::backend::Backend;
use crate::remote::Redis;
use crate::sqlite::{SIZE_CAP, Sqlite};
use crate::{Contents, Failure};

/// Where a store is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A folder that holds an SQLite file.
    Folder(PathBuf),
    /// A Redis server.
    Redis(RedisUrl),
}

/// It prints without its user and password.
#[derive(Clone, PartialEq, Eq)]
pub struct RedisUrl(pub(crate) Url);

impl Place {
    /// Counts what the store there holds.
    pub fn contents(&self) -> Result<Contents, Failure> {
        self.backend().contents()
    }

    /// Removes all that pathlens put there, and nothing else.
    pub fn clear(&self) -> Result<(), Failure> {
        self.backend().clear()
    }

    pub(crate) fn backend(&self) -> Box<dyn Backend> {
        match self {
            Self::Folder(folder) => Box::new(Sqlite::new(folder, SIZE_CAP)),
            Self::Redis(url) => Box::new(Redis::new(url.clone())),
        }
    }
}

/// The text, less whatever stands between its first `://` and its last `@`, and less any URL's query.
pub fn without_passwords(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let host = rest.rsplit('@').next().and_then(|host| host.split('?').next()).unwrap_or_default();
    format!("{scheme}://{host}")
}

impl FromStr for RedisUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_valid = |url: &Url| {
            matches!(url.scheme(), "redis" | "rediss")
                && url.query().or(url.fragment()).is_none()
                && url.as_str().into_connection_info().is_ok()
        };
        let url = Url::parse(text).ok().filter(is_valid);
        url.map(Self).ok_or("expected redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(formatter),
            Self::Redis(url) => url.fmt(formatter),
        }
    }
}

impl fmt::Display for RedisUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&without_passwords(self.0.as_str()))
    }
}

impl fmt::Debug for RedisUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
