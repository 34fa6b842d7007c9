//! A store in a folder, which several processes may share.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pathlens_solver::{STORE_FORMAT, Shelf};
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};

use crate::backend::{Address, Backend, Entry, Pool};
use crate::{Contents, Failure};

/// Past this many bytes, the oldest entries go.
pub(crate) const SIZE_CAP: u64 = 256 << 20;

const FILES: [&str; 3] = ["store.sqlite", "store.sqlite-wal", "store.sqlite-shm"];
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
const OPEN_ATTEMPTS: u32 = 20;

const _: () = assert!(STORE_FORMAT == 1, "`prepare` has to carry the entries of each earlier format over");

pub(crate) struct Sqlite {
    folder: PathBuf,
    size_cap: u64,
    connections: Pool<Connection>,
}

impl Sqlite {
    pub(crate) fn new(folder: &Path, size_cap: u64) -> Self {
        // SQLite would take a relative name that starts with `file:` for a URI.
        Self { folder: Path::new(".").join(folder), size_cap, connections: Pool::new() }
    }

    fn with<R>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<R>) -> Result<R, Failure> {
        self.connections.with(|| self.open(), |connection| Ok(work(connection)?))
    }

    fn open(&self) -> Result<Connection, Failure> {
        fs::create_dir_all(&self.folder)?;
        let mut connection = Connection::open(self.folder.join(FILES[0]))?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // A power cut may then damage the file, which the checksums would show. It is only a cache.
        connection.pragma_update(None, "synchronous", "off")?;
        let mut attempts = 1;
        loop {
            match prepare(&mut connection) {
                Ok(STORE_FORMAT) => return Ok(connection),
                Ok(0) => return Err(Failure::Corrupt),
                Ok(_) => return Err(Failure::Newer),
                // SQLite does not wait when two processes turn on the log at once.
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && attempts < OPEN_ATTEMPTS =>
                {
                    connection.busy_timeout(BUSY_TIMEOUT / OPEN_ATTEMPTS)?;
                    std::thread::sleep(Duration::from_millis(attempts.into()));
                    attempts += 1;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn exists(&self) -> io::Result<bool> {
        self.folder.join(FILES[0]).try_exists()
    }
}

impl Backend for Sqlite {
    fn get(&self, (shelf, key): Address) -> Result<Option<Vec<u8>>, Failure> {
        self.with(|connection| {
            let mut select =
                connection.prepare_cached("SELECT value FROM entries WHERE shelf = ? AND key = ?")?;
            select.query_row((shelf as u8, key.to_be_bytes()), |row| row.get(0)).optional()
        })
    }

    fn put(&self, entries: &[Entry]) -> Result<(), Failure> {
        self.with(|connection| {
            connection.busy_timeout(BUSY_TIMEOUT)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for ((shelf, key), value) in entries {
                let mut insert = transaction.prepare_cached("REPLACE INTO entries VALUES (?, ?, ?)")?;
                insert.execute((*shelf as u8, key.to_be_bytes(), &value[..]))?;
            }
            let drop_oldest_quarter =
                "DELETE FROM entries WHERE rowid <= (SELECT (3 * min(rowid) + max(rowid)) / 4 FROM entries)";
            while bytes_in_use(&transaction)? > self.size_cap
                && transaction.execute(drop_oldest_quarter, [])? > 0
            {}
            transaction.commit()
        })
    }

    fn contents(&self) -> Result<Contents, Failure> {
        let mut entries = [0; Shelf::ALL.len()];
        if self.exists()? {
            for (count, shelf) in entries.iter_mut().zip(Shelf::ALL) {
                let select = "SELECT count(*) FROM entries WHERE shelf = ?";
                *count =
                    self.with(|it| it.query_row(select, [shelf as u8], |row| row.get::<_, i64>(0)))? as u64;
            }
        }
        let sizes = FILES[..2].iter().filter_map(|name| Some(self.folder.join(name).metadata().ok()?.len()));
        Ok(Contents { entries, bytes: Some(sizes.sum()) })
    }

    /// A sound file is emptied in place, since other processes may have it open.
    fn clear(&self) -> Result<(), Failure> {
        if !self.exists()? {
            return Ok(());
        }
        match self.with(|connection| connection.execute_batch("DELETE FROM entries; VACUUM")) {
            Err(Failure::Corrupt | Failure::Newer) => {
                let files = FILES.map(|name| self.folder.join(name));
                Ok(files.iter().filter(|file| file.exists()).try_for_each(fs::remove_file)?)
            }
            outcome => outcome,
        }
    }
}

/// Sets up a file that holds nothing yet, and leaves any other as it is. Gives the format that it then has.
fn prepare(connection: &mut Connection) -> rusqlite::Result<u32> {
    if is_blank(connection)? {
        connection.pragma_update(None, "journal_mode", "wal")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have got there first.
        if is_blank(&transaction)? {
            transaction.execute_batch(
                "CREATE TABLE entries (shelf INTEGER, key BLOB, value BLOB, UNIQUE (shelf, key))",
            )?;
            transaction.pragma_update(None, "user_version", STORE_FORMAT)?;
        }
        transaction.commit()?;
    }
    pragma(connection, "user_version")
}

fn is_blank(connection: &Connection) -> rusqlite::Result<bool> {
    Ok(pragma(connection, "user_version")? == 0
        && connection.query_row("SELECT count(*) = 0 FROM sqlite_master", [], |row| row.get(0))?)
}

fn bytes_in_use(connection: &Connection) -> rusqlite::Result<u64> {
    let pages = pragma(connection, "page_count")?.saturating_sub(pragma(connection, "freelist_count")?);
    Ok(u64::from(pages) * u64::from(pragma(connection, "page_size")?))
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // With no code, a value had the wrong type; with the generic one, the table is gone.
            None | Some(ErrorCode::Unknown | ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Corrupt
            }
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::DiskFull) => Self::Full,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Self::ReadOnly,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Other(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_cap_the_oldest_entries_go() {
        let folder = tempfile::tempdir().unwrap();
        let store = Sqlite::new(folder.path(), 100_000);
        (0..500).for_each(|key| store.put(&[((Shelf::Answers, key), vec![7; 1000].into())]).unwrap());
        assert_eq!([0, 499].map(|key| store.get((Shelf::Answers, key)).unwrap().is_some()), [false, true]);
        drop(store);
        assert!(folder.path().join(FILES[0]).metadata().unwrap().len() < 120_000);
    }

    #[test]
    fn a_file_of_another_format_keeps_its_entries() {
        let (folder, address) = (tempfile::tempdir().unwrap(), (Shelf::Answers, 1));
        let open = || Sqlite::new(folder.path(), SIZE_CAP);
        let mark = |format: u32| {
            let connection = Connection::open(folder.path().join(FILES[0])).unwrap();
            connection.pragma_update(None, "user_version", format).unwrap();
        };
        open().put(&[(address, vec![7].into())]).unwrap();
        mark(0);
        assert!(matches!(open().get(address), Err(Failure::Corrupt)));
        mark(STORE_FORMAT + 1);
        assert!(matches!(open().get(address), Err(Failure::Newer)));
        mark(STORE_FORMAT);
        assert_eq!(open().get(address).unwrap(), Some(vec![7]));
    }

    #[test]
    fn many_can_create_and_write_one_store_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Sqlite::new(folder.path(), SIZE_CAP);
        std::thread::scope(|scope| {
            for key in 0..12 {
                scope.spawn(move || open().put(&[((Shelf::Counts, key), vec![1].into())]).unwrap());
            }
        });
        assert_eq!(open().contents().unwrap().entries, [0, 12, 0]);
    }
}
