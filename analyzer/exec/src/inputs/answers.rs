//! What the library's answers stand for.

use std::ops::RangeInclusive;

use crate::{Input, Route};

const STATS: &[&str] = &["stat", "lstat", "fstat", "fstatat"];
const CALENDARS: &[&str] = &["gmtime", "gmtime_r", "localtime", "localtime_r"];

/// The values that a member can have, in a struct that the library has filled.
pub(crate) fn member_range(input: &Input) -> Option<RangeInclusive<u128>> {
    let Route::Member(_, member) = input.route() else { return None };
    let (callees, range) = match &*member.name {
        "st_size" => (STATS, 0..=u128::MAX),
        "tm_sec" => (CALENDARS, 0..=60),
        "tm_min" => (CALENDARS, 0..=59),
        "tm_hour" => (CALENDARS, 0..=23),
        "tm_mday" => (CALENDARS, 1..=31),
        "tm_mon" => (CALENDARS, 0..=11),
        "tm_wday" => (CALENDARS, 0..=6),
        "tm_yday" => (CALENDARS, 0..=365),
        _ => return None,
    };
    is_from(input, callees).then_some(range)
}

pub(crate) fn is_file_size(input: &Input) -> bool {
    match input.route() {
        Route::Member(_, member) => &*member.name == "st_size" && is_from(input, STATS),
        _ => is_from(input, &["ftell", "ftello", "lseek"]),
    }
}

fn is_from(input: &Input, callees: &[&str]) -> bool {
    input.ancestry().all(|it| !matches!(it.route(), Route::Changed(..) | Route::Errno(_)))
        && input.ancestry().any(
            |it| matches!(it.route(), Route::Outside(name) if callees.contains(&name.trim_end_matches("64"))),
        )
}
