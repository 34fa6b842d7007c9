//! Remembers the state after a file's leading includes, so that a save does not read them again.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use pathlens_ir::{FileId, Span};

use super::headers::Search;
use super::lexeme::{Kind, Lexeme, spell};
use super::lexer::{Lexer, Position};
use super::options::Options;
use super::run::State;
use super::symbol::Symbols;
use crate::limits;
use crate::literal::Spelling;
use crate::problem::START;
use crate::token::Token;

/// In tokens. Later includes are read on each run.
const LONGEST_LEAD: usize = 1 << 18;

/// The directives that start a file, through the last include among them.
pub(super) struct Leading {
    /// Without comments or blank lines.
    text: String,
    /// Of each token, and of each line's end.
    spans: Vec<Span>,
    /// The offset of the last directive's `#`.
    pub last_start: Option<usize>,
    pub end: Position,
}

/// What a prelude is made from, apart from its headers. Files in one folder can share one.
#[derive(PartialEq, Eq)]
pub(super) struct Key {
    folder: Option<PathBuf>,
    options: Options,
    directives: String,
    spelling: Spelling,
}

pub(super) struct Prelude {
    key: Key,
    /// The [`Leading::spans`] of the text that it was made from.
    spans: Vec<Span>,
    state: State,
    pub tokens: Arc<Vec<Token>>,
}

/// The preludes that were used last, the latest first.
#[derive(Default)]
pub(super) struct Cache(Mutex<VecDeque<Arc<Prelude>>>);

impl Leading {
    pub(super) fn scan(mut lexer: Lexer) -> Self {
        let symbols = &mut Symbols::default();
        let mut leading =
            Self { text: String::new(), spans: Vec::new(), last_start: None, end: lexer.position };
        let (mut text_length, mut span_count) = (0, 0);
        loop {
            let hash = lexer.next(symbols);
            if hash.kind != Kind::Directive {
                break;
            }
            let name = lexer.next_in_line(symbols);
            let mut operands = Vec::new();
            let end = lexer.read_line(name.symbol, &mut operands, symbols);
            let is_long = leading.spans.len() + operands.len() > LONGEST_LEAD;
            if is_long || lexer.open_comment.is_some() || !can_lead(name, &operands, symbols) {
                break;
            }
            leading.text.extend([symbols.text(name.symbol), " ", &spell(&operands, symbols), "\n"]);
            leading
                .spans
                .extend([hash, name].iter().chain(&operands).chain([&end]).map(|lexeme| lexeme.span));
            if name.symbol.is_include() {
                (text_length, span_count) = (leading.text.len(), leading.spans.len());
                (leading.last_start, leading.end) = (Some(hash.span.start as usize), lexer.position);
            }
        }
        leading.text.truncate(text_length);
        leading.spans.truncate(span_count);
        leading
    }

    pub(super) fn key(&self, search: &Search, options: &Options, spelling: Spelling) -> Key {
        let folder = search.main.parent().map(PathBuf::from);
        Key { folder, options: options.clone(), directives: self.text.clone(), spelling }
    }
}

/// Whether a directive gives no token of the main file and leaves its line numbers alone.
fn can_lead(name: Lexeme, operands: &[Lexeme], symbols: &Symbols) -> bool {
    let text = |lexeme: &Lexeme| &**symbols.text(lexeme.symbol);
    match text(&name) {
        "line" => false,
        "pragma" => operands.first().map(text) != Some("pack"),
        _ => name.kind != Kind::Number,
    }
}

impl Prelude {
    pub(super) fn new(key: Key, leading: &Leading, state: &mut State, tokens: Arc<Vec<Token>>) -> Self {
        state.symbols.share();
        state.macros.forget_history();
        Self { key, spans: leading.spans.clone(), state: state.clone(), tokens }
    }

    /// A copy of the state, with its spans moved to where the same directives now stand.
    pub(super) fn state_for(&self, leading: &Leading) -> State {
        let mut state = self.state.clone();
        let problems = state.problems.iter_mut().map(|problem| &mut problem.span);
        let groups = state.groups.iter_mut().map(|group| &mut group.span);
        let open = state.conditionals.iter_mut().flat_map(|open| [&mut open.span, &mut open.group_start]);
        for span in
            problems.chain(groups).chain(open).filter(|span| span.file == FileId(0) && **span != START)
        {
            // An empty span is a line's end, which may touch the token before it.
            let first = self.spans.partition_point(|old| old.start < span.start);
            let last = first.max(self.spans.partition_point(|old| old.end < span.end));
            if let (Some(first), Some(last)) = (leading.spans.get(first), leading.spans.get(last)) {
                (span.start, span.end) = (first.start, last.end);
            }
        }
        state
    }
}

impl Cache {
    pub(super) fn find(&self, key: &Key, search: &Search) -> Option<Arc<Prelude>> {
        // One key may have several, as when a header differs between a revision and the working tree.
        let candidates: Vec<_> = self.lock().iter().filter(|prelude| prelude.key == *key).cloned().collect();
        let found = candidates.into_iter().find(|prelude| prelude.state.headers.are_current(search))?;
        self.insert(found.clone());
        Some(found)
    }

    pub(super) fn insert(&self, prelude: Arc<Prelude>) {
        let mut preludes = self.lock();
        preludes.retain(|other| !Arc::ptr_eq(other, &prelude));
        preludes.push_front(prelude);
        preludes.truncate(limits::PRELUDES);
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Arc<Prelude>>> {
        self.0.lock()
    }
}
