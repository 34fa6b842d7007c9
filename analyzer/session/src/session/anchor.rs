//! Which version a save is compared against, when that is not simply the one before it.

use std::sync::Arc;

use pathlens_c::{Disk, Files};
use pathlens_project::{
    BaselineChoice, Head, Linked, Past, Revision, Snapshot, chosen_functions, is_same_text,
};
use pathlens_report::{BaselineReport, Problem};

use super::Session;
use super::baselines::Baselines;
use super::outline::has_errors;
use crate::Error;
use crate::older::older_version;
use crate::saves::Earlier;

/// What a save is to be compared against.
#[derive(Clone, Debug, Default)]
pub struct Against {
    /// The kind of baseline.
    pub choice: BaselineChoice,
    /// Saves with one number share the previous save as their baseline.
    pub round: u64,
}

/// Baselines that saves do not advance.
pub(super) struct Anchor {
    pub(super) kind: Kind,
    baselines: Baselines,
    /// The version that they stand for, if it is a single one.
    version: Option<Arc<Linked>>,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    Round(u64),
    Pin(u64),
    Commit(String),
}

impl Session {
    /// Sets the baselines for a version. Tells which they are, and what the user should know about that.
    pub(super) fn choose_baselines(
        &mut self,
        linked: &Arc<Linked>,
        snapshot: &Snapshot,
        against: &Against,
    ) -> (Option<BaselineReport>, Option<Problem>) {
        self.notice_checkout();
        let is_pinned = matches!(against.choice, BaselineChoice::Pinned(_));
        if self.is_switching && !is_pinned && self.is_left_behind(linked) {
            (self.baselines, self.anchor, self.previous) = Default::default();
            return (None, None);
        }
        let has_switched = std::mem::take(&mut self.is_switching);
        let (mut note, is_next_save) = (None, self.note_round(against, has_switched, linked, snapshot));
        let report = match &against.choice {
            BaselineChoice::Previous => None,
            BaselineChoice::Pinned(pin) => {
                if !self.is_anchored_at(&Kind::Pin(*pin)) {
                    self.anchor_at(Kind::Pin(*pin), linked, self.baselines.clone(), linked);
                }
                Some(BaselineReport::Pinned)
            }
            BaselineChoice::Git(revision) => match self.anchor_in_git(revision, linked, snapshot) {
                Ok((report, lacking)) => {
                    note = lacking;
                    Some(report)
                }
                Err(error) => {
                    let message = format!("comparing with the previous save instead: {error}");
                    note = Some(Problem::unplaced(message));
                    None
                }
            },
        };
        if report.is_none() {
            if has_switched {
                self.start_from_head(linked, snapshot);
            }
            self.anchor_in_round(against.round, is_next_save || has_switched, linked);
        }
        if let Some(anchor) = &mut self.anchor {
            anchor.baselines.learn_from(&self.baselines);
            self.baselines = anchor.baselines.clone();
        }
        (Some(report.unwrap_or(BaselineReport::Previous)), note)
    }

    /// What was found under other limits is no measure of an edit.
    pub(super) fn forget_findings(&mut self, linked: &Linked) {
        self.baselines = Baselines::default();
        if let Some(Anchor { kind, version: Some(version), .. }) = self.anchor.take() {
            self.anchor_at(kind, &version, Baselines::default(), linked);
        }
    }

    /// Whether `HEAD` has just been moved by something other than a commit.
    pub(super) fn notice_checkout(&mut self) -> bool {
        if self.head.is_none() {
            self.head = Head::of(&self.path);
        }
        let has_switched = self.head.as_mut().is_some_and(Head::has_switched);
        self.is_switching |= has_switched;
        has_switched
    }

    /// Whether the revision now names another commit than the baseline's.
    pub(super) fn has_revision_moved(&self, choice: &BaselineChoice, snapshot: &Snapshot) -> bool {
        let BaselineChoice::Git(name) = choice else { return false };
        let revision = self.revision(name, snapshot);
        revision.is_ok_and(|revision| !self.is_anchored_at(&Kind::Commit(revision.commit.clone())))
    }

    pub(super) fn is_anchored_at(&self, kind: &Kind) -> bool {
        self.anchor.as_ref().is_some_and(|anchor| anchor.kind == *kind)
    }

    /// Sets the previous save. Tells whether that is the version which the baselines stand for now.
    fn note_round(
        &mut self,
        against: &Against,
        has_switched: bool,
        linked: &Arc<Linked>,
        snapshot: &Snapshot,
    ) -> bool {
        let is_new = self.round.replace(against.round) != Some(against.round);
        match &self.latest {
            None => self.recall(&against.choice, linked, snapshot),
            Some(_) if has_switched => self.previous = None,
            Some(latest) if self.previous.is_none() || (is_new && !has_errors(&latest.program)) => {
                self.previous = Some(latest.clone())
            }
            Some(_) => {}
        }
        is_new && self.latest.is_some()
    }

    /// Goes on from the baselines that the same text had when it was last open.
    fn recall(&mut self, choice: &BaselineChoice, linked: &Linked, snapshot: &Snapshot) {
        let earlier = self.analyzer.saves().recall(
            self.analyzer.cache().setup().store.as_deref(),
            &self.path,
            linked.text(),
        );
        let link = |text| self.analyzer.link(&self.path, text, snapshot).ok();
        let pinned = earlier.pinned.filter(|(pin, _)| *choice == BaselineChoice::Pinned(*pin));
        let pinned = pinned.and_then(|(pin, text)| Some((pin, link(text)?)));
        self.previous = earlier.previous.and_then(link);
        if let Some((pin, version)) = pinned {
            self.anchor_at(Kind::Pin(pin), &version, Baselines::default(), linked);
        }
    }

    /// Gives the work of keeping the baselines' texts, which can wait until the user has a first word.
    pub(super) fn remembering(&self, linked: &Linked) -> impl FnOnce() + use<> {
        let text = |version: &Arc<Linked>| (version.text() != linked.text()).then(|| version.text().clone());
        let pinned = match &self.anchor {
            Some(Anchor { kind: Kind::Pin(pin), version: Some(version), .. }) => {
                text(version).map(|text| (*pin, text))
            }
            _ => None,
        };
        let earlier = Earlier { previous: self.previous.as_ref().and_then(text), pinned };
        let (analyzer, path, text) = (self.analyzer.clone(), self.path.clone(), linked.text().clone());
        move || analyzer.saves().keep(analyzer.cache().setup().store.as_deref(), &path, &text, earlier)
    }

    /// No save has seen the other branch, so its commit stands for the previous one.
    fn start_from_head(&mut self, linked: &Linked, snapshot: &Snapshot) {
        let is_there = matches!(self.anchor_in_git("HEAD", linked, snapshot), Ok((_, None)));
        let (earlier, version) =
            self.anchor.take().filter(|_| is_there).map(|it| (it.baselines, it.version)).unwrap_or_default();
        let latest = std::mem::replace(&mut self.baselines, earlier);
        self.baselines.learn_from(&latest);
        self.previous = version;
    }

    fn anchor_in_round(&mut self, round: u64, are_baselines_previous: bool, linked: &Linked) {
        let kind = Kind::Round(round);
        match self.previous.clone() {
            _ if self.is_anchored_at(&kind) => {}
            Some(previous) if !are_baselines_previous => {
                self.anchor_at(kind, &previous, Baselines::default(), linked)
            }
            _ => {
                let anchor = Anchor { kind, baselines: self.baselines.clone(), version: None };
                self.anchor = self.baselines.has_seen_a_version().then_some(anchor);
            }
        }
    }

    fn anchor_in_git(
        &mut self,
        name: &str,
        linked: &Linked,
        snapshot: &Snapshot,
    ) -> Result<(BaselineReport, Option<Problem>), Error> {
        let revision = self.revision(name, snapshot)?;
        let (kind, past) = (Kind::Commit(revision.commit.clone()), Past::Revision(revision));
        // A generated header may have changed, though the commit has not.
        let (version, lacking) = older_version(&self.analyzer, &past, &self.path, linked, snapshot)?;
        let known =
            self.anchor.as_ref().filter(|anchor| anchor.kind == kind).and_then(|it| it.version.as_ref());
        if !known.is_some_and(|known| known.is_like(&version)) {
            self.anchor_at(kind, &version, Baselines::default(), linked);
        }
        Ok((past.report(), lacking))
    }

    fn revision(&self, name: &str, snapshot: &Snapshot) -> Result<Arc<Revision>, Error> {
        let folder = snapshot.editor_folders.iter().find(|folder| self.path.starts_with(folder));
        self.analyzer.revision_from(folder.unwrap_or(&self.path), &self.path, name)
    }

    fn anchor_at(&mut self, kind: Kind, version: &Arc<Linked>, mut baselines: Baselines, newest: &Linked) {
        baselines.settle(version, &chosen_functions(&version.program, &newest.settings.functions));
        self.anchor = Some(Anchor { kind, baselines, version: Some(version.clone()) });
    }

    /// Whether the text is still that from before a checkout, which the editor has not loaded yet.
    fn is_left_behind(&self, linked: &Linked) -> bool {
        let text = linked.text();
        self.latest.as_ref().is_some_and(|latest| latest.text() == text)
            && !Disk.read(&self.path).is_ok_and(|on_disk| is_same_text(&on_disk, text))
    }
}
