//! The reader of the findings that a store holds.

use pathlens_report::{StowedFindings, decode, encode};
use pathlens_search::Path;

use super::subject::{C, MINI};

/// Damaged bytes are refused or read, with no panic and no large allocation.
pub fn check(bytes: &[u8]) {
    StowedFindings::from_bytes(bytes);
    if let Some(paths) = decode::<Vec<Path>>(bytes) {
        assert_eq!(decode::<Vec<Path>>(&encode(&paths)).map(|it| it.len()), Some(paths.len()));
    }
}

/// The first paths of each subject, as they are before they are compressed.
pub fn seeds() -> Vec<Vec<u8>> {
    let lists = [&*C, &*MINI].map(|subject| Vec::from_iter(subject.cases().map(|case| case.path)));
    lists.iter().flat_map(|paths| (1..=paths.len()).map(|count| encode(&&paths[..count]))).collect()
}
