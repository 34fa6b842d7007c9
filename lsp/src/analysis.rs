//! Runs analyses off the protocol's thread, and takes their results in.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pathlens_project::{Interest, SavedText, Snapshot, is_generated};
use pathlens_report::FileReport;
use pathlens_session::{Against, Analyzer, Event, Freshness, Session};
use tokio::sync::watch;
use tokio::time::Instant;
use tower_lsp::lsp_types::{MessageType, Url};

use crate::document::{Document, Errands, Run, Stamped, Work, Worker};
use crate::publish::progress::{self, Progress};
use crate::publish::{self, choice, diagnostics};
use crate::state::{Server, State};
use crate::text::Stamp;

/// How often a long run shows what it has so far. A shorter one is shown once, whole.
const PARTIAL_RESULTS: Duration = Duration::from_millis(100);
/// How long after a save the first word on the edit waits for the rest.
const FIRST_WORD: Duration = Duration::from_millis(10);

/// One open or save.
struct Job {
    uri: Url,
    generation: u64,
    analyzer: Analyzer,
    text: Arc<str>,
    stamp: Stamp,
    snapshot: Arc<Snapshot>,
    against: Against,
    canceled: Arc<AtomicBool>,
    progress: watch::Sender<Progress>,
    asked_at: Instant,
}

/// Starts the thread that holds a document's baselines. It ends when the queue is dropped.
pub(crate) fn start_worker(server: &Server, path: &Path) -> io::Result<Worker> {
    let (jobs, queue) = mpsc::channel::<Work>();
    let mut session = server.setup().analyzer.session(path);
    let attention = session.attention();
    let work = move || queue.into_iter().for_each(|work| work(&mut session));
    std::thread::Builder::new().name("document".into()).spawn(work)?;
    Ok(Worker { jobs, attention })
}

/// Takes a document's present text as saved, and analyzes it in place of any run under way.
pub(crate) fn request(server: &Arc<Server>, state: &mut State, uri: &Url) {
    let Some(document) = state.documents.get_mut(uri) else { return };
    (document.saved, document.saved_stamp) =
        (SavedText::now(&document.text.contents()), document.text.stamp());
    document.reload = Default::default();
    analyze_saved(server, state, uri, state.baseline.against.round);
}

/// Takes a buffer as saved if it has come to match its file. Tells whether it has.
pub(crate) fn take_reload(server: &Arc<Server>, state: &mut State, uri: &Url) -> bool {
    if !state.documents.get_mut(uri).is_some_and(Document::is_reloaded) {
        return false;
    }
    state.baseline.note_reload();
    request(server, state, uri);
    state.documents.entry(uri.clone()).and_modify(|document| document.reload.has_happened = true);
    check_dependents(server, state, Some(uri));
    true
}

/// Has the open documents, other than the one that was saved, look at whether what they use has changed.
pub(crate) fn check_dependents(server: &Arc<Server>, state: &State, saved: Option<&Url>) {
    let snapshot = Arc::new(state.snapshot());
    for document in state.documents.values().filter(|open| Some(&open.uri) != saved) {
        let (server, uri, errand) = (server.clone(), document.uri.clone(), document.errands.clone());
        let (snapshot, choice) = (snapshot.clone(), state.baseline.against.choice.clone());
        let generation = document.run.generation;
        document.send(move |session| {
            let latest = |open: &Document| open.errands.include(&errand).then_some(open.run.generation);
            let Some(latest) = server.state().documents.get(&uri).and_then(latest) else { return };
            // A run that has been asked for since will see the change, and should not wait for this.
            let freshness =
                if latest == generation { session.freshness(&snapshot, &choice) } else { Freshness::Current };
            watch(&server, &uri, session.interest());
            end_check(&server, &uri, freshness, errand);
        });
    }
}

/// Has a document's thread go on with a function, after the run under way.
pub(crate) fn request_further(server: &Arc<Server>, document: &Document, name: String) {
    let (server, uri, errand) = (server.clone(), document.uri.clone(), document.errands.clone());
    let (generation, canceled) = (document.run.generation, document.run.canceled.0.clone());
    document.send(move |session| {
        go_further(&server, session, (&uri, generation), &name, &canceled);
        end_errand(&mut server.state(), &uri, errand);
    });
}

fn go_further(
    server: &Server,
    session: &mut Session,
    (uri, generation): (&Url, u64),
    name: &str,
    canceled: &Arc<AtomicBool>,
) {
    let known = server.state().documents.get(uri).and_then(|open| Some(open.current(name)?.value.clone()));
    let further = known.and_then(|known| session.explore_further(&known, canceled)).map(Arc::new);
    if_current(server, uri, generation, |document| {
        let listed =
            document.run.report.iter_mut().flat_map(|file| &mut file.functions).filter(|it| it.name == name);
        let places = listed.chain(document.functions.get_mut(name).map(|result| &mut result.value));
        places.zip(further.iter().cycle()).for_each(|(place, further)| *place = further.clone());
        // Editors renew their views on this, whether or not a diagnostic has changed.
        diagnostics::publish(server, document);
        publish::refresh_lenses(server);
    });
}

/// Gives the errand's document, unless that has been closed since.
fn end_errand<'a>(state: &'a mut State, uri: &Url, errand: Errands) -> Option<&'a mut Document> {
    let document = state.documents.get_mut(uri).filter(|open| open.errands.include(&errand))?;
    drop(errand);
    document.updates.send_replace(());
    Some(document)
}

fn end_check(server: &Arc<Server>, uri: &Url, freshness: Freshness, errand: Errands) {
    let mut state = server.state();
    let Some(document) = end_errand(&mut state, uri, errand) else { return };
    // A run that has not finished by now was asked for after the change, and sees it.
    let (is_idle, round) = (document.run.report.is_some(), document.run.round);
    if !take_reload(server, &mut state, uri) && freshness != Freshness::Current && is_idle {
        state.baseline.note_outside_change(round);
        let round = state.baseline.against.round;
        analyze_saved(server, &mut state, uri, round);
    }
}

fn watch(server: &Arc<Server>, uri: &Url, interest: Interest) {
    if let Some(document) = server.state().documents.get_mut(uri) {
        document.interest = interest;
    }
    follow_documents(server);
}

/// Watches what the open documents now depend on. The state must not be locked.
pub(crate) fn follow_documents(server: &Arc<Server>) {
    let interests = || server.state().documents.values().map(|open| open.interest.clone()).collect();
    let listener = server.clone();
    if let Some(cause) =
        server.disk.follow(interests, move || check_dependents(&listener, &listener.state(), None))
    {
        server.output.show(MessageType::WARNING, &format!("{cause}; they are noticed at the next save"));
    }
}

/// It is no save, so each document keeps the save before its latest as its previous one.
pub(crate) fn analyze_all(server: &Arc<Server>, state: &mut State) {
    for (uri, round) in
        Vec::from_iter(state.documents.values().map(|open| (open.uri.clone(), open.run.round)))
    {
        analyze_saved(server, state, &uri, round);
    }
}

/// Analyzes a document as it was last saved.
fn analyze_saved(server: &Arc<Server>, state: &mut State, uri: &Url, round: u64) {
    state.generation += 1;
    let (generation, snapshot) = (state.generation, Arc::new(state.snapshot()));
    let Some(document) = state.documents.get_mut(uri) else { return };
    let Some(Worker { jobs, .. }) = &document.worker else {
        return document.text.forget_before(document.text.stamp());
    };
    document.run = Run { generation, round, ..Run::default() };
    let (progress, updates) = watch::channel(Progress::default());
    progress::show(server, generation, &document.path, updates.clone());
    server.runtime.spawn(show_partial_results(server.clone(), uri.clone(), generation, updates));
    let job = Job {
        uri: uri.clone(),
        generation,
        analyzer: server.setup().analyzer_for(&document.path, &state.folders),
        text: analyzed_text(&document.saved),
        stamp: document.saved_stamp,
        snapshot,
        against: Against { round, choice: state.baseline.against.choice.clone() },
        canceled: document.run.canceled.0.clone(),
        progress,
        asked_at: Instant::now(),
    };
    let server = server.clone();
    if jobs.send(Box::new(move |session| job.run(&server, session))).is_err() {
        tracing::error!("the analysis thread of {uri} has stopped");
        document.worker = None;
    }
}

/// Marks on a generated test file would only be about its helpers, so it counts as empty.
fn analyzed_text(saved: &SavedText) -> Arc<str> {
    if is_generated(&saved.text) { "".into() } else { saved.text.clone() }
}

impl Job {
    fn run(self, server: &Arc<Server>, session: &mut Session) {
        tracing::debug!("a run starts after {:?}", self.asked_at.elapsed());
        session.use_analyzer(self.analyzer.clone());
        let report =
            session.analyze(&self.text, &self.snapshot, &self.against, &self.canceled, &mut |event| {
                match event {
                    Event::Located(interest) => watch(server, &self.uri, interest),
                    event => {
                        if_current(server, &self.uri, self.generation, |document| {
                            self.take(server, document, event)
                        });
                        choice::update(server, &self.uri);
                    }
                }
            });
        if let Some(report) = report {
            if_current(server, &self.uri, self.generation, |document| self.finish(server, document, report));
            choice::update(server, &self.uri);
        }
    }

    fn take(&self, server: &Arc<Server>, document: &mut Document, event: Event) {
        match event {
            Event::Located(_) => {}
            Event::Compiled(outline) => {
                tracing::debug!("compiled after {:?}", self.asked_at.elapsed());
                publish::baseline(server, document, outline.baseline.as_ref());
                let kept: HashSet<&str> = outline.functions.iter().map(|(name, _)| &**name).collect();
                // One from another configuration has that one's name after its own.
                document
                    .functions
                    .retain(|name, _| name.split(' ').next().is_some_and(|own| kept.contains(own)));
                document.limit_stale_results();
                self.progress.send_modify(|progress| progress.total = outline.functions.len());
                document.outline = Some(self.stamped(outline));
            }
            Event::FirstWord(glance) => {
                tracing::debug!("a first word after {:?}", self.asked_at.elapsed());
                document.run.glances.extend(glance.map(|glance| (glance.name.clone(), self.stamped(glance))));
                let due = self.asked_at + FIRST_WORD;
                server.runtime.spawn(show_first_word(server.clone(), self.uri.clone(), self.generation, due));
            }
            Event::Finished(function) => {
                self.progress.send_modify(|progress| progress.done += usize::from(!function.is_deleted()));
                document.run.glances.remove(&function.name);
                document.functions.insert(function.name.clone(), self.stamped(function));
            }
        }
    }

    fn finish(&self, server: &Server, document: &mut Document, report: FileReport) {
        document.functions.retain(|_, result| result.generation == self.generation);
        document.text.forget_before(self.stamp);
        // These include the errors of other configurations.
        document.outline.iter_mut().for_each(|outline| outline.value.errors.clone_from(&report.errors));
        document.run.report = Some(report);
        diagnostics::publish(server, document);
        publish::refresh_lenses(server);
    }

    fn stamped<T>(&self, value: T) -> Stamped<T> {
        Stamped { value, stamp: self.stamp, generation: self.generation }
    }
}

/// The one place where the results of an outdated run are dropped.
fn if_current(server: &Server, uri: &Url, generation: u64, update: impl FnOnce(&mut Document)) {
    let mut state = server.state();
    if let Some(document) = state.documents.get_mut(uri).filter(|open| open.run.generation == generation) {
        update(document);
        document.updates.send_replace(());
    }
}

async fn show_first_word(server: Arc<Server>, uri: Url, generation: u64, due: Instant) {
    tokio::time::sleep_until(due).await;
    if_current(&server, &uri, generation, |document| {
        document.run.has_first_word = true;
        if document.run.report.is_none() {
            diagnostics::publish(&server, document);
            publish::refresh_lenses(&server);
        }
    });
}

async fn show_partial_results(
    server: Arc<Server>,
    uri: Url,
    generation: u64,
    mut updates: watch::Receiver<Progress>,
) {
    while updates.changed().await.is_ok() {
        tokio::time::sleep(PARTIAL_RESULTS).await;
        updates.mark_unchanged();
        if_current(&server, &uri, generation, |document| {
            if document.run.report.is_none() {
                diagnostics::publish_if_changed(&server, document);
                publish::refresh_lenses(&server);
            }
        });
    }
}
