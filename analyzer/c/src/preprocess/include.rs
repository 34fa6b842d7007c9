//! `#include` and its kin.

use std::path::Path;

use pathlens_ir::{FileId, Problem, Span};

use super::directive::Directive;
use super::headers::Place;
use super::lexeme::{Kind, Lexeme, join, spell};
use super::lexer::Lexer;
use super::run::{Frame, Run};
use super::symbol::Symbol;
use crate::files::normalized;
use crate::limits;
use crate::problem::{START, error, warning};
use crate::toolchain::leaves_built_in;

/// A header to look for.
struct Request {
    name: String,
    /// A folder to try before those of the search.
    nearby: Option<Place>,
    /// The first folder of the search to try.
    first_folder: usize,
    span: Span,
}

struct Found {
    file: FileId,
    folder: Option<usize>,
}

impl Run<'_> {
    pub(super) fn include(&mut self, directive: &Directive) -> Result<(), Problem> {
        let operands = &directive.operands;
        let span = operands
            .first()
            .map_or(directive.span(), |first| join(first.span, operands[operands.len() - 1].span));
        let operands = self.expand_all(operands, span);
        let request = self.request(&operands, directive.name.is(Symbol::INCLUDE_NEXT), span)?;
        self.enter(&request, directive.name.is(Symbol::IMPORT))
    }

    /// Reads a header that `-include` names.
    pub(super) fn force_include(&mut self, path: &Path) {
        let nearby = Some(Place { path: "".into(), is_system: false });
        let request = Request { name: path.to_string_lossy().into(), nearby, first_folder: 0, span: START };
        let result = self.enter(&request, false);
        self.report_any(result);
        self.finish_includes();
    }

    pub(super) fn has_include(&mut self, operand: &[Lexeme], is_next: bool, span: Span) -> bool {
        let known = self.state.headers.count();
        let found = self.request(operand, is_next, span).and_then(|request| self.find(&request));
        let found = found.map_err(|problem| self.report(problem)).ok().flatten();
        if let Some(found) = found.as_ref().filter(|found| found.file.index() >= known) {
            self.count_read(found.file, span);
        }
        found.is_some()
    }

    fn request(&self, operands: &[Lexeme], is_next: bool, span: Span) -> Result<Request, Problem> {
        let text = match operands.first() {
            Some(first) if matches!(first.kind, Kind::HeaderName | Kind::String) => self.text(*first).into(),
            _ => spell(operands, &self.state.symbols),
        };
        let between = |open, close| Some(text.strip_prefix(open)?.split_once(close)?.0);
        let name = between('"', '"').or_else(|| between('<', '>')).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| error(span, "expected a header's name, as \"NAME\" or <NAME>"))?.into();
        let (nearby, first_folder) = match self.frame.found_in {
            Some(folder) if is_next => (None, folder + 1),
            None if is_next && !self.includers.is_empty() => (None, 0),
            _ if text.starts_with('<') => (None, self.search.quote_folders),
            _ => {
                let includer = self.state.headers.source(self.frame.lexer.file);
                let is_system = includer.is_system;
                (includer.path.parent().map(|folder| Place { path: folder.into(), is_system }), 0)
            }
        };
        Ok(Request { name, nearby, first_folder, span })
    }

    fn find(&mut self, request: &Request) -> Result<Option<Found>, Problem> {
        let search = self.search;
        let folders = search.folders.iter().enumerate().skip(request.first_folder);
        let folders = request
            .nearby
            .iter()
            .map(|place| (None, place))
            .chain(folders.map(|(i, place)| (Some(i), place)));
        let mut tried = Vec::new();
        for (index, folder) in folders {
            let is_system = folder.is_system && !Path::new(&request.name).is_absolute();
            let place = Place { path: normalized(&folder.path.join(&request.name)), is_system };
            if is_system && leaves_built_in(&folder.path, &place.path) {
                continue;
            }
            match self.state.headers.load(&place, search) {
                Ok(Some(file)) => {
                    self.depends_on_main |= file == FileId(0);
                    return Ok(Some(Found { file, folder: index }));
                }
                Ok(None) => tried.push(place),
                Err(cause) => {
                    return Err(error(
                        request.span,
                        format!("cannot read `{}`: {cause}", place.path.display()),
                    ));
                }
            }
        }
        // The library that it belongs to may be installed later.
        tried.iter().for_each(|place| self.state.headers.watch(place));
        Ok(None)
    }

    fn enter(&mut self, request: &Request, is_once: bool) -> Result<(), Problem> {
        let found = self.find(request)?;
        // Its functions have models, so a harness runs without KLEE installed.
        if found.is_none() && request.name == "klee/klee.h" {
            return Ok(());
        }
        let Found { file, folder } = found.ok_or_else(|| {
            self.state.missing_headers.push(request.name.as_str().into());
            let advice = "pass its folder with -I, or list that in compile_flags.txt";
            warning(request.span, format!("cannot find header `{}`: {advice}", request.name))
        })?;
        let guard = self.state.headers.entry(file).guard;
        if guard.is_some_and(|name| self.state.macros.get(name).is_some())
            || self.state.headers.is_spent(file)
        {
            return Ok(());
        }
        self.count_read(file, request.span);
        self.check_depth(request.span)?;
        self.state.headers.entry(file).is_once |= is_once;
        let lexer = Lexer::new(self.state.headers.source(file).text.clone(), file, self.has_trigraphs)
            .spelled(self.state.headers.entry(file).spelling);
        let frame = Frame::new(lexer, folder, self.state.conditionals.len());
        self.includers.push(std::mem::replace(&mut self.frame, frame));
        self.find_requirements();
        Ok(())
    }

    fn count_read(&mut self, file: FileId, span: Span) {
        self.state.spent.includes += 1;
        self.state.spent.header_bytes += self.state.headers.source(file).text.len();
        if self.state.spent.header_bytes > limits::HEADER_BYTES {
            let limit = limits::HEADER_BYTES >> 20;
            self.halt(span, format!("the headers add up to more than the limit of {limit} MiB"));
        } else if self.state.spent.includes > limits::INCLUDES {
            self.halt(
                span,
                format!("headers are included more than the limit of {} times", limits::INCLUDES),
            );
        }
    }

    fn check_depth(&mut self, span: Span) -> Result<(), Problem> {
        if self.includers.len() < limits::INCLUDE_DEPTH {
            return Ok(());
        }
        // Go back to the main file: a header that includes itself twice would otherwise never end.
        self.state.conditionals.truncate(self.includers[1].outer_conditionals);
        self.frame = self.includers.swap_remove(0);
        self.includers.clear();
        let limit = limits::INCLUDE_DEPTH;
        Err(error(
            span,
            format!("includes nest deeper than the limit of {limit}; is an include guard missing?"),
        ))
    }
}
