//! `doctor`: what is printed, and the exit status.

use std::path::Path;

use pathlens_project::{Format, Health, Settings};
use serde_json::json;

use crate::status::{Failure, Status};
use crate::{output, text};

pub(crate) fn doctor(place: &Path, flags: &Settings) -> Result<Status, Failure> {
    let (checkups, version) = (pathlens_session::doctor(place, flags)?, env!("CARGO_PKG_VERSION"));
    if flags.format == Some(Format::Json) {
        output::print_json(&json!({"schema": 1, "version": version, "checks": checkups}), false)?;
    } else {
        output::print(&format!("pathlens {version}\n{}", text::checkups(&checkups)))?;
    }
    let has_problem = checkups.iter().any(|checkup| checkup.health == Health::Problem);
    Ok(if has_problem { Status::Failed } else { Status::Clean })
}
