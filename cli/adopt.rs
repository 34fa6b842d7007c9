//! `init` and `accept`: the first steps in a project that already has code.

use std::path::{Path, PathBuf};

use pathlens_project::{Settings, Snapshot};
use pathlens_report::count;

use crate::commands::{check_each, start};
use crate::output;
use crate::status::{Failure, Status};
use crate::text::{Teller, View};

pub(crate) fn init(folder: &Path) -> Result<Status, Failure> {
    let (path, advice) = pathlens_project::init(folder)?;
    advice.iter().try_for_each(|it| output::print(&format!("{it}\n")))?;
    output::print(&format!(
        "Wrote {}. Next: `pathlens check`, then `pathlens accept` for what you leave.\n",
        path.display()
    ))?;
    Ok(Status::Clean)
}

pub(crate) fn accept(paths: &[PathBuf], flags: Settings) -> Result<Status, Failure> {
    let snapshot = Snapshot::default();
    let (analyzer, _) = start(&paths[0], flags, &snapshot)?;
    let (mut reports, mut teller) = (vec![], Teller::new(View::BRIEF, false, &[]));
    check_each(&analyzer, paths, &snapshot, |report| {
        output::complain(&teller.problems(&report)[0]);
        reports.push(report);
        Ok(())
    })?;
    for (list, length) in pathlens_session::accept(&reports)? {
        let list = output::spelled_from_here(&list);
        output::print(&format!("{} accepts {}.\n", list.display(), count(length, "finding")))?;
    }
    Ok(if reports.iter().all(|report| report.errors.is_empty()) {
        Status::Clean
    } else {
        Status::CouldNotRun
    })
}
