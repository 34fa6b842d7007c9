//! What each save runs, and what it is compared with.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_project::{Settings, Snapshot, Store};
use pathlens_report::{FileReport, Verdict};
use pathlens_session::{Against, Analyzer, Session};
use tempfile::TempDir;

struct File {
    session: Session,
    round: u64,
    _folder: TempDir,
}

impl File {
    fn open(text: &str) -> Self {
        let (folder, settings) =
            (TempDir::new().unwrap(), Settings { stores: vec![Store::None], ..Settings::default() });
        let session =
            Analyzer::new(settings.clone(), &settings, |_| {}).unwrap().session(&folder.path().join("a.c"));
        let mut file = Self { session, round: 0, _folder: folder };
        file.save(text);
        file
    }

    fn try_save(&mut self, text: &str, is_canceled: bool) -> Option<FileReport> {
        self.round += 1;
        let (against, canceled) =
            (Against { round: self.round, ..Against::default() }, Arc::new(AtomicBool::new(is_canceled)));
        self.session.analyze(&text.into(), &Snapshot::default(), &against, &canceled, &mut |_| {})
    }

    fn save(&mut self, text: &str) -> FileReport {
        self.try_save(text, false).unwrap()
    }
}

fn source(limit: &str) -> String {
    format!("int f(int x) {{ return x > {limit} ? 1 : 0; }}\nint g(int y) {{ return y == 3 ? 4 : 5; }}")
}

#[test]
fn a_save_runs_only_what_its_edit_reaches() {
    let report = File::open(&source("1")).save(&source("2"));
    let work = report.functions.iter().map(|it| (it.verdict(), it.stats.queries > 0, it.paths.len()));
    assert_eq!(Vec::from_iter(work), [(Some(Verdict::Differs), true, 2), (None, false, 2)]);
}

#[test]
fn a_canceled_save_and_a_broken_one_leave_the_baseline() {
    let mut file = File::open(&source("1"));
    assert!(file.try_save(&source("2"), true).is_none());
    assert_eq!(file.save(&source("+")).errors.len(), 1);
    assert_eq!(file.save(&source("2")).functions[0].verdict(), Some(Verdict::Differs));
    assert_eq!(file.save(&source("2")).functions[0].verdict(), None);
}
