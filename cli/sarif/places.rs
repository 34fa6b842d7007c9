//! Files and regions, as SARIF names them.

use std::path::{Path, PathBuf};

use pathlens_project::identity;
use pathlens_report::Location;
use serde_json::{Value, json};
use url::Url;

pub(super) const ROOT_ID: &str = "%SRCROOT%";

/// Where relative URIs start: the top of the repository, as code scanning expects, or else the working folder.
pub(super) struct Root(PathBuf);

impl Root {
    pub(super) fn find() -> Self {
        let here = identity(Path::new("."));
        Self(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
    }

    pub(super) fn uri(&self) -> String {
        Url::from_directory_path(&self.0).map(String::from).unwrap_or_default()
    }

    pub(super) fn artifact(&self, file: &Path) -> Value {
        let uri = Url::from_file_path(identity(file)).map(String::from).unwrap_or_default();
        // A relative URI must not seem to have a scheme, and brackets are for hosts.
        let escaped = |path: &str| {
            [":", "[", "]", "|", "^"]
                .iter()
                .fold(path.to_owned(), |path, it| path.replace(it, &format!("%{:X}", it.as_bytes()[0])))
        };
        match uri.strip_prefix(&self.uri()) {
            Some(relative) => json!({"uri": escaped(relative), "uriBaseId": ROOT_ID}),
            None => json!({"uri": format!("file:{}", escaped(uri.trim_start_matches("file:")))}),
        }
    }

    pub(super) fn location(&self, location: &Location) -> Value {
        let (column, length) = (location.column(), location.first_line().chars().count());
        let region =
            json!({"startLine": location.line(), "startColumn": column, "endColumn": column + length});
        json!({"physicalLocation": {"artifactLocation": self.artifact(&location.file.path), "region": region}})
    }
}
