//! Which of a header's includers an edit to it can reach, told from the names that it changes, with nothing compiled.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pathlens_c::Files;
use rustc_hash::FxHashSet;

use super::names::{Names, Word};
use super::pieces::{Piece, pieces};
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
    let mut names = edited_names([&old?, &new?], vocabulary)?;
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

/// Those of the pieces that only one version has. `None` if the others have moved.
fn edited_names(texts: [&str; 2], vocabulary: &Vocabulary) -> Option<BTreeSet<String>> {
    let versions = [pieces(texts[0])?, pieces(texts[1])?];
    let [(kept, gone), (same, added)] = [0, 1].map(|side| {
        let others = FxHashSet::from_iter(versions[1 - side].iter().map(|it| it.text));
        versions[side].iter().partition::<Vec<&Piece>, _>(|it| others.contains(it.text))
    });
    if kept.iter().map(|it| it.text).ne(same.iter().map(|it| it.text)) {
        return None;
    }
    let declared = gone.iter().chain(&added).map(|it| it.declared(vocabulary)).collect::<Option<Vec<_>>>()?;
    // With the same pieces, only comments or the charset have changed, and a comment may be a note.
    if texts.iter().any(|text| text.contains("pathlens:") || (declared.is_empty() && !text.is_ascii())) {
        return None;
    }
    Some(declared.into_iter().flatten().map(str::to_owned).collect())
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
    let (mut folders, mut platforms) = (BTreeSet::<PathBuf>::new(), vec![]);
    for flags in sources.iter().map(|source| build.project.flags(source)) {
        folders.extend(flags.options.system_dirs.into_iter().chain(flags.options.after_dirs));
        platforms.extend((!platforms.contains(&flags.platform)).then_some(flags.platform));
    }
    let words = Vec::from_iter(names.iter().map(|name| Word::of(name)));
    let included = BTreeSet::from_iter(index.all().flat_map(|(_, own, _)| &own.includes).map(|it| &it.name));
    platforms.iter().any(|platform| {
        let Some(frontend) = build.caches.units.frontend(platform) else { return true };
        let toolchain = frontend.toolchain();
        let places = |name: &String| {
            Vec::from_iter(folders.iter().chain(&toolchain.include_dirs).map(|it| it.join(name)))
        };
        let (mut pending, mut seen) =
            (Vec::from_iter(included.iter().copied().flat_map(places)), FxHashSet::default());
        while let Some(path) = pending.pop() {
            let text =
                seen.insert(crate::files::normalized(&path)).then(|| toolchain.read_header(&path).ok());
            let Some(own) = text.flatten().map(|text| Names::scan(&text, true)) else { continue };
            if words.iter().any(|word| own.mentions(*word)) {
                return true;
            }
            pending.extend(
                own.includes
                    .iter()
                    .flat_map(|it| places(&it.name).into_iter().chain([path.with_file_name(&it.name)])),
            );
        }
        false
    })
}
