//! Reading and decoding files.

use std::fs::File;

use pathlens_c::files::MAX_FILE_SIZE;
use pathlens_c::{Disk, Files, decode};

use crate::support::{Fixture, problems};

#[test]
fn encodings() {
    let saved: [&[u8]; 5] =
        [b"a\xc3\xa9", b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9", b"a\xe9"];
    saved.iter().for_each(|bytes| assert_eq!(&*decode(bytes), "aé"));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let fixture = Fixture::new("#include \"huge.h\"\n");
    File::create(fixture.path("huge.h")).unwrap().set_len(MAX_FILE_SIZE + 1).unwrap();
    assert!(problems(&fixture.run())[0].ends_with("huge.h`: it is larger than the limit of 64 MiB"));

    let made = std::process::Command::new("mkfifo").arg(fixture.path("pipe")).status().unwrap();
    assert!(made.success());
    assert_eq!(Disk.read(&fixture.path("pipe")).unwrap_err().to_string(), "it is not a regular file");
    assert_eq!(Disk.read(&fixture.path("")).unwrap_err().to_string(), "it is a folder");
}
