//! The baseline in use, and which saves share one.

use std::time::{Duration, Instant, UNIX_EPOCH};

use pathlens_project::{BaselineChoice, Settings};
use pathlens_session::Against;

/// Long enough to read what the last save said, and then go on with the same edit.
const DEFAULT_BURST_PAUSE: f64 = 30.0;

/// It holds for all documents, since an edit in one is also told in those that use it.
#[derive(Default)]
pub(crate) struct Baseline {
    pub(crate) against: Against,
    burst_pause: Duration,
    /// The latest keystroke or automatic save of the burst under way.
    burst: Option<Instant>,
    /// Whether the latest round began with a change to what a document uses.
    follows_outside_change: bool,
}

impl Baseline {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            against: Against { choice: settings.baseline.clone().unwrap_or_default(), round: 0 },
            burst_pause: burst_pause(settings),
            burst: None,
            follows_outside_change: false,
        }
    }

    /// A baseline that a command chose stays, unless the setting itself changes.
    pub(crate) fn configure(&mut self, earlier: &Settings, settings: &Settings) {
        self.burst_pause = burst_pause(settings);
        match settings.baseline.clone().unwrap_or_default() {
            choice if choice == earlier.baseline.clone().unwrap_or_default() => {}
            BaselineChoice::Pinned(_) => self.choose(new_pin()),
            choice => self.choose(choice),
        }
    }

    pub(crate) fn choose(&mut self, choice: BaselineChoice) {
        self.against.choice = choice;
        self.burst = None;
    }

    pub(crate) fn note_typing(&mut self) {
        self.burst = self.is_in_burst().then(Instant::now);
    }

    /// A save by hand is the last of its burst. An automatic one that changes nothing, as on leaving the
    /// window, clears no feedback however late it comes. Nor does saving a source just after its header.
    pub(crate) fn note_save(&mut self, is_automatic: bool, has_edits: bool) {
        let follows_outside_change = std::mem::take(&mut self.follows_outside_change);
        if (is_automatic || follows_outside_change) && !has_edits {
            return;
        }
        self.against.round += u64::from(self.burst.is_none());
        self.burst = is_automatic.then(Instant::now);
    }

    /// A buffer has been loaded from its file. That starts no burst, so the user's next save is compared with it.
    pub(crate) fn note_reload(&mut self) {
        self.follows_outside_change = false;
        self.against.round += u64::from(!self.is_in_burst());
    }

    /// The text that seemed to be loaded had been saved, and is already being analyzed.
    pub(crate) fn note_late_word_of_save(&mut self, is_automatic: bool) {
        self.burst = is_automatic.then(Instant::now);
    }

    /// What a document uses has changed. Its last run was in `round`.
    pub(crate) fn note_outside_change(&mut self, round: u64) {
        self.follows_outside_change = true;
        self.against.round += u64::from(round == self.against.round && !self.is_in_burst());
    }

    fn is_in_burst(&self) -> bool {
        self.burst.is_some_and(|latest| latest.elapsed() < self.burst_pause)
    }
}

fn burst_pause(settings: &Settings) -> Duration {
    Duration::try_from_secs_f64(settings.burst_pause.unwrap_or(DEFAULT_BURST_PAUSE)).unwrap_or(Duration::MAX)
}

/// A pin is remembered for longer than a server runs, so its number comes from the clock.
pub(crate) fn new_pin() -> BaselineChoice {
    BaselineChoice::Pinned(UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64)
}
