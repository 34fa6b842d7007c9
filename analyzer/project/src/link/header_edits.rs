//! Which of a header's includers an edit to it can reach, told from the names that it changes, with nothing compiled.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use pathlens_c::Files;
use rustc_hash::FxHashSet;

use super::names::Word;
use super::pieces::{Piece, pieces};
use super::system::SystemHeaders;
use super::tokens::Tokens;
use super::vocabulary::Vocabulary;
use super::{Build, Index};

/// The sources that may use what has changed, and one more, which shows what is wrong with the header itself. `None` if
/// all may.
pub(super) fn users_of_edit<'a>(
    header: &Path,
    builds: &[Build; 2],
    index: &'a Index,
    vocabulary: &Vocabulary,
) -> Option<Vec<&'a Path>> {
    let [old, new] = builds.each_ref().map(|build| build.snapshot.read(header).ok());
    let mut names = edited_names([&old?, &new?], vocabulary, || line_macros(&builds[1], index))?;
    let mut users = FxHashSet::default();
    // A macro or a declaration that uses a changed name has changed too.
    loop {
        let (count, words) = (names.len(), Vec::from_iter(names.iter().map(|name| Word::of(name))));
        let can_be_pasted = names.iter().any(|name| vocabulary.can_paste(name));
        if words.iter().any(|word| vocabulary.is_in_flags(*word)) {
            return None;
        }
        for (file, own, is_listed) in index.all() {
            let may_use = if can_be_pasted && own.pastes_names {
                true
            } else if words.iter().any(|word| own.mentions(*word)) {
                is_listed || builds.iter().any(|build| spread(&mut names, file, build, vocabulary).is_none())
            } else {
                false
            };
            users.extend(may_use.then_some(file));
        }
        if names.len() == count {
            break;
        }
    }
    let (mut includers, users) = (index.holding(header), index.sources_where(|file, _| users.contains(file)));
    if system_mentions(&names, &includers, &builds[1], index) {
        return None;
    }
    let (first, users) = (includers.iter().min().copied(), FxHashSet::from_iter(users));
    includers.retain(|source| users.contains(source));
    includers.extend(first.filter(|_| includers.is_empty()));
    Some(includers)
}

/// Those of the pieces that only one version has, or that tell a line and are now on another. `None` if the order has changed.
fn edited_names(
    texts: [&str; 2],
    vocabulary: &Vocabulary,
    line_macros: impl Fn() -> FxHashSet<Word>,
) -> Option<BTreeSet<String>> {
    let versions = [pieces(texts[0])?, pieces(texts[1])?];
    let [(kept, gone), (same, added)] = [0, 1].map(|side| {
        let others = FxHashSet::from_iter(versions[1 - side].iter().map(|it| it.text));
        versions[side].iter().partition::<Vec<&Piece>, _>(|it| others.contains(it.text))
    });
    if kept.iter().map(|it| it.text).ne(same.iter().map(|it| it.text)) {
        return None;
    }
    let line_macros = LazyCell::new(line_macros);
    let tells_line = |it: &&Piece| {
        !it.tokens.starts_with(&["#", "define"])
            && it.tokens.iter().any(|it| line_macros.contains(&Word::of(it)))
    };
    let shifted = kept.iter().zip(&same).filter(|(old, new)| old.line != new.line).map(|(_, new)| *new);
    let edited = gone.into_iter().chain(added).chain(shifted.filter(tells_line));
    let declared = edited.map(|it| it.declared(vocabulary)).collect::<Option<Vec<_>>>()?;
    // With the same pieces, only comments or the charset have changed, and a comment may be a note.
    if texts.iter().any(|text| text.contains("pathlens:") || (declared.is_empty() && !text.is_ascii())) {
        return None;
    }
    Some(declared.into_iter().flatten().map(str::to_owned).collect())
}

/// `__LINE__`, and the headers' macros that expand to it.
fn line_macros(build: &Build, index: &Index) -> FxHashSet<Word> {
    let mut fresh = vec![Word::of("__LINE__")];
    let mut all = FxHashSet::from_iter(fresh.clone());
    while !fresh.is_empty() {
        let words = std::mem::take(&mut fresh);
        let headers = index.all().filter(|(_, own, is_listed)| !is_listed && own.uses_any(&words));
        for text in headers.filter_map(|(file, ..)| build.snapshot.read(file).ok()) {
            let mut tokens = Tokens::of(&text);
            while tokens.any(|token| token == "#") {
                if let ["define", name, body @ ..] = &tokens.rest_of_line()[..]
                    && body.iter().any(|token| words.contains(&Word::of(token)))
                    && all.insert(Word::of(name))
                {
                    fresh.push(Word::of(name));
                }
            }
        }
    }
    all
}

/// Adds what a header declares with these names. `None` if it may do more with them.
fn spread(names: &mut BTreeSet<String>, header: &Path, build: &Build, vocabulary: &Vocabulary) -> Option<()> {
    let text = build.snapshot.read(header).ok()?;
    for piece in pieces(&text)? {
        if piece.tokens.iter().any(|token| names.contains(*token)) {
            names.extend(piece.declared(vocabulary)?.into_iter().map(str::to_owned));
        }
    }
    Some(())
}

/// Whether a system header that these sources may read has one of the names, as `assert.h` has `NDEBUG`.
fn system_mentions(names: &BTreeSet<String>, sources: &[&Path], build: &Build, index: &Index) -> bool {
    let words = Vec::from_iter(names.iter().map(|name| Word::of(name)));
    SystemHeaders::of(sources, build, index)
        .is_none_or(|system| system.all.iter().any(|(_, own)| words.iter().any(|word| own.mentions(*word))))
}
