//! The workspace edit that adds a test to its file. It only ever inserts.

use std::io::ErrorKind;
use std::path::PathBuf;

use pathlens_workspace::{ChosenTest, test_file};
use tower_lsp::lsp_types::{
    CreateFile, CreateFileOptions, DocumentChangeOperation, DocumentChanges, OneOf,
    OptionalVersionedTextDocumentIdentifier, ResourceOp, TextDocumentEdit, TextEdit, Url, WorkspaceEdit,
};

use super::file_path;
use super::initialize::Abilities;
use crate::state::Server;
use crate::text::Text;

pub(super) struct TestFile {
    pub(super) uri: Url,
    path: PathBuf,
    /// That of the editor's buffer, or else the disk's. `None` if there is neither.
    text: Option<String>,
    /// That of the editor's buffer.
    version: Option<i32>,
}

impl TestFile {
    /// The file for the tests of a source document, as it is now.
    pub(super) fn of(server: &Server, source: &Url) -> Result<Self, String> {
        let source = file_path(source).ok_or("the document is not a file on disk")?;
        let state = server.state();
        let path = test_file(&source, &state.folders);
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
            _ => Some(pathlens_workspace::read(&path).map_err(|error| error.to_string())?.to_string()),
        };
        let uri = Url::from_file_path(&path).map_err(|()| format!("{} has no URI", path.display()))?;
        Ok(Self { uri, path, text, version: None })
    }

    pub(super) fn edit(&self, test: &ChosenTest, abilities: &Abilities) -> Result<WorkspaceEdit, String> {
        let existing = self.text.as_deref().unwrap_or_default();
        let text = Text::new(existing);
        let insertions = test.insertions(&self.path, existing).map_err(|reason| reason.to_string())?;
        let edits =
            insertions.into_iter().map(|(at, new_text)| TextEdit { range: text.range(at..at), new_text });
        if self.text.is_some() && !abilities.versioned_edits {
            return Ok(WorkspaceEdit::new([(self.uri.clone(), edits.collect())].into()));
        }
        if self.text.is_none() && !abilities.creates_files {
            return Err(format!(
                "this editor cannot create files; create an empty {} first",
                self.path.display()
            ));
        }
        let insert = DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier {
                uri: self.uri.clone(),
                version: self.version,
            },
            edits: edits.map(OneOf::Left).collect(),
        });
        let operations = self.text.is_none().then(|| self.create()).into_iter().chain([insert]).collect();
        Ok(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(operations)),
            ..Default::default()
        })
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
