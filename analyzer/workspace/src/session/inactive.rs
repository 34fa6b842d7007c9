//! Edits to text that an `#if` leaves out, which no fingerprint shows.

use pathlens_ir::{Span, Unit};

/// The stretches of the new main file that are left out, and that the old one lacks.
pub(super) fn uncompiled_edits(old: &Unit, new: &Unit, within: Option<Span>) -> Vec<Span> {
    let is_wanted = |span: &&Span| {
        span.file.index() == 0
            && within.is_none_or(|it| it.file == span.file && (it.start..it.end).contains(&span.start))
    };
    let mut spans: Vec<_> = new.inactive.iter().filter(is_wanted).copied().collect();
    if spans.is_empty() || old.files[0].text == new.files[0].text {
        return vec![];
    }
    let text =
        |unit: &Unit, span: &Span| squeezed(unit.files[0].text.get(span.start as usize..span.end as usize));
    let olds: Vec<_> =
        old.inactive.iter().filter(|span| span.file.index() == 0).map(|span| text(old, span)).collect();
    spans.retain(|span| {
        let now = text(new, span);
        // Text that was compiled before has not been edited, only switched off.
        let was_active = || {
            !olds.iter().any(|old| old.contains(&now)) && squeezed(Some(&old.files[0].text)).contains(&now)
        };
        !olds.contains(&now) && !was_active()
    });
    spans
}

/// Whether a stretch that was left out, within a span of the old main file, is gone.
pub(super) fn removes_uncompiled_code(old: &Unit, new: &Unit, within: Span) -> bool {
    !uncompiled_edits(new, old, Some(within)).is_empty()
}

fn squeezed(text: Option<&str>) -> String {
    text.unwrap_or_default().split_whitespace().collect()
}
