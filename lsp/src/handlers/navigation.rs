//! The outline of a document, and the way from a name to its declaration.

use pathlens_project::{Declaration, DeclarationKind};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    DocumentSymbol, DocumentSymbolResponse, GotoDefinitionResponse, Location, SymbolInformation, SymbolKind,
    TextDocumentPositionParams, Url,
};

use crate::abilities::Abilities;
use crate::document::Document;
use crate::state::Server;

pub(crate) fn outline(server: &Server, uri: &Url) -> Result<Option<DocumentSymbolResponse>> {
    let mut state = server.state();
    let document = &*state.document(uri)?;
    let Some(survey) = &document.survey else { return Ok(None) };
    let abilities = server.setup().abilities;
    let symbols = survey.declarations.iter().map(|declaration| symbol(document, declaration, &abilities));
    Ok(Some(if abilities.nests_symbols {
        DocumentSymbolResponse::Nested(symbols.collect())
    } else {
        DocumentSymbolResponse::Flat(symbols.map(|symbol| flattened(uri, symbol)).collect())
    }))
}

pub(crate) fn definition(
    server: &Server,
    place: &TextDocumentPositionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let mut state = server.state();
    let document = &*state.document(&place.text_document.uri)?;
    let offset = document.text.trace(document.text.stamp(), document.text.offset(place.position));
    let found =
        document.survey.as_ref().zip(offset).and_then(|(survey, offset)| survey.reference_at(offset as u32));
    Ok(found
        .map(|(_, declared)| Location::new(document.uri.clone(), document.surveyed_range(declared)).into()))
}

#[allow(deprecated, reason = "the struct has no default for its deprecated field")]
fn symbol(document: &Document, declaration: &Declaration, abilities: &Abilities) -> DocumentSymbol {
    DocumentSymbol {
        name: declaration.name.clone(),
        detail: Some(declaration.detail.clone()).filter(|detail| !detail.is_empty()),
        kind: match declaration.kind {
            DeclarationKind::Function => SymbolKind::FUNCTION,
            DeclarationKind::Record if abilities.knows_structs => SymbolKind::STRUCT,
            DeclarationKind::Record => SymbolKind::CLASS,
            DeclarationKind::Field => SymbolKind::FIELD,
            DeclarationKind::Constant => SymbolKind::CONSTANT,
            DeclarationKind::Variable => SymbolKind::VARIABLE,
            DeclarationKind::Test => SymbolKind::METHOD,
        },
        tags: None,
        deprecated: None,
        range: document.surveyed_range(declaration.span),
        selection_range: document.surveyed_range(declaration.name_span),
        children: Some(declaration.parts.iter().map(|part| symbol(document, part, abilities)).collect()),
    }
}

#[allow(deprecated, reason = "the struct has no default for its deprecated field")]
fn flattened(uri: &Url, DocumentSymbol { name, kind, range, .. }: DocumentSymbol) -> SymbolInformation {
    let location = Location::new(uri.clone(), range);
    SymbolInformation { name, kind, tags: None, deprecated: None, location, container_name: None }
}
