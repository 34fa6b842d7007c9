//! The phrases that the terminal and the editor share.

use super::{Behavior, Cause, Change, FaultReport, FunctionReport, Property, Share, Status};
use crate::text::count;

const LONGEST_LIMITS: usize = 100;

impl Change {
    /// Every change but `Kept`, in the order that they are told.
    pub const NOTABLE: [Self; 4] = [Self::New, Self::Invalid, Self::Removed, Self::Unknown];

    /// As in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Invalid => "invalid",
            Self::Removed => "removed",
            Self::Unknown => "unknown",
            Self::Kept => "kept",
        }
    }
}

impl Status {
    /// As in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Bounded => "bounded",
            Self::Unsupported => "unsupported",
        }
    }
}

impl FunctionReport {
    /// What the paths' shares add up to, if they were counted and some inputs are on none.
    pub fn share_story(&self) -> Option<String> {
        /// More than rounding loses in a sum of many shares.
        const ROUNDING: f64 = 1e-12;
        let total = Share::of(&self.paths.marks)
            .filter(|it| !self.paths.is_empty() && it.fraction() < 1.0 - ROUNDING)?;
        let rest = "any others fault, break a precondition or lie beyond a bound";
        Some(format!("these paths take {total} of inputs; {rest}"))
    }

    /// `6 paths · 1 new · 1 invalid`, or for a sample of its paths `7 cases · 2 changed`. After a proof, no change is counted.
    pub fn tally(&self) -> String {
        let (whole, changes) = if self.status == Status::Bounded && self.has_cases() {
            let (cases, changed) = self.case_counts();
            (count(cases, "case"), vec![(changed, "changed")])
        } else {
            let changes = Change::NOTABLE.into_iter().filter(|_| !self.is_proved());
            (count(self.paths.len(), "path"), changes.map(|it| (self.count(it), it.name())).collect())
        };
        let changes = changes
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, word)| format!("{number} {word}"));
        Vec::from_iter(std::iter::once(whole).chain(changes)).join(" · ")
    }

    /// What it rests on, and what the old version rested on besides.
    pub fn all_assumptions(&self) -> Vec<&str> {
        let older = self.behavior().into_iter().flat_map(|behavior| &behavior.assumptions);
        self.assumptions.iter().chain(older).map(String::as_str).collect()
    }

    /// One line on what cut the search and what it assumed.
    pub fn limits(&self) -> Option<String> {
        let reason = self.reason.as_deref().and_then(|it| it.split("; ").next()).filter(|it| !it.is_empty());
        let reason = reason.map(|it| format!("{}: {it}", self.status.name()));
        let (all, taken) = (self.all_assumptions(), reason.as_ref().map_or(0, String::len));
        let assumed = match format!("assumes {}", all.join("; ")) {
            _ if all.is_empty() => None,
            whole if taken + whole.len() <= LONGEST_LIMITS => Some(whole),
            _ => Some(count(all.len(), "assumption")),
        };
        Some(Vec::from_iter(reason.into_iter().chain(assumed)).join(" · ")).filter(|it| !it.is_empty())
    }

    /// `property proved`, or what was covered of one that is not.
    pub fn property_story(&self) -> Option<String> {
        Some(match self.property? {
            Property::Proved => "property proved".to_owned(),
            Property::Fails => "property fails".to_owned(),
            Property::Unproved => {
                format!("property unproved: it holds on {}", count(self.paths.len(), "path"))
            }
        })
    }

    /// What "never" rests on: nothing, or ` (assuming that …)`.
    pub fn proviso(&self) -> String {
        match self.assumptions.join("; ") {
            all if all.is_empty() => all,
            all if all.len() <= LONGEST_LIMITS => format!(" (assuming that {all})"),
            _ => format!(" (under {})", count(self.assumptions.len(), "assumption")),
        }
    }

    /// `7/8 branches`, unless the function has none.
    pub fn coverage(&self) -> Option<String> {
        (self.branches.total > 0)
            .then(|| format!("{}/{} branches", self.branches.reached, self.branches.total))
    }
}

impl Cause {
    /// For each of its paths, an expression over the inputs.
    pub fn conditions(&self) -> impl Iterator<Item = String> {
        let mut wording = pathlens_search::Wording::default();
        self.paths.iter().map(move |path| wording.of(&path.condition))
    }

    /// `new path`, or `3 new paths`.
    pub fn title(&self) -> String {
        match self.paths.len() {
            1 => format!("{} path", self.change.name()),
            _ if self.is_sample => format!("{} paths", self.change.name()),
            number => format!("{number} {} paths", self.change.name()),
        }
    }
}

impl FaultReport {
    /// What goes wrong, and on which input.
    pub fn story(&self) -> String {
        format!("{}, in {}{}", self.message, self.example.call, self.past())
    }

    /// A clause to follow the input, if that ran clean before the change.
    pub fn past(&self) -> String {
        self.before
            .as_ref()
            .map(|before| format!(", which {} before", before.past_gist()))
            .unwrap_or_default()
    }
}

impl Behavior {
    /// `behavior changed for 25% of inputs`, if it did and that was counted.
    pub fn share_story(&self) -> Option<String> {
        self.witness.as_ref().and(self.share).map(|share| format!("behavior changed for {share} of inputs"))
    }
}
