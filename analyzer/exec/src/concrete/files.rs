//! The streams of a test program. It reads copies of files, and what it writes goes nowhere.

use std::rc::Rc;

use super::library::Request;
use super::memory::{Life, Mark, Object};
use super::{Engine, Flow};
use crate::memory::access::Intent;

const LONGEST_PATH: u64 = 4096;
/// In bytes. Macros may look into a `FILE`.
const STREAM_SIZE: u32 = 512;

/// Gives the contents of the file at a path, if a test may read it.
pub type Reader = Rc<dyn Fn(&str) -> Option<Vec<u8>>>;

pub(super) struct Files {
    reader: Reader,
    open: Vec<Stream>,
}

struct Stream {
    /// An address or a descriptor.
    handle: u64,
    bytes: Vec<u8>,
    position: usize,
    has_ended: bool,
}

impl Files {
    pub(super) fn reset(&mut self) {
        self.open.clear();
    }
}

impl Stream {
    fn take(&mut self, most: u64, stops_at_a_line: bool) -> Vec<u8> {
        let rest = self.bytes.get(self.position..).unwrap_or_default();
        let line = rest.iter().position(|it| stops_at_a_line && *it == b'\n').map_or(usize::MAX, |at| at + 1);
        let wanted = line.min(most.try_into().unwrap_or(usize::MAX));
        let taken = rest[..wanted.min(rest.len())].to_vec();
        (self.position, self.has_ended) = (self.position + taken.len(), taken.len() < wanted);
        taken
    }
}

impl<'p> Engine<'p> {
    /// From now on it runs tests.
    pub fn read_files_with(&mut self, reader: Reader) {
        self.files = Some(Files { reader, open: vec![] });
    }

    /// `None` for any other call, and where no test is run.
    pub(super) fn use_files(&mut self, request: &Request<'_, 'p>) -> Flow<Option<u64>> {
        let minus_one = self.as_int(-1);
        let Some(files) = &mut self.files else { return Ok(None) };
        let name = request.name.trim_end_matches("64");
        let handle = match (name, request.arguments) {
            ("printf" | "fprintf" | "puts" | "fputs" | "putchar" | "putc" | "fputc" | "fflush", _) => {
                return Ok(Some(0));
            }
            ("fopen", &[path, mode]) => {
                let is_read = self.byte(mode)? == b'r';
                let object =
                    Object { size: STREAM_SIZE, life: Life::Staged, rest: Mark::SET, ..Object::default() };
                let handle = self.memory.add(object)?;
                return Ok(Some(if self.open_file(path, is_read, handle)? { handle } else { 0 }));
            }
            ("open", &[path, flags, ..]) => {
                let handle = 3 + files.open.len() as u64;
                return Ok(Some(if self.open_file(path, flags & 3 != 1, handle)? {
                    handle
                } else {
                    minus_one
                }));
            }
            ("fread" | "fgets", &[.., handle]) | (_, &[handle, ..]) => handle,
            _ => return Ok(None),
        };
        let Some(stream) = files.open.iter_mut().rfind(|it| it.handle == handle) else { return Ok(None) };
        let (to, bytes, result) = match (name, request.arguments) {
            ("fread", &[to, size, count, _]) => {
                let bytes = stream.take(size.saturating_mul(count), false);
                (to, bytes.clone(), bytes.len() as u64 / size.max(1))
            }
            ("read", &[_, to, count]) => {
                let bytes = stream.take(count, false);
                (to, bytes.clone(), bytes.len() as u64)
            }
            ("fgets", &[to, size, _]) => match stream.take(size.saturating_sub(1), true) {
                line if line.is_empty() => return Ok(Some(0)),
                line => (to, [line, vec![0]].concat(), to),
            },
            ("fgetc" | "getc", _) => {
                return Ok(Some(stream.take(1, false).first().map_or(minus_one, |it| (*it).into())));
            }
            ("fseek" | "fseeko" | "lseek", &[_, offset, whence]) => {
                let start =
                    [0, stream.position, stream.bytes.len()].get(whence as usize).copied().unwrap_or(0);
                (stream.position, stream.has_ended) = (start.saturating_add_signed(offset as isize), false);
                return Ok(Some(if name == "lseek" { stream.position as u64 } else { 0 }));
            }
            ("rewind", _) => {
                (stream.position, stream.has_ended) = (0, false);
                return Ok(Some(0));
            }
            ("ftell" | "ftello", _) => return Ok(Some(stream.position as u64)),
            ("feof", _) => return Ok(Some(stream.has_ended.into())),
            ("ferror" | "fclose" | "close", _) => return Ok(Some(0)),
            _ => return Ok(None),
        };
        let at = self.reach(to, bytes.len() as u64, Intent::Write)?;
        self.memory.bytes[at..][..bytes.len()].copy_from_slice(&bytes);
        self.memory.mark(at, bytes.len(), Mark::SET);
        Ok(Some(result))
    }

    /// False if there is no such file to read.
    fn open_file(&mut self, path: u64, is_read: bool, handle: u64) -> Flow<bool> {
        let length = self.find(path, LONGEST_PATH, |byte| byte == 0)?;
        let path: Vec<_> = (path..path + length).map(|at| self.byte(at)).collect::<Flow<_>>()?;
        let Some(files) = &mut self.files else { return Ok(false) };
        let Some(bytes) =
            (if is_read { (files.reader)(&String::from_utf8_lossy(&path)) } else { Some(vec![]) })
        else {
            return Ok(false);
        };
        self.work += bytes.len() as u64 / 64;
        files.open.push(Stream { handle, bytes, position: 0, has_ended: false });
        Ok(true)
    }
}
