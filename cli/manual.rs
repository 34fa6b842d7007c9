//! Shell completions and man pages, made from the arguments' own help.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use pathlens_project::Error;

use crate::arguments::Arguments;
use crate::output;
use crate::status::{Failure, Status};

pub(crate) fn completions(shell: Shell) -> Result<Status, Failure> {
    let mut script = vec![];
    clap_complete::generate(shell, &mut Arguments::command(), "pathlens", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Clean)
}

pub(crate) fn man_pages(folder: &Path) -> Result<Status, Failure> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
        .map_err(|cause| Error::unwritable(folder, &cause))?;
    Ok(Status::Clean)
}
