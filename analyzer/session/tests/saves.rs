//! What each save runs, and what it is compared with.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_project::{Settings, Snapshot, Store};
use pathlens_report::{FileReport, Verdict};
use pathlens_session::{Against, Analyzer, Event, Session};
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

#[test]
fn a_private_function_is_run_again_when_its_callers_tell_something_new() {
    let helper =
        "static int at(const int *p, int n) { int i = 0, t = 0; while (i <= n) t |= p[i++]; return t; }
        static int share(int x) { int d; if (x != 3) d = 1; return d; }";
    let source = |caller: &str| format!("{helper}\nint f(int x) {{ int a[4] = {{0}}; {caller} }}");
    let grades = |report: &FileReport| {
        let faults = report.functions[..2].iter().flat_map(|function| &function.faults);
        Vec::from_iter(faults.map(|fault| (fault.kind, fault.severity)))
    };
    let mut file = File::open(&source("return 0;"));
    let mut before = grades(&file.save(&source("return 1;")));
    for (caller, is_news) in
        [("return share(1);", true), ("return share(2);", false), ("return at(a, 4);", true)]
    {
        let report = file.save(&source(caller));
        assert_eq!(grades(&report), grades(&File::open("").save(&source(caller))), "{caller}");
        assert_eq!(grades(&report) != std::mem::replace(&mut before, grades(&report)), is_news, "{caller}");
        let helpers = &report.functions[..2];
        assert_eq!(helpers.iter().any(|it| it.stats.queries > 0), is_news, "{caller}");
        assert!(helpers.iter().all(|it| it.verdict().is_none()));
    }
}

#[test]
fn what_is_on_the_screen_is_explored_first() {
    let (folder, settings) = (
        TempDir::new().unwrap(),
        Settings { stores: vec![Store::None], jobs: Some(1), ..Settings::default() },
    );
    let mut session =
        Analyzer::new(settings.clone(), &settings, |_| {}).unwrap().session(&folder.path().join("a.c"));
    let text =
        String::from_iter((0..5).map(|number| format!("int f{number}(int x) {{ return x > {number}; }}\n")));
    session.attention().look_at(text.find("f2").unwrap()..text.find("f3").unwrap());
    let mut order = vec![];
    session.analyze(&text.into(), &Snapshot::default(), &Against::default(), &Arc::default(), &mut |event| {
        if let Event::Finished(function) = event {
            order.push(function.name.clone());
        }
    });
    assert_eq!(order, ["f2", "f3", "f0", "f1", "f4"]);
}
