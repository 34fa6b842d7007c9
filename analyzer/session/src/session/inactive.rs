//! Edits to text that an `#if` leaves out, which no fingerprint shows.

use pathlens_ir::{Span, Unit};
use pathlens_project::is_same_text;

/// The stretches of the new main file that are left out, and that the old one lacks.
pub(super) fn uncompiled_edits(old: &Unit, new: &Unit, within: Option<Span>) -> Vec<Span> {
    edits_in((old, 0), (new, 0), within)
}

/// Each of the user's headers that was edited, by its index, with the first such stretch in it.
pub(super) fn edited_headers(old: &Unit, new: &Unit) -> impl Iterator<Item = (usize, Option<Span>)> {
    let headers = new.files.iter().enumerate().skip(1).filter(|(_, header)| !header.is_system);
    headers.filter_map(move |(index, header)| {
        let before = old.files.iter().position(|file| file.path == header.path)?;
        let first_edit = || edits_in((old, before), (new, index), None).first().copied();
        (!is_same_text(&old.files[before].text, &header.text)).then(|| (index, first_edit()))
    })
}

/// For one file of each unit.
fn edits_in((old, before): (&Unit, usize), (new, after): (&Unit, usize), within: Option<Span>) -> Vec<Span> {
    let is_wanted = |span: &&Span| {
        span.file.index() == after
            && within.is_none_or(|it| it.file == span.file && (it.start..it.end).contains(&span.start))
    };
    let mut spans: Vec<_> = new.inactive.iter().filter(is_wanted).copied().collect();
    if spans.is_empty() || old.files[before].text == new.files[after].text {
        return vec![];
    }
    let text = |unit: &Unit, span: &Span| {
        squeezed(unit.file(span.file).text.get(span.start as usize..span.end as usize))
    };
    let olds: Vec<_> =
        old.inactive.iter().filter(|span| span.file.index() == before).map(|span| text(old, span)).collect();
    spans.retain(|span| {
        let now = text(new, span);
        // Text that was compiled before has not been edited, only switched off.
        let was_active = || {
            !olds.iter().any(|old| old.contains(&now))
                && squeezed(Some(&old.files[before].text)).contains(&now)
        };
        !olds.contains(&now) && !was_active()
    });
    spans
}

fn squeezed(text: Option<&str>) -> String {
    text.unwrap_or_default().split_whitespace().collect()
}
