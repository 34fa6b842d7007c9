//! The workspace edits that add a test to its file, or bring the file up to date.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pathlens_project::test_files;
use pathlens_session::{ChosenTest, NoTest};
use pathlens_testgen::{SUPPORT_FILE, SuiteUpdate, support_update};
use tower_lsp::lsp_types::{
    CreateFile, CreateFileOptions, DocumentChangeOperation, DocumentChanges, OneOf,
    OptionalVersionedTextDocumentIdentifier, ResourceOp, TextDocumentEdit, TextEdit, Url, WorkspaceEdit,
};

use super::file_path;
use crate::abilities::Abilities;
use crate::state::Server;
use crate::text::Text;

/// What to replace in a text, in order.
type Replacements = Vec<(Range<usize>, String)>;

/// The test's file, and the edit to it.
pub(super) fn add(server: &Server, source: &Url, test: &ChosenTest) -> Result<(Url, WorkspaceEdit), String> {
    change(server, source, |path, text| test.addition(path, text)).map(|(file, edit, _)| (file, edit))
}

/// The first test file that `replace` does not refuse, and the edit to it. Files are read only now, so that the
/// edit fits their latest text.
pub(super) fn change(
    server: &Server,
    source: &Url,
    mut replace: impl FnMut(&Path, &str) -> Result<SuiteUpdate, NoTest>,
) -> Result<(Url, WorkspaceEdit, SuiteUpdate), String> {
    let source = file_path(source).ok_or("the document is not a file on disk")?;
    let paths = test_files(&source, &server.state().folders);
    let mut refusal = None;
    for path in paths {
        let file = TestFile::at(server, path.clone())?;
        match replace(&file.path, file.text.as_deref().unwrap_or_default()) {
            Ok(_) if TestFile::at(server, path)?.text != file.text => {
                return Err("the test file was changed in the meantime".into());
            }
            Ok(update) => {
                let header = TestFile::at(server, file.path.with_file_name(SUPPORT_FILE))?;
                let old = header.text.as_deref().unwrap_or_default();
                let support = update
                    .support
                    .and_then(|_| support_update(old))
                    .map(|text| vec![(0..old.len(), text.to_owned())]);
                let files = [Some((&file, update.edits.clone())), support.map(|edits| (&header, edits))];
                let edit = workspace_edit(files.into_iter().flatten().collect(), &server.setup().abilities)?;
                return Ok((file.uri, edit, update));
            }
            Err(reason) if reason.is_about_the_file() => refusal = refusal.or(Some(reason.to_string())),
            Err(reason) => return Err(reason.to_string()),
        }
    }
    Err(refusal.unwrap_or_default())
}

fn workspace_edit(
    files: Vec<(&TestFile, Replacements)>,
    abilities: &Abilities,
) -> Result<WorkspaceEdit, String> {
    let missing = files.iter().find(|(file, _)| file.text.is_none());
    // A client that knows no file operations may still open a new buffer for an edit.
    if missing.map_or(!abilities.versioned_edits, |_| abilities.creates_files.is_none()) {
        return Ok(WorkspaceEdit::new(
            files.into_iter().map(|(file, edits)| (file.uri.clone(), file.text_edits(edits))).collect(),
        ));
    }
    if let Some((file, _)) = missing.filter(|_| abilities.creates_files == Some(false)) {
        return Err(format!(
            "this editor cannot create files; create an empty {} first",
            file.path.display()
        ));
    }
    let operations = |(file, edits): (&TestFile, Replacements)| {
        let text_document =
            OptionalVersionedTextDocumentIdentifier { uri: file.uri.clone(), version: file.version };
        let edits = file.text_edits(edits).into_iter().map(OneOf::Left).collect();
        let edit = DocumentChangeOperation::Edit(TextDocumentEdit { text_document, edits });
        file.text.is_none().then(|| file.create()).into_iter().chain([edit])
    };
    let operations = DocumentChanges::Operations(files.into_iter().flat_map(operations).collect());
    Ok(WorkspaceEdit { document_changes: Some(operations), ..Default::default() })
}

struct TestFile {
    uri: Url,
    path: PathBuf,
    /// That of the editor's buffer, or else the disk's. `None` if there is neither.
    text: Option<String>,
    /// That of the editor's buffer.
    version: Option<i32>,
}

impl TestFile {
    fn at(server: &Server, path: PathBuf) -> Result<Self, String> {
        let state = server.state();
        // Clients spell one path in several ways, so paths are compared, and an open document keeps its spelling.
        if let Some(open) = state.documents.values().find(|open| file_path(&open.uri).as_ref() == Some(&path))
        {
            return Ok(Self {
                uri: open.uri.clone(),
                path,
                text: Some(open.text.contents()),
                version: Some(open.version),
            });
        }
        let text = match path.symlink_metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            _ => Some(pathlens_project::read(&path).map_err(|error| error.to_string())?.to_string()),
        };
        let uri = Url::from_file_path(&path).map_err(|()| format!("{} has no URI", path.display()))?;
        Ok(Self { uri, path, text, version: None })
    }

    fn text_edits(&self, replacements: Replacements) -> Vec<TextEdit> {
        let text = Text::new(self.text.as_deref().unwrap_or_default());
        replacements
            .into_iter()
            .map(|(bytes, new_text)| TextEdit { range: text.range(bytes), new_text })
            .collect()
    }

    /// Without `ignoreIfExists`, Neovim truncates a file that has appeared in the meantime. With it, Neovim
    /// makes no folder. So it is left out only when the folder itself is missing.
    fn create(&self) -> DocumentChangeOperation {
        let has_folder = self.path.parent().is_some_and(|folder| folder.is_dir());
        let options =
            has_folder.then_some(CreateFileOptions { overwrite: None, ignore_if_exists: Some(true) });
        DocumentChangeOperation::Op(ResourceOp::Create(CreateFile {
            uri: self.uri.clone(),
            options,
            annotation_id: None,
        }))
    }
}
