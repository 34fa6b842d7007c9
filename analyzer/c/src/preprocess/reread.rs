//! Reads a file's next version, where that differs only between outermost braces.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use pathlens_ir::{FileId, SourceFile, Span};

use super::braces::{Braces, Pair};
use super::headers::Search;
use super::lexer::Lexer;
use super::notes::holds_code;
use super::run::{Frame, Run, State};
use super::{Options, Preprocessor};
use crate::files::Files;
use crate::shift::Shift;
use crate::token::{Preprocessed, Token};

/// The end of a run over the whole file.
pub(crate) struct Reading {
    state: State,
    pairs: Vec<Pair>,
    line_uses: Vec<u32>,
}

/// What has become of a pair of braces.
pub(crate) struct Reread {
    /// Where it started in the version before.
    pub old_start: u32,
    pub tokens: Vec<Token>,
}

impl Reading {
    pub(super) fn after(Run { state, braces, is_halted, .. }: Run) -> Option<Self> {
        let Braces { pairs, mut line_uses, is_tangled, .. } = braces;
        line_uses.sort_unstable();
        (!is_tangled && !is_halted).then_some(Self { state, pairs, line_uses })
    }

    fn uses_a_line(&self, bytes: Range<u32>) -> bool {
        let first = self.line_uses.partition_point(|at| *at < bytes.start);
        self.line_uses.get(first).is_some_and(|at| *at < bytes.end)
    }
}

impl Preprocessor {
    /// The options and the headers must be as they were. What it gives has no tokens but those of the pairs that were edited,
    /// or whose line numbers have changed. `None` if the file has to be read whole.
    pub(crate) fn reread(
        &self,
        reading: &mut Reading,
        (path, text): (&Path, Arc<str>),
        options: &Options,
        files: &dyn Files,
    ) -> Option<(Preprocessed, Vec<Reread>, Shift)> {
        let search = Search::new(&self.toolchain, options, files, path);
        let (text, spelling) = search.converted(path, text, false);
        (reading.state.headers.entry(FileId(0)).spelling == spelling).then_some(())?;
        let old = reading.state.headers.source(FileId(0)).clone();
        let new = Arc::new(SourceFile::new(path.into(), text, false));
        reading.state.headers.set_main(new.clone(), spelling);

        let (mut old_groups, mut line_uses) = (std::mem::take(&mut reading.state.groups), vec![]);
        let (mut shift, mut rereads, mut done) = (Shift::default(), vec![], 0);
        let is_kept = |bytes: Range<u32>, shift: &Shift, reading: &Reading| {
            let (start, text) = (shift.of(bytes.start), &old.text[bytes.start as usize..bytes.end as usize]);
            new.text.as_bytes().get(start as usize..).is_some_and(|it| it.starts_with(text.as_bytes()))
                && (!reading.uses_a_line(bytes.clone()) || old.line(bytes.start) == new.line(start))
        };
        for Pair { bytes, changes } in reading.pairs.clone() {
            is_kept(std::mem::replace(&mut done, bytes.end)..bytes.start + 1, &shift, reading)
                .then_some(())?;
            if is_kept(bytes.clone(), &shift, reading) {
                continue;
            }
            let (start, macros) = (shift.of(bytes.start), reading.state.macros.as_of(changes.start));
            let latest = std::mem::replace(&mut reading.state.macros, macros);
            let mut lexer =
                Lexer::new(new.text.clone(), FileId(0), options.has_trigraphs()).spelled(spelling);
            lexer.position.offset = start as usize;
            let mut run =
                Run::new(&search, options, std::mem::take(&mut reading.state), Frame::new(lexer, None, 0));
            while run.step() && run.braces.is_inside() && run.braces.effects == 0 {}

            let end = run.braces.pairs.pop()?.bytes.end;
            let texts = [
                &old.text[bytes.start as usize..bytes.end as usize],
                &new.text[start as usize..end as usize],
            ];
            (latest.has_in_history(changes, &run.state.macros) && !texts.into_iter().any(holds_code))
                .then_some(())?;
            reading.state = State { macros: latest, ..run.state };
            line_uses.append(&mut run.braces.line_uses);
            rereads.push(Reread { old_start: bytes.start, tokens: run.output });
            shift.push(bytes, start..end);
        }
        let end = old.text.len() as u32;
        (is_kept(done..end, &shift, reading) && shift.of(end) as usize == new.text.len()).then_some(())?;

        let Reading { state, pairs, line_uses: old_uses } = reading;
        let is_replaced = |span: Span| span.file == FileId(0) && shift.replaces(span.start);
        old_groups.retain(|group| !is_replaced(group.span));
        let problems = state.problems.iter_mut().map(|it| &mut it.span);
        problems.chain(old_groups.iter_mut().map(|it| &mut it.span)).for_each(|span| shift.apply(span));
        state.groups.append(&mut old_groups);
        pairs.iter_mut().for_each(|it| it.bytes = shift.of(it.bytes.start)..shift.of(it.bytes.end));
        line_uses.extend(old_uses.iter().filter(|at| !shift.replaces(**at)).map(|at| shift.of(*at)));
        line_uses.sort_unstable();
        *old_uses = line_uses;
        Some((state.preprocessed(), rereads, shift))
    }
}
