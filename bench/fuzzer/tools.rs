//! Runs each tool on a subject.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pathlens_support::usage::{TICKS_PER_SECOND, children_time, processor_time};
use pathlens_support::{Run, function, items};
use xxhash_rust::xxh3::Xxh3;

use crate::native::{Coverage, harnesses};
use crate::subjects::{Workspace, files_in};

const FUZZER_SECONDS: f64 = 5.0;
const FUZZER_BUILD: [&str; 2] = ["-O2", "-fsanitize=fuzzer,address"];
/// Crashing inputs go beside the corpus, and none of the time goes to naming functions or finding leaks.
const FUZZER_FLAGS: [&str; 4] =
    ["-artifact_prefix=crashes/", "-timeout=1", "-print_funcs=0", "-detect_leaks=0"];
const SANITIZER_OPTIONS: &str = "symbolize=0:detect_leaks=0";

impl Workspace {
    pub(crate) fn fuzz_or_recall(&self) -> Coverage {
        let Some(cache) = std::env::var_os("PATHLENS_FUZZER_CACHE") else {
            return self.fuzz();
        };
        let file = Path::new(&cache).join(format!("{}-{:016x}.json", self.subject.name, self.fingerprint()));
        if let Some(coverage) = fs::read(&file).ok().and_then(|kept| serde_json::from_slice(&kept).ok()) {
            return coverage;
        }
        let coverage = self.fuzz();
        fs::create_dir_all(cache).unwrap();
        fs::write(file, serde_json::to_vec(&coverage).unwrap()).unwrap();
        coverage
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3::new();
        let settings = (FUZZER_SECONDS, FUZZER_BUILD, FUZZER_FLAGS, SANITIZER_OPTIONS, &self.flags);
        hasher.update(format!("{settings:?}").as_bytes());
        let is_used = |file: &Path| {
            file.extension().is_some_and(|it| it == "h") || file.file_stem().unwrap() == self.subject.name
        };
        let harness = files_in(&harnesses()).into_iter().filter(|file| is_used(file));
        for file in harness.chain(files_in(&self.folder.join("source"))) {
            hasher.update(&fs::read(file).unwrap());
        }
        hasher.digest()
    }

    fn fuzz(&self) -> Coverage {
        self.build("clang", &FUZZER_BUILD, "fuzzer");
        let [corpus, crashes] = ["corpus", "crashes"].map(|name| self.folder.join(name));
        [&corpus, &crashes].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let log = File::create(self.folder.join("fuzzer.log")).unwrap();
        let start = children_time();
        // It stops at a crash, and the same seed would lead straight back there.
        for seed in 1.. {
            let left = FUZZER_SECONDS - (children_time() - start);
            if left <= 0.0 {
                break;
            }
            let mut command = Command::new(self.folder.join("fuzzer"));
            command.current_dir(&self.folder).env("ASAN_OPTIONS", SANITIZER_OPTIONS);
            command.args(FUZZER_FLAGS).arg(format!("-seed={seed}")).arg(&corpus);
            run_for(command.stderr(log.try_clone().unwrap()), left);
        }
        let seconds = children_time() - start;
        for file in files_in(&crashes) {
            fs::copy(&file, corpus.join(file.file_name().unwrap())).unwrap();
        }
        let coverage = self.measure(&corpus, seconds);
        assert!(!coverage.branches.is_empty(), "libFuzzer reached nothing in {}", self.folder.display());
        coverage
    }

    pub(crate) fn explore(&self, effort: &str) -> Coverage {
        let subject = self.subject;
        let mut command = pathlens_support::pathlens(&self.folder);
        command.arg("check").arg(format!("source/{}", subject.files[0])).args(&self.flags);
        command.args(["--function", subject.function, "--jobs", "1", "--format", "json", "--store", "none"]);
        if effort != "default" {
            command.args(["--effort", effort]);
        }
        let start = children_time();
        let run = Run::of(&mut command);
        let seconds = children_time() - start;
        assert!(matches!(run.status, 0 | 1), "{command:?}: {}", run.stderr);
        fs::write(self.folder.join(format!("report-{effort}.json")), &run.stdout).unwrap();

        let report = run.json();
        let listed = ["paths", "faults"]
            .into_iter()
            .flat_map(|list| items(&function(&report, subject.function)[list]));
        let inputs: BTreeSet<_> = listed.map(|it| subject.parameters.encode(&it["inputs"])).collect();
        let corpus = self.folder.join(format!("corpus-{effort}"));
        fs::create_dir_all(&corpus).unwrap();
        for (number, input) in inputs.iter().enumerate() {
            fs::write(corpus.join(number.to_string()), input).unwrap();
        }
        self.measure(&corpus, seconds)
    }
}

/// libFuzzer's own limit is on the clock, so a busy machine would give it less.
fn run_for(command: &mut Command, seconds: f64) {
    let mut child = command.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if processor_time(child.id()) as f64 >= seconds * TICKS_PER_SECOND {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
