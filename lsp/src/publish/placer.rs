//! One finding as a diagnostic, placed in the text as it is now.

use pathlens_report::{
    BEHAVIOR_CHANGED, Cause, FaultReport, FixedFault, FunctionReport, IMPOSSIBLE_BRANCH, Location, Problem,
    Severity, Step, Verdict, Witness,
};
use tower_lsp::lsp_types::{
    self as lsp, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Position,
    Range, Url,
};

use crate::document::Document;
use crate::text::Stamp;
use crate::wording::with_settings;

/// From the end of a path.
const DECISIONS_SHOWN: usize = 3;
/// In characters.
pub(super) const LINE: usize = 120;

/// Makes the diagnostics for one result. One whose text has since been deleted is dropped.
pub(super) struct Placer<'a> {
    pub(super) document: &'a Document,
    pub(super) stamp: Stamp,
}

impl Placer<'_> {
    pub(super) fn problem(
        &self,
        problem: &Problem,
        code: &str,
        severity: DiagnosticSeverity,
    ) -> Option<Diagnostic> {
        let (range, message, related) = match &problem.location {
            None => (Range::default(), problem.message.clone(), None),
            Some(location) => (
                self.range(location)?,
                located(&problem.message, location),
                self.related(location, &problem.message).filter(|_| !location.is_in_main_file),
            ),
        };
        let message = with_settings(&message);
        // Two problems may share a place, unlike two faults of a kind.
        let data = Some(message.clone().into());
        Some(Diagnostic { data, ..diagnostic(range, code, severity, message, related.into_iter().collect()) })
    }

    pub(super) fn fault(&self, fault: &FaultReport) -> Option<Diagnostic> {
        let severity = match fault.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        };
        let location = &fault.site.location;
        let mut related = self.decisions(&fault.decisions);
        related.extend(self.related(location, &fault.message).filter(|_| !location.is_in_main_file));
        let message = located(&fault.story(), location);
        Some(diagnostic(self.range(&fault.site.anchor)?, fault.kind.name(), severity, message, related))
    }

    pub(super) fn impossible(&self, side: &Step, function: &FunctionReport) -> Option<Diagnostic> {
        let message = format!("{}{}", side.text, function.proviso());
        let (range, data) = (self.document.range(self.stamp, &side.location)?, Some(message.clone().into()));
        Some(Diagnostic {
            data,
            ..diagnostic(range, IMPOSSIBLE_BRANCH, DiagnosticSeverity::HINT, message, vec![])
        })
    }

    pub(super) fn witness(&self, witness: &Witness) -> Option<Diagnostic> {
        let message =
            |story| located(&format!("{}: {story}", Verdict::Differs.words()), &witness.site.location);
        let whole = Some(&witness.story)
            .filter(|it| **it != witness.gist)
            .map(message)
            .filter(|it| it.chars().count() <= LINE);
        let condition = witness.condition.as_ref().filter(|_| whole.is_none());
        let mut related = self.decisions(&witness.decisions);
        related
            .extend(condition.and_then(|it| self.related(&witness.site.location, &format!("when `{it}`"))));
        let message = whole.unwrap_or_else(|| message(&witness.gist));
        Some(diagnostic(
            self.range(&witness.site.anchor)?,
            BEHAVIOR_CHANGED,
            DiagnosticSeverity::INFORMATION,
            message,
            related,
        ))
    }

    pub(super) fn fixed(&self, fault: &FixedFault) -> Option<Diagnostic> {
        let (range, message) =
            (self.range(&fault.site.anchor)?, located(&fault.story(), &fault.site.location));
        Some(diagnostic(range, "fault-fixed", DiagnosticSeverity::HINT, message, vec![]))
    }

    pub(super) fn cause(&self, cause: &Cause) -> Option<Diagnostic> {
        let example = if cause.paths.len() > 1 { ", such as" } else { ":" };
        let message =
            located(&format!("{}{example} {}", cause.title(), cause.paths[0].story), &cause.site.location);
        let code = format!("{}-path", cause.change.name());
        let related = self.decisions(&cause.decisions);
        Some(diagnostic(
            self.range(&cause.site.anchor)?,
            &code,
            DiagnosticSeverity::INFORMATION,
            message,
            related,
        ))
    }

    fn decisions(&self, steps: &[Step]) -> Vec<DiagnosticRelatedInformation> {
        let last = &steps[steps.len().saturating_sub(DECISIONS_SHOWN)..];
        last.iter().filter_map(|step| self.related(&step.location, &step.text)).collect()
    }

    fn related(&self, location: &Location, message: &str) -> Option<DiagnosticRelatedInformation> {
        let location = if location.is_in_main_file {
            lsp::Location::new(self.document.uri.clone(), self.document.range(self.stamp, location)?)
        } else {
            let units = |text: &str| text.encode_utf16().count() as u32;
            let start = Position::new(location.line() - 1, units(location.text_before()));
            let end = Position::new(start.line, start.character + units(location.first_line()));
            let uri = Url::from_file_path(std::path::absolute(&location.file.path).ok()?).ok()?;
            lsp::Location::new(uri, Range::new(start, end))
        };
        Some(DiagnosticRelatedInformation { location, message: message.to_owned() })
    }

    /// A place in a header is shown on the `#include` that names it, or else on the first one.
    fn range(&self, location: &Location) -> Option<Range> {
        if location.is_in_main_file {
            return self.document.range(self.stamp, location);
        }
        let name = location.file.path.file_name().unwrap_or_default().to_string_lossy();
        let text = self.document.text.contents();
        let includes: Vec<_> = (text.split_inclusive(['\n', '\r']))
            .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line.trim_end())))
            .filter(|(_, line)| line.trim_start().starts_with('#') && line.contains("include"))
            .collect();
        let chosen = includes.iter().find(|(_, line)| line.contains(&*name)).or(includes.first());
        Some(
            chosen.map_or(Range::default(), |(start, line)| {
                self.document.text.range(*start..start + line.len())
            }),
        )
    }
}

/// Says where the place is, if that is not where the message is shown.
fn located(message: &str, location: &Location) -> String {
    if location.is_in_main_file {
        message.to_owned()
    } else {
        format!("{message} (at {})", location.describe())
    }
}

pub(super) fn diagnostic(
    range: Range,
    code: &str,
    severity: DiagnosticSeverity,
    message: String,
    related: Vec<DiagnosticRelatedInformation>,
) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(severity),
        code: Some(NumberOrString::String(code.to_owned())),
        source: Some("pathlens".to_owned()),
        message,
        related_information: (!related.is_empty()).then_some(related),
        ..Default::default()
    }
}
