//! Edits that a comparison cannot see. Each makes a verdict `unknown`, so that none passes in silence.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_ir::{Definition, Name, Program, SymbolRef, Terminator};
use pathlens_project::{Unseen, extent, identity, is_same_text, spelled_from};
use pathlens_report::{Location, NOT_COMPILED, describe};
use rustc_hash::FxHashMap;

use super::inactive::uncompiled_edits;
use super::outline::words_in;
use super::version::{Baseline, Doubt, is_missing};

/// For each old version, the new one's functions that name an edit in code that cannot be run.
#[derive(Default)]
pub(super) struct Named(FxHashMap<*const Program, Vec<SymbolRef>>);

impl Doubt {
    /// On two versions of one function.
    pub(super) fn between(old: &Baseline, new: &Baseline, named: &mut Named) -> Option<Self> {
        let is_edited = |name: &&Name| !has_same_text(&old.program, &new.program, name);
        let broken = new.broken.intersection(&old.broken).find(is_edited);
        let broken =
            broken.map(|name| Self::new(&format!("`{}` was edited, and does not compile", written(name))));
        let doubt = unseen_edit(old, new).or(broken);
        doubt.or_else(|| uncompiled_edit(old, new)).or_else(|| hidden_use(old, new, named))
    }
}

/// Whether a definition reads the same in both.
pub(super) fn has_same_text(old: &Program, new: &Program, key: &str) -> bool {
    text_of(old, key).zip(text_of(new, key)).is_some_and(|(old, new)| is_same_text(old, new))
}

/// A key, less the file that it may name.
pub(super) fn written(key: &str) -> &str {
    key.split('@').next().unwrap_or(key)
}

fn text_of<'a>(program: &'a Program, key: &str) -> Option<&'a str> {
    let at = program.find(key)?;
    let span = extent(program, at)?;
    program.unit(at).file(span.file).text.get(span.start as usize..span.end as usize)
}

fn unseen_edit(old: &Baseline, new: &Baseline) -> Option<Doubt> {
    let has_nothing_old = old.unseen.doubts.is_empty() && old.unseen.edited.is_empty();
    let is_alike = old.fingerprint == new.fingerprint && old.unseen == new.unseen;
    if (has_nothing_old && is_alike) || [old, new].iter().all(|version| *version.unseen == Unseen::default())
    {
        return None;
    }
    let reach = [old, new].map(|version| version.program.closure(version.function));
    let [before, after] = [(old, &reach[0]), (new, &reach[1])].map(|(version, reach)| {
        let flags = version.unseen.flags.iter().filter(|(unit, _)| reach.iter().any(|at| at.unit == *unit));
        BTreeSet::from_iter(flags.map(|(_, flag)| flag))
    });
    if let Some(flag) = before.symmetric_difference(&after).next() {
        return Some(Doubt::new(&format!("only one version is built with `{flag}`, which is not followed")));
    }
    let cause = |at: &SymbolRef| {
        let undefined = || {
            is_missing(&old.program, *at).then(|| unlinked_edit(&old.program.symbol(*at).name, old, new))?
        };
        old.unseen.doubts.get(&at.unit).cloned().or_else(undefined)
    };
    reach[0].iter().find_map(cause).map(|cause| Doubt::new(&cause))
}

fn unlinked_edit(name: &Name, old: &Baseline, new: &Baseline) -> Option<String> {
    let [before, after] = [old, new].map(|version| version.unseen.rivals.get(name));
    let why = if before.is_some() {
        "it has several definitions"
    } else {
        "no compile database links that file with this one"
    };
    if let Some(file) = old.unseen.edited.get(name) {
        let file = spelled_from(&identity(".".as_ref()), file).display().to_string();
        return Some(format!("the change reaches `{name}` in {file}, which is not followed, since {why}"));
    }
    ((*before?)? != (*after?)?)
        .then(|| format!("the change may reach `{name}`, which is not followed, since {why}"))
}

/// Code that cannot be lowered refers to nothing, so only its text tells what it uses.
fn hidden_use(old: &Baseline, new: &Baseline, named: &mut Named) -> Option<Doubt> {
    if old.fingerprint != new.fingerprint || Arc::ptr_eq(&old.program, &new.program) {
        return None;
    }
    let is_edited = |word: &str, user: SymbolRef| {
        let is_visible = |at: &SymbolRef| at.unit == user.unit || new.program.symbol(*at).is_public;
        let before = old.program.find(word).map(|at| old.program.fingerprint(at));
        let after = new.program.find(word).filter(is_visible).map(|at| new.program.fingerprint(at));
        before.zip(after).is_some_and(|(before, after)| before != after)
            || old.unseen.edited.contains_key(word)
    };
    let word = |user: SymbolRef| {
        words_in(text_of(&new.program, new.program.key(user))?).find(|word| is_edited(word, user))
    };
    let find = || partial_functions(&new.program).filter(|user| word(*user).is_some()).collect();
    let users = named.0.entry(Arc::as_ptr(&old.program)).or_insert_with(find);
    let reach = if users.is_empty() { vec![] } else { new.program.closure(new.function) };
    let name = reach.into_iter().filter(|at| users.contains(at)).find_map(word)?;
    Some(Doubt::new(&format!("the change reaches `{name}`, which it names in code that cannot be run")))
}

/// Those with code that could not be lowered.
fn partial_functions(program: &Program) -> impl Iterator<Item = SymbolRef> {
    program.symbols().filter(|at| match &program.symbol(*at).definition {
        Definition::Function(body) => {
            body.blocks.iter().any(|it| matches!(it.terminator.0, Terminator::Unsupported(_)))
        }
        definition => matches!(definition, Definition::Broken { .. }),
    })
}

fn uncompiled_edit(old: &Baseline, new: &Baseline) -> Option<Doubt> {
    let [before, after] = [old, new].map(|version| text_of(&version.program, version.name()));
    if old.fingerprint != new.fingerprint || before == after {
        return None;
    }
    let (before, after) = (old.program.main(), new.program.main());
    if let Some(span) = uncompiled_edits(before, after, extent(&new.program, new.function)).first() {
        return Some(Doubt::worded(describe::not_compiled(&Location::of(&new.program, new.function, *span))));
    }
    let removed = uncompiled_edits(after, before, Some(extent(&old.program, old.function)?));
    (!removed.is_empty())
        .then(|| Doubt::worded(format!("{NOT_COMPILED}: the edit removed code that an `#if` left out")))
}
